/* The program that the command-line tests run. argv[1] selects the action. Most actions depend on
 * the thread count, so that one sweep covers several cases. */
#include <locale.h>
#include <mpi.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int rank, size, thread_count;

static void print_arguments(char **arguments)
{
    printf("%d/%d", rank, size);
    for (; *arguments; arguments++)
        printf(" [%s]", *arguments);
    puts("");
}

static void run_busy_loop(long step_count)
{
    for (volatile long step = 0; step < step_count; step++)
        ;
}

static void fail_by_thread_count(void)
{
    printf("thread count %d\n", thread_count);
    if (thread_count == 2)
        exit(7);
    if (thread_count == 3)
        raise(SIGSEGV);
    if (thread_count == 4)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (thread_count == 5)
        run_busy_loop(1L << 60);
}

/* Appends thread_count to `log_path`. If thread_count >= 3, waits until the file "latch" exists. */
static void wait_for_latch_file(const char *log_path)
{
    FILE *log = fopen(log_path, "a");
    if (!log)
        abort();
    fprintf(log, "%d\n", thread_count);
    fclose(log);
    while (thread_count >= 3 && access("latch", F_OK) != 0)
        run_busy_loop(100000);
}

/* Sleeps for 5 s if `marker_path` does not exist yet, as if concurrent runs of a sweep had delayed
 * this run. Otherwise sleeps for 1 s per thread. */
static void sleep_longer_on_first_run(const char *marker_path)
{
    usleep(mkdir(marker_path, 0700) == 0 ? 5000000 : 1000000 * thread_count);
}

/* Exits with status 9 if another run is active. The first run waits until that conflict occurs. */
static void fail_if_concurrent(void)
{
    if (mkdir("in-use", 0700) != 0) {
        mkdir("conflict-detected", 0700);
        exit(9);
    }
    while (access("conflict-detected", F_OK) != 0)
        run_busy_loop(100000);
    rmdir("in-use");
}

static void sum_input(void)
{
    long sum = 0, count = 0;
    for (char line[32]; fgets(line, sizeof line, stdin); count++)
        sum += strtol(line, NULL, 10);
    printf("%ld numbers, sum %ld\n", count, sum);
}

/* The total time increases with thread_count, while the time inside the region decreases. */
static void run_timed_region(void)
{
    usleep(10000 * thread_count);
    MPI_Pcontrol(1);
    usleep(1200 / thread_count);
    MPI_Pcontrol(0);
    printf("rate: 1 so far\nrate (per s): %.1e\n",
           thread_count == 2 ? 9000.0 : 100.0 * thread_count);
}

static void sendrecv_from_threads(void)
{
#pragma omp parallel
    for (int i = 0; i < 100; i++)
        MPI_Sendrecv(NULL, 0, MPI_INT, (rank + 1) % size, omp_get_thread_num(), NULL, 0, MPI_INT,
                     (rank + size - 1) % size, omp_get_thread_num(), MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

static void allocate_across_barrier(long size_bytes)
{
    char *volatile block = malloc(size_bytes);
    memset(block, 1, size_bytes);
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(1000 * thread_count);
    free(block);
}

static void run_action(const char *action, char **arguments)
{
    if (strcmp(action, "echo") == 0)
        print_arguments(arguments);
    else if (strcmp(action, "fail") == 0)
        fail_by_thread_count();
    else if (strcmp(action, "latch") == 0)
        wait_for_latch_file(arguments[0]);
    else if (strcmp(action, "slow-once") == 0)
        sleep_longer_on_first_run(arguments[0]);
    else if (strcmp(action, "region") == 0)
        run_timed_region();
    else if (strcmp(action, "sendrecv") == 0)
        sendrecv_from_threads();
    else if (strcmp(action, "allocate") == 0)
        allocate_across_barrier(strtol(arguments[0], NULL, 10));
    else if (strcmp(action, "compute") == 0)
        run_busy_loop(thread_count == 3 ? 3000000 : 300000);
    else if (strcmp(action, "read") == 0)
        sum_input();
    else if (strcmp(action, "conflict") == 0)
        fail_if_concurrent();
    else if (strcmp(action, "locale") == 0)
        printf("%s %.1f\n", setlocale(LC_ALL, ""), 0.5);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    thread_count = omp_get_max_threads();
    if (argc > 1)
        run_action(argv[1], argv + 2);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
