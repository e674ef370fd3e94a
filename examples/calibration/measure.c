/* Measures a cluster for `epsim calibrate`, which reads this program's CSV output. Build it with
 * the cluster's own compiler, as measure.sbatch does:
 *
 *     mpicc -O2 -fopenmp measure.c -o measure
 *
 * measure messages [MAX_ITERATIONS [MAX_BYTES]]   on 1 to 4 full nodes: pairs and collectives
 * measure threads [MAX_ITERATIONS]                two processes, on two nodes: message rates
 * measure triad                                   one process, on a whole node: memory bandwidth
 * measure memory                                  any placement: the library's resident memory
 *
 * It is written in C99, for the old compilers that clusters have. */
#define _POSIX_C_SOURCE 200112L
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW_SIZE = 64, MAX_BATCH_COUNT = 25, MAX_THREADS = 1024, MAX_COLLECTIVE_BYTES = 32768 };
enum { BUFFER_BYTES = 64 << 20, PAGE_BYTES = 4096 };
static const double BATCH_DURATION_S = 0.0003;

/* One row of the output. */
typedef struct {
    const char *name;
    int node_count, ppn, thread_count, context_count, window_size;
    long size_bytes;
} Row;

/* Runs `iteration_count` iterations of a benchmark, and returns the caller's time in seconds. */
typedef double Kernel(const Row *row, MPI_Comm comm, int iteration_count);

static int node_index, node_count, local_rank, ppn;
static int max_iteration_count = 1000;
static long max_bytes = 1 << 22;
static char *send_buffer, *recv_buffer;
static MPI_Comm thread_comms[MAX_THREADS];

