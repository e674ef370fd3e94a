/* One of two ranks or threads is late, and the other waits for it and then works, so the critical
 * path is delay_thread() followed by finish_work(). Usage: dependences SCENARIO */
#include <mpi.h>
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static constexpr int DELAY_US = 10'000;

static const char *scenario;
static int rank, value = 1;
static MPI_Win window;
static volatile int *window_flag;

[[gnu::noinline]] static void delay_thread(void)
{
    usleep(DELAY_US);
}

[[gnu::noinline]] static void finish_work(void)
{
    usleep(2 * DELAY_US);
}

static bool has_word(const char *word)
{
    return strstr(scenario, word) != nullptr;
}

static void run_probe(bool is_late, bool polls)
{
    if (is_late) {
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        return;
    }
    for (int is_found = !polls; !is_found;)
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &is_found, MPI_STATUS_IGNORE);
    MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void run_partitioned(bool is_sender, bool polls)
{
    MPI_Request request;
    if (is_sender)
        MPI_Psend_init(&value, 1, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(&value, 1, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (is_sender)
        MPI_Pready(0, request);
    for (int has_arrived = is_sender || !polls; !has_arrived;)
        MPI_Parrived(request, 0, &has_arrived);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void run_active_target(bool is_origin, bool polls)
{
    MPI_Group world, peer;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &(int){ !rank }, &peer);
    if (is_origin) {
        MPI_Win_start(peer, 0, window);
        MPI_Win_complete(window);
        return;
    }
    MPI_Win_post(peer, 0, window);
    for (int is_done = !polls; !is_done;)
        MPI_Win_test(window, &is_done);
    if (!polls)
        MPI_Win_wait(window);
}

/* Both ranks hold MPI_Win_lock_all. */
static void run_window_flag(bool is_late, bool polls)
{
    if (is_late && has_word("put")) {
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    } else if (is_late) {
        window_flag[1] = 1;
    } else {
        while (!*window_flag)
            if (polls)
                MPI_Win_sync(window);
    }
    MPI_Win_unlock_all(window);
}

static void run_ranks(void)
{
    const bool is_late = rank == 0, polls = has_word("poll");
    (has_word("shared") ? MPI_Win_allocate_shared : MPI_Win_allocate)(
        sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window_flag, &window);
    *window_flag = 0;
    if (has_word("flag"))
        MPI_Win_lock_all(0, window);
    if (has_word("lock") && is_late)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (is_late)
        delay_thread();
    if (has_word("probe")) {
        run_probe(is_late, polls);
    } else if (has_word("partition")) {
        run_partitioned(is_late != has_word("receiver"), polls);
    } else if (has_word("epoch")) {
        run_active_target(is_late != has_word("target"), polls);
    } else if (has_word("flag")) {
        run_window_flag(is_late, polls);
    } else if (has_word("lock")) {
        if (!is_late)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Win_unlock(0, window);
    } else {
        MPI_Win_fence(0, window);
    }
    if (!is_late)
        finish_work();
    MPI_Win_free(&window);
}

static void run_threads(void)
{
    static atomic_int flag;
    const bool yields = has_word("yield");
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        delay_thread();
        flag = 1;
    } else {
        while (!flag)
            if (yields)
                sched_yield();
        finish_work();
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    scenario = argv[1];
    if (has_word("thread"))
        run_threads();
    else
        run_ranks();
    return MPI_Finalize();
}
