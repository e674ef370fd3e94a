/* The program of tests/commands/test_verdicts.py. argv[1] selects the behaviour. */
#include <fcntl.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef FACTOR
#define FACTOR 1
#endif

static void run_command(const char *command)
{
    if (system(command) != 0)
        exit(4);
}

/* Sleeps for the milliseconds in `path`, between the shell commands `before` and `after`. */
static void sleep_for_input(const char *path, const char *before, const char *after)
{
    char text[16];
    run_command(before);
    FILE *stream = fopen(path, "r");
    if (!stream || !fgets(text, sizeof text, stream))
        exit(3);
    fclose(stream);
    usleep(FACTOR * 1000 * strtol(text, NULL, 10));
    run_command(after);
}

int main(int argc, char **argv)
{
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "weak") == 0)
        usleep(10000 * size);
    if (strcmp(argv[1], "barrier") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    for (long i = 0; strcmp(argv[1], "open") == 0 && i < strtol(argv[3], NULL, 10); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%ld", argv[2], i);
        close(open(path, O_RDONLY));
    }
    if (strcmp(argv[1], "read") == 0 || strcmp(argv[1], "checkpoint") == 0)
        sleep_for_input(argv[2], argv[3], argv[4]);
    if (strcmp(argv[1], "checkpoint") == 0) {
        FILE *stream = fopen("checkpoint.tmp", "w");
        if (!stream || fputs("10", stream) < 0 || fclose(stream) ||
            rename("checkpoint.tmp", argv[2]))
            return 5;
    }
    MPI_Finalize();
}
