/* Allocates UNIT_BYTES through each allocation interface and frees everything, twice. Prints the
 * peak number of allocated bytes. */
// run: -n 2 --compute none
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <mpi.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <wchar.h>

#include "check.h"

/* glibc stores a block of SMALL_BYTES in a chunk of CHUNK_BYTES. */
enum { SMALL_BYTES = 32, CHUNK_BYTES = 48 };
enum { UNIT_BYTES = 1 << 21, BLOCK_COUNT = 13, UNIT_COUNT = BLOCK_COUNT + 7 };

static char text[UNIT_BYTES];

static void *map_anonymous(size_t size_bytes, int protection)
{
    void *address = mmap(NULL, size_bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(address != MAP_FAILED);
    return address;
}

static char *read_line(void)
{
    FILE *stream = fmemopen(text, UNIT_BYTES - 2, "r");
    size_t capacity = SMALL_BYTES;
    char *line = malloc(capacity);
    CHECK(getline(&line, &capacity, stream) == UNIT_BYTES - 2 &&
          capacity - UNIT_BYTES / 100 * 99 < UNIT_BYTES / 50);
    fclose(stream);
    return line;
}

static void allocate_blocks(void **blocks)
{
    *blocks++ = malloc(UNIT_BYTES);
    *blocks++ = calloc(UNIT_BYTES / 8, 8);
    *blocks++ = realloc(realloc(NULL, UNIT_BYTES / 2), UNIT_BYTES);
    *blocks++ = reallocarray(malloc(1), UNIT_BYTES / 8, 8);
    *blocks++ = aligned_alloc(256, UNIT_BYTES);
    *blocks++ = memalign(256, UNIT_BYTES);
    *blocks++ = valloc(UNIT_BYTES);
    *blocks++ = pvalloc(UNIT_BYTES - 1);
    CHECK(posix_memalign(blocks, 4096, UNIT_BYTES) == 0 && (uintptr_t)*blocks % 4096 == 0);
    *++blocks = strdup(text);
    *++blocks = strndup(text, UNIT_BYTES - 1);
    blocks++;
    CHECK(asprintf((char **)blocks, "%s", text) == UNIT_BYTES - 1 && strcmp(*blocks, text) == 0);
    *++blocks = read_line();
}

static void test_all_allocators(void)
{
    volatile char stack_buffer[UNIT_BYTES];
    stack_buffer[0] = stack_buffer[UNIT_BYTES - 1] = 1;
    void *blocks[BLOCK_COUNT], **list_head = NULL, *mpi_block;
    allocate_blocks(blocks);
    for (int i = 0; i < UNIT_BYTES / CHUNK_BYTES; i++) {
        void **list_node = malloc(SMALL_BYTES);
        *list_node = list_head;
        list_head = list_node;
    }
    MPI_Alloc_mem(UNIT_BYTES, MPI_INFO_NULL, &mpi_block);
    char *split_mapping = map_anonymous(2 * UNIT_BYTES, PROT_READ | PROT_WRITE),
         *reserved_mapping = map_anonymous(64 * UNIT_BYTES, PROT_NONE);
    CHECK(munmap(split_mapping + UNIT_BYTES / 2, UNIT_BYTES) == 0);
    CHECK(mprotect(reserved_mapping + UNIT_BYTES, UNIT_BYTES, PROT_READ | PROT_WRITE) == 0);
    char *remapped = mremap(map_anonymous(UNIT_BYTES / 2, PROT_WRITE), UNIT_BYTES / 2, UNIT_BYTES,
                            MREMAP_MAYMOVE);
    MPI_Barrier(MPI_COMM_WORLD);

    CHECK(munmap(split_mapping, UNIT_BYTES / 2) == 0 &&
          munmap(split_mapping + UNIT_BYTES / 2 * 3, UNIT_BYTES / 2) == 0);
    CHECK(munmap(reserved_mapping, 64 * UNIT_BYTES) == 0 && munmap(remapped, UNIT_BYTES) == 0);
    MPI_Free_mem(mpi_block);
    for (void **next; list_head; list_head = next) {
        next = *list_head;
        free(list_head);
    }
    for (int i = 0; i < BLOCK_COUNT; i++) {
        CHECK(malloc_usable_size(blocks[i]) >= UNIT_BYTES - 1);
        memset(blocks[i], 0xff, malloc_usable_size(blocks[i]));
        free(blocks[i]);
    }
    CHECK(stack_buffer[0] == stack_buffer[UNIT_BYTES - 1]);
}

static void test_edge_cases(void)
{
    volatile size_t oversized_bytes = SIZE_MAX - 3;
    void *original = strdup("text"), *unused;
    CHECK(!malloc(oversized_bytes) && errno == ENOMEM);
    CHECK(!calloc(oversized_bytes / 2 + 4, 2));
    void *reallocated = realloc(original, oversized_bytes);
    CHECK(!reallocated && strcmp(original, "text") == 0);
    free(original);
    CHECK(posix_memalign(&unused, 24, 8) == EINVAL);
    wchar_t *wide = wcsdup(L"wide");
    CHECK(wcscmp(wide, L"wide") == 0);
    free(wide);
    /* realpath() allocates its result inside the C library. */
    free(realloc(realpath("/", NULL), 100));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    memset(text, 'x', UNIT_BYTES - 1);
    test_edge_cases();
    for (int round = 0; round < 2; round++) {
        test_all_allocators();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    printf("%d\n", UNIT_COUNT * UNIT_BYTES);
    finish_checks();
    return MPI_Finalize();
}
