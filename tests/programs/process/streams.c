/* Uses the standard streams in the mode that argv[1] selects. */
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

/* All ranks have a partial line at the same time, and higher ranks complete their lines earlier. */
static void print_line_fragments(int rank, int size)
{
    setvbuf(stdout, NULL, _IOFBF, 4096);
    printf("rank ");
    MPI_Barrier(MPI_COMM_WORLD);
    putchar('0' + rank);
    sleep(size - rank);
    CHECK(write(STDOUT_FILENO, " is", 3) == 3);
    fputs(" done\n", stdout);
    fprintf(stderr, "error %d\n", rank);
}

static void read_input(int rank)
{
    char word[16] = "nothing";
    sleep(rank == 0);
    const int item_count = scanf("%15s", word);
    printf("%d read %s (%d)\n", rank, word, item_count);
}

static void redirect_streams(int rank)
{
    FILE *original_stdout = stdout;
    const int saved_fd = dup(STDOUT_FILENO);
    CHECK(saved_fd >= 0);
    if (rank == 1)
        CHECK(freopen("one.txt", "w", stdout) && freopen("input.txt", "r", stdin));
    if (rank == 2) {
        const int fd = creat("two.txt", 0644);
        CHECK(fd >= 0);
        dup2(fd, fileno(stdout));
    }
    if (rank == 3)
        fclose(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("from %d: %d\n", rank, getchar());
    fprintf(original_stdout, "again %d\n", rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 2) {
        dup2(saved_fd, STDOUT_FILENO);
        puts("restored");
    }
}

static void run_command(int rank)
{
    sleep(rank);
    printf("before %d\n", rank);
    if (system("echo command $PMI_RANK") == 0)
        printf("after %d\n", rank);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "fragments") == 0)
        print_line_fragments(rank, size);
    else if (strcmp(argv[1], "input") == 0)
        read_input(rank);
    else if (strcmp(argv[1], "redirect") == 0)
        redirect_streams(rank);
    else if (strcmp(argv[1], "command") == 0)
        run_command(rank);
    else
        printf("%s", argv[1]);
    return MPI_Finalize();
}
