/* Allocates memory of which only a known part becomes resident. argv[1] selects the scenario. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

#ifdef GLOBAL_MIB
char global_array[GLOBAL_MIB * MIB];
#endif

static char *volatile block;

static void write_pages(volatile char *start, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += 4096)
        start[offset] = 1;
}

static char *allocate_block(size_t total_mib, size_t written_mib)
{
    block = malloc(total_mib * MIB);
    write_pages(block, written_mib * MIB);
    return block;
}

static char *map_pages(size_t total_mib, int protection, size_t written_mib)
{
    block = mmap(NULL, total_mib * MIB, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    write_pages(block, written_mib * MIB);
    return block;
}

static void run_heap_scenario(const char *name, int rank)
{
    if (!strcmp(name, "leaked"))
        allocate_block(4096, 8);
    if (!strcmp(name, "freed"))
        free(allocate_block(256, 8));
    if (!strcmp(name, "read")) {
        const volatile char *zeros = block = calloc(64, MIB);
        for (size_t offset = 0; offset < 64 * MIB; offset += 4096)
            (void)zeros[offset];
    }
    if (!strcmp(name, "resized"))
        write_pages(realloc(allocate_block(64, 8), 256 * MIB), 16 * MIB);
    if (!strcmp(name, "untouched-then-written")) {
        free(allocate_block(256, 0));
        free(allocate_block(40, 40));
    }
    if (!strcmp(name, "written-then-untouched")) {
        free(allocate_block(40, 40));
        free(allocate_block(256, 0));
    }
    if (!strcmp(name, "reused-by-host")) {
        sleep(rank);
        if (rank == 0)
            free(allocate_block(16, 16));
        else
            allocate_block(16, 0);
    }
    if (!strcmp(name, "received") || !strcmp(name, "received-then-resized")) {
        char *zeros = block = calloc(64, MIB);
        MPI_Bcast(zeros, 24 * MIB, MPI_CHAR, 0, MPI_COMM_WORLD);
        if (!strcmp(name, "received-then-resized")) {
            block = realloc(zeros, 128 * MIB);
            allocate_block(8, 8);
        }
    }
    if (!strcmp(name, "aborted")) {
        allocate_block(256, 8);
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
}

static void run_mapping_scenario(const char *name)
{
    if (!strcmp(name, "partly-unmapped"))
        munmap(map_pages(256, PROT_READ | PROT_WRITE, 8) + 4 * MIB, 100 * MIB);
    if (!strcmp(name, "remapped"))
        write_pages(
            mremap(map_pages(64, PROT_READ | PROT_WRITE, 8), 64 * MIB, 256 * MIB, MREMAP_MAYMOVE),
            16 * MIB);
    if (!strcmp(name, "discarded"))
        madvise(map_pages(256, PROT_READ | PROT_WRITE, 8), 256 * MIB, MADV_DONTNEED);
    if (!strcmp(name, "committed")) {
        mprotect(map_pages(512, PROT_NONE, 0), 256 * MIB, PROT_READ | PROT_WRITE);
        write_pages(block, 8 * MIB);
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#ifdef GLOBAL_MIB
    write_pages(global_array, 8 * MIB);
#endif
    run_heap_scenario(argv[1], rank);
    run_mapping_scenario(argv[1]);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