static void exit_with_error(const char *message)
{
    fprintf(stderr, "measure: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, 2);
}

static int get_rank(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static int get_size(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

/* Buffers are page-aligned, as in OSU's benchmarks: some processors copy misaligned ones several
 * times more slowly. */
static void *allocate_buffer(size_t size_bytes)
{
    void *buffer = NULL;
    if (posix_memalign(&buffer, PAGE_BYTES, size_bytes) != 0)
        exit_with_error("out of memory");
    return buffer;
}

static void print_row(const Row *row, double time_s)
{
    printf("%s,%d,%d,%d,%d,%d,%ld,%.4f\n", row->name, row->node_count, row->ppn, row->thread_count,
           row->context_count, row->window_size, row->size_bytes, time_s * 1e6);
    fflush(stdout);
}

static int compare_doubles(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Returns the mean over the ranks of the time per iteration. */
static double time_batch(Kernel *kernel, const Row *row, MPI_Comm comm, int iteration_count)
{
    MPI_Barrier(comm);
    double time_s = kernel(row, comm, iteration_count) / iteration_count / get_size(comm);
    MPI_Allreduce(MPI_IN_PLACE, &time_s, 1, MPI_DOUBLE, MPI_SUM, comm);
    return time_s;
}

/* Prints the lower quartile of the batches, after a warm-up and a batch that sets their length.
 * They are much shorter than a scheduler's time slice, so that most are not interrupted. */
static void measure_row(Kernel *kernel, const Row *row, MPI_Comm comm)
{
    time_batch(kernel, row, comm, 1);
    const double estimate = 1 + BATCH_DURATION_S / time_batch(kernel, row, comm, 1);
    int iteration_count = estimate < max_iteration_count ? (int)estimate : max_iteration_count;
    MPI_Bcast(&iteration_count, 1, MPI_INT, 0, comm);
    const int batch_count = max_iteration_count < MAX_BATCH_COUNT ? 5 : MAX_BATCH_COUNT;
    double times_s[MAX_BATCH_COUNT];
    for (int i = 0; i < batch_count; i++)
        times_s[i] = time_batch(kernel, row, comm, iteration_count);
    qsort(times_s, batch_count, sizeof *times_s, compare_doubles);
    if (get_rank(comm) == 0)
        print_row(row, times_s[batch_count / 4]);
}

/* Each rank of the first half of `comm` is paired with a rank of the second half. */
static int get_peer(MPI_Comm comm)
{
    return (get_rank(comm) + get_size(comm) / 2) % get_size(comm);
}

static void exchange_round_trip(const Row *row, MPI_Comm comm)
{
    const int peer = get_peer(comm), is_sender = get_rank(comm) < peer,
              count = (int)row->size_bytes;
    if (is_sender)
        MPI_Send(send_buffer, count, MPI_BYTE, peer, 0, comm);
    MPI_Recv(recv_buffer, count, MPI_BYTE, peer, 0, comm, MPI_STATUS_IGNORE);
    if (!is_sender)
        MPI_Send(send_buffer, count, MPI_BYTE, peer, 0, comm);
}

/* The untimed first iteration puts both ranks in their steady state. */
static double run_pingpong(const Row *row, MPI_Comm comm, int iteration_count)
{
    exchange_round_trip(row, comm);
    const double start_s = MPI_Wtime();
    for (int i = 0; i < iteration_count; i++)
        exchange_round_trip(row, comm);
    return (MPI_Wtime() - start_s) / 2;
}

/* As in OSU's benchmarks, a one-way window ends with a reply, and all messages use one buffer. */
static void exchange_window(const Row *row, MPI_Comm comm, int thread)
{
    const int peer = get_peer(comm), is_sender = get_rank(comm) < peer,
              count = (int)row->size_bytes;
    const int is_bidirectional = strcmp(row->name, "BiWindow") == 0;
    MPI_Request requests[2 * WINDOW_SIZE];
    MPI_Status statuses[2 * WINDOW_SIZE];
    int request_count = 0, reply = 0;
    for (int i = 0; (is_bidirectional || !is_sender) && i < WINDOW_SIZE; i++)
        MPI_Irecv(recv_buffer + 256 * thread, count, MPI_BYTE, peer, 0, comm,
                  &requests[request_count++]);
    for (int i = 0; (is_bidirectional || is_sender) && i < WINDOW_SIZE; i++)
        MPI_Isend(send_buffer, count, MPI_BYTE, peer, 0, comm, &requests[request_count++]);
    MPI_Waitall(request_count, requests, statuses);
    /* Threads on one communicator use one tag, so that matching skips no entries. They must then
     * stay in the same window. */
    if (row->context_count < row->thread_count) {
#pragma omp barrier
    }
    if (!is_bidirectional && is_sender)
        MPI_Recv(&reply, 1, MPI_INT, peer, 0, comm, MPI_STATUS_IGNORE);
    else if (!is_bidirectional)
        MPI_Send(&reply, 1, MPI_INT, peer, 0, comm);
}

static double time_windows(const Row *row, MPI_Comm comm, int thread, int iteration_count)
{
    exchange_window(row, comm, thread);
    const double start_s = MPI_Wtime();
    for (int i = 0; i < iteration_count; i++)
        exchange_window(row, comm, thread);
    return MPI_Wtime() - start_s;
}

static double run_windows(const Row *row, MPI_Comm comm, int iteration_count)
{
    return time_windows(row, comm, 0, iteration_count);
}

/* A library can give each communicator its own context. */
static double run_thread_windows(const Row *row, MPI_Comm comm, int iteration_count)
{
    double total_s = 0;
    (void)comm;
#pragma omp parallel num_threads(row->thread_count) reduction(+ : total_s)
    {
        const int thread = omp_get_thread_num();
#pragma omp barrier
        total_s +=
            time_windows(row, thread_comms[thread % row->context_count], thread, iteration_count);
    }
    return total_s / row->thread_count;
}

static void call_collective(const Row *row, MPI_Comm comm)
{
    const int count = (int)row->size_bytes;
    if (strcmp(row->name, "Allgather") == 0)
        MPI_Allgather(send_buffer, count, MPI_BYTE, recv_buffer, count, MPI_BYTE, comm);
    else if (strcmp(row->name, "Alltoall") == 0)
        MPI_Alltoall(send_buffer, count, MPI_BYTE, recv_buffer, count, MPI_BYTE, comm);
    else if (strcmp(row->name, "Allreduce") == 0)
        MPI_Allreduce(send_buffer, recv_buffer, count / 8, MPI_DOUBLE, MPI_SUM, comm);
    else if (strcmp(row->name, "Reduce") == 0)
        MPI_Reduce(send_buffer, recv_buffer, count / 8, MPI_DOUBLE, MPI_SUM, 0, comm);
    else if (strcmp(row->name, "Bcast") == 0)
        MPI_Bcast(recv_buffer, count, MPI_BYTE, 0, comm);
    else
        MPI_Barrier(comm);
}

static double run_collective(const Row *row, MPI_Comm comm, int iteration_count)
{
    double total_s = 0;
    for (int i = 0; i < iteration_count; i++) {
        MPI_Barrier(comm);
        const double start_s = MPI_Wtime();
        call_collective(row, comm);
        total_s += MPI_Wtime() - start_s;
    }
    return total_s;
}

/* Measures `row` at each size from `first_bytes` to `last_bytes`, on the first `row.ppn` ranks of
 * the first `row.node_count` nodes. */
static void measure_sizes(Kernel *kernel, Row row, long first_bytes, long last_bytes)
{
    MPI_Comm comm;
    const int is_member = node_index < row.node_count && local_rank < row.ppn;
    MPI_Comm_split(MPI_COMM_WORLD, is_member ? 0 : MPI_UNDEFINED, node_index * ppn + local_rank,
                   &comm);
    for (row.size_bytes = first_bytes;
         is_member && row.size_bytes <= last_bytes && row.size_bytes <= max_bytes;
         row.size_bytes = row.size_bytes ? 2 * row.size_bytes : 1)
        measure_row(kernel, &row, comm);
    if (is_member)
        MPI_Comm_free(&comm);
}

/* Returns the next of 1, 2, 4, ... `limit`, and then a larger value. */
static int get_next_count(int count, int limit)
{
    return count < limit && 2 * count > limit ? limit : 2 * count;
}

static void measure_collectives(int used_node_count, int used_ppn)
{
    static const char *const names[] = { "Allreduce", "Bcast", "Reduce", "Allgather", "Alltoall" };
    const long max_block_bytes = BUFFER_BYTES / (used_node_count * used_ppn);
    measure_sizes(run_collective, (Row){ "Barrier", used_node_count, used_ppn, 1, 1, 1, 0 }, 0, 0);
    for (int i = 0; i < 5; i++)
        measure_sizes(run_collective, (Row){ names[i], used_node_count, used_ppn, 1, 1, 1, 0 }, 8,
                      i < 3                                    ? 1 << 20
                      : max_block_bytes < MAX_COLLECTIVE_BYTES ? max_block_bytes
                                                               : MAX_COLLECTIVE_BYTES);
}

static void measure_messages(void)
{
    if (ppn > 1) {
        measure_sizes(run_pingpong, (Row){ "PingPong", 1, 2, 1, 1, 1, 0 }, 0, 1 << 22);
        measure_sizes(run_windows, (Row){ "Window", 1, 2, 1, 1, WINDOW_SIZE, 0 }, 1, 64);
    }
    if (node_count > 1) {
        measure_sizes(run_pingpong, (Row){ "PingPong", 2, 1, 1, 1, 1, 0 }, 0, 1 << 22);
        measure_sizes(run_windows, (Row){ "BiWindow", 2, 1, 1, 1, WINDOW_SIZE, 0 }, 1, 1 << 20);
    }
    for (int pair_count = 1; node_count > 1 && pair_count <= ppn;
         pair_count = get_next_count(pair_count, ppn))
        measure_sizes(run_windows, (Row){ "Window", 2, pair_count, 1, 1, WINDOW_SIZE, 0 }, 1,
                      (1 << 20) / pair_count > 65536 ? (1 << 20) / pair_count : 65536);
    for (int count = 1; count <= node_count; count = get_next_count(count, node_count)) {
        if (ppn > 1)
            measure_collectives(count, ppn);
        if (count > 1)
            measure_collectives(count, 1);
    }
}

static void measure_threads(int thread_level)
{
    int max_thread_count =
        omp_get_max_threads() < MAX_THREADS ? omp_get_max_threads() : MAX_THREADS;
    if (get_size(MPI_COMM_WORLD) != 2 || thread_level != MPI_THREAD_MULTIPLE)
        exit_with_error("the mode 'threads' needs 2 processes and MPI_THREAD_MULTIPLE");
    MPI_Allreduce(MPI_IN_PLACE, &max_thread_count, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    for (int i = 0; i < max_thread_count; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &thread_comms[i]);
    for (int thread_count = 1; thread_count <= max_thread_count;
         thread_count = get_next_count(thread_count, max_thread_count))
        for (int context_count = 1; context_count <= thread_count;
             context_count = get_next_count(context_count, thread_count)) {
            const Row row = { "ThreadWindow", node_count,  ppn, thread_count,
                              context_count,  WINDOW_SIZE, 8 };
            measure_row(run_thread_windows, &row, MPI_COMM_WORLD);
        }
    for (int i = 0; i < max_thread_count; i++)
        MPI_Comm_free(&thread_comms[i]);
}

/* Prints the fastest of several passes, as STREAM does. Each thread first touches its own part. */
static void measure_triad_size(int thread_count, long length, int pass_count)
{
    double *a = allocate_buffer(3 * length * sizeof *a), *b = a + length, *c = b + length,
           min_s = 1e9;
#pragma omp parallel for num_threads(thread_count) schedule(static)
    for (long i = 0; i < length; i++)
        a[i] = b[i] = c[i] = 1;
    for (int pass = 0; pass < pass_count; pass++) {
        const double start_s = MPI_Wtime();
#pragma omp parallel for simd num_threads(thread_count) schedule(static)
        for (long i = 0; i < length; i++)
            a[i] = b[i] + 3 * c[i];
        const double time_s = MPI_Wtime() - start_s;
        min_s = time_s < min_s ? time_s : min_s;
    }
    if (a[length / 2] != 4)
        exit_with_error("the triad computed a wrong value");
    print_row(&(Row){ "Triad", 1, 1, thread_count, 1, 1, 3 * length * (long)sizeof *a }, min_s);
    free(a);
}

/* 2.25 MiB per thread exceeds an L2 cache, and 32 MiB per thread the L3 caches. */
static void measure_triad(void)
{
    const int max_thread_count = omp_get_max_threads();
    const long memory_length = (max_thread_count > 16 ? max_thread_count : 16) * (32L << 20) / 24;
    for (int thread_count = 1; get_rank(MPI_COMM_WORLD) == 0 && thread_count <= max_thread_count;
         thread_count = get_next_count(thread_count, max_thread_count)) {
        measure_triad_size(thread_count, thread_count * 98304L, 20);
        measure_triad_size(thread_count, memory_length, 4);
    }
}

/* Returns the sum of the sizes after `key` in the file at `path`, or 0 if there is none. */
static long sum_sizes_bytes(const char *path, const char *key)
{
    char line[256];
    long kibibytes = 0;
    FILE *file = fopen(path, "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            kibibytes += strtol(line + strlen(key), NULL, 10);
    if (file)
        fclose(file);
    return 1024 * kibibytes;
}

/* Prefers the proportional set size, in which a shared page is divided among its processes. */
static long read_resident_bytes(void)
{
    const long proportional_bytes = sum_sizes_bytes("/proc/self/smaps", "Pss:");
    return proportional_bytes ? proportional_bytes : sum_sizes_bytes("/proc/self/status", "VmRSS:");
}

/* Every pair of ranks communicates first, so that all connections exist. */
static void measure_memory(long initial_bytes)
{
    const int rank = get_rank(MPI_COMM_WORLD), size = get_size(MPI_COMM_WORLD);
    for (int distance = 1, sent = 0, received; distance < size; distance++)
        MPI_Sendrecv(&sent, 1, MPI_INT, (rank + distance) % size, 0, &received, 1, MPI_INT,
                     (rank + size - distance) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    long size_bytes = read_resident_bytes() - initial_bytes;
    MPI_Allreduce(MPI_IN_PLACE, &size_bytes, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0 && size_bytes <= 0)
        puts("# /proc/self does not show this MPI library's memory");
    else if (rank == 0)
        print_row(&(Row){ "ResidentMemory", node_count, ppn, 1, 1, 1, size_bytes / size }, 0);
}

static void discover_placement(void)
{
    MPI_Comm node_comm, column_comm;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_comm);
    local_rank = get_rank(node_comm);
    ppn = get_size(node_comm);
    MPI_Comm_split(MPI_COMM_WORLD, local_rank, 0, &column_comm);
    node_index = get_rank(column_comm);
    node_count = get_size(column_comm);
    MPI_Bcast(&node_index, 1, MPI_INT, 0, node_comm);
    if (node_count * ppn != get_size(MPI_COMM_WORLD))
        exit_with_error("every node must have the same number of processes");
    MPI_Comm_free(&column_comm);
    MPI_Comm_free(&node_comm);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    const long initial_bytes = strcmp(mode, "memory") == 0 ? read_resident_bytes() : 0;
    int thread_level;
    MPI_Init_thread(&argc, &argv,
                    strcmp(mode, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                    &thread_level);
    if ((argc > 2 && (max_iteration_count = (int)strtol(argv[2], NULL, 10)) < 1) ||
        (argc > 3 && (max_bytes = strtol(argv[3], NULL, 10)) < 8))
        exit_with_error("MAX_ITERATIONS must be at least 1, and MAX_BYTES at least 8");
    discover_placement();
    if (strcmp(mode, "memory") != 0) {
        send_buffer = allocate_buffer(BUFFER_BYTES);
        recv_buffer = allocate_buffer(BUFFER_BYTES);
    }
    if (get_rank(MPI_COMM_WORLD) == 0)
        puts("benchmark,nodes,ppn,threads,contexts,window,bytes,t_avg_us");
    if (strcmp(mode, "messages") == 0) {
        /* Pages that were never written would all be the kernel's one zero page. */
        memset(send_buffer, 0x3f,
               max_bytes < BUFFER_BYTES / get_size(MPI_COMM_WORLD)
                   ? max_bytes * get_size(MPI_COMM_WORLD)
                   : BUFFER_BYTES);
        measure_messages();
    } else if (strcmp(mode, "threads") == 0)
        measure_threads(thread_level);
    else if (strcmp(mode, "triad") == 0)
        measure_triad();
    else if (strcmp(mode, "memory") == 0)
        measure_memory(initial_bytes);
    else
        exit_with_error("the mode must be messages, threads, triad or memory");
    free(send_buffer);
    free(recv_buffer);
    return MPI_Finalize();
}
