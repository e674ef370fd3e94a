/* early_exit [MODE RANK]: process RANK, or every process if RANK is "all", skips its last check in
 * the mode MODE and still exits with status 0. Without arguments, all checks run. */
// run: -n 3 --compute none
#include <pthread.h>
#include <unistd.h>

#include "test_cases.h"

static const char *selected_mode = "";

static bool is_mode(const char *mode)
{
    return strcmp(selected_mode, mode) == 0;
}

static void *run_thread_checks(void *)
{
    if (is_mode("thread-return"))
        return nullptr;
    if (is_mode("thread-exit"))
        exit(0);
    finish_checks();
    return nullptr;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int rank = get_comm_rank(MPI_COMM_WORLD);
    if (argc == 3 && (strcmp(argv[2], "all") == 0 || strtol(argv[2], nullptr, 10) == rank))
        selected_mode = argv[1];
    MPI_Finalize();

    pthread_t thread;
    start_checks();
    CHECK(pthread_create(&thread, nullptr, run_thread_checks, nullptr) == 0);
    CHECK(pthread_join(thread, nullptr) == 0);
    if (is_mode("return"))
        return 0;
    if (is_mode("exit"))
        exit(0);
    if (is_mode("_exit"))
        _exit(0);
    if (is_mode("quick_exit"))
        quick_exit(0);
    if (is_mode("pthread_exit"))
        pthread_exit(nullptr);
    CHECK(rank >= 0);
    finish_checks();
    return 0;
}
