/* Rank 1 fails in the mode that argv[1] selects. Tests locate source lines by their comments. */
#include <argp.h>
#include <assert.h>
#include <err.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *selected_mode;
static int *volatile null_pointer;
static void (*volatile null_function)(void);

static int is_mode(const char *mode)
{
    return strcmp(selected_mode, mode) == 0;
}

static inline void store_to_null(void)
{
    *null_pointer = 1; /* store */
}

static int overflow_stack(int depth)
{
    volatile char frame[1000] = { 1 };
    return depth < 0 ? 0 : overflow_stack(depth + 1) + frame[0]; /* recurse */
}

static void *wait_forever(void *unused)
{
    pause(); /* pause */
    return unused;
}

static void trigger_crash(void)
{
    if (is_mode("segv"))
        store_to_null(); /* segv */
    if (is_mode("null-call"))
        null_function(); /* null-call */
    if (is_mode("overflow"))
        overflow_stack(0);
    if (is_mode("large-frame"))
        ((volatile char *)alloca(strlen(selected_mode) << 20))[0] = 1; /* large-frame */
    assert(!is_mode("assert"));                                        /* assert */
    if (is_mode("raise"))
        raise(SIGTERM); /* raise */
    if (is_mode("double-free") || is_mode("large-double-free")) {
        void *volatile block = malloc(is_mode("double-free") ? 100 : 2 << 20);
        free(block);
        free(block); /* double-free */ // NOLINT(clang-analyzer-unix.Malloc)
    }
}

static void trigger_exit_or_hang(void)
{
    if (is_mode("exit"))
        exit(3);
    if (is_mode("errx"))
        errx(4, "fatal error");
    if (is_mode("argp"))
        argp_parse(&(struct argp){ 0 }, 2, (char *[]){ "termination", "--invalid", NULL }, 0, NULL,
                   NULL);
    if (is_mode("robust")) {
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
        pthread_mutex_init(&(pthread_mutex_t){ 0 }, &attributes);
    }
    if (is_mode("fork"))
        fork(); /* fork */
    if (is_mode("alarm")) {
        alarm(2);
        sleep(5);
    }
    for ([[maybe_unused]] volatile unsigned long iteration = 0; is_mode("compute"); iteration++)
        continue;
    if (is_mode("read"))
        getchar();
}

int main(int argc, char **argv)
{
    int rank, size, value;
    selected_mode = argv[1];
    signal(SIGSEGV, SIG_IGN);
    const char *rank_variable = getenv("PMI_RANK");
    if (is_mode("before-init") && rank_variable && atoi(rank_variable) == 1)
        return 5;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("rank %d started\n", rank);
    static FILE *unclosed;
    unclosed = fopen(rank ? "/dev/null" : "unflushed.txt", "w");
    if (unclosed)
        fprintf(unclosed, "buffered");
    sleep(2);
    if (rank == 1 % size) {
        printf("unfinished");
        trigger_crash();
        trigger_exit_or_hang();
    }
    while (is_mode("communicate"))
        MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_mode("usage")) {
        usleep(rank ? 0 : 100);
        puts(rank ? "" : "usage");
        return 2;
    }
    MPI_Finalize();

    if (is_mode("late-exit")) {
        pthread_t thread;
        pthread_create(&thread, NULL, wait_forever, NULL);
        sleep(size - rank);
        printf("\nrank %d exits\n", rank);
        exit(10 * rank);
    }
    return 0;
}
