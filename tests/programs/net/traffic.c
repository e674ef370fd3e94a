/* traffic PATTERN BYTES ROUNDS: prints the time per round in seconds, as the maximum over ranks.
 * Patterns with replies first run one untimed round, which synchronizes the ranks. */
#include <mpi.h>
#include <string.h>

#include "check.h"

enum { MAX_REQUESTS = 4096, WINDOW_SIZE = 64 };

static int rank, size, message_bytes, request_count;
static char *send_buffer, *recv_buffer;
static MPI_Request requests[MAX_REQUESTS];

static void post_send(int peer, int byte_count)
{
    CHECK(request_count < MAX_REQUESTS);
    MPI_Isend(send_buffer, byte_count, MPI_BYTE, peer, 0, MPI_COMM_WORLD,
              &requests[request_count++]);
}

static void post_receive(int peer)
{
    CHECK(request_count < MAX_REQUESTS);
    MPI_Irecv(recv_buffer, message_bytes + 4, MPI_BYTE, peer, 0, MPI_COMM_WORLD,
              &requests[request_count++]);
}

static void wait_for_requests(void)
{
    MPI_Waitall(request_count, requests, MPI_STATUSES_IGNORE);
    request_count = 0;
}

static void post_shift(int distance)
{
    post_receive((rank + size - distance) % size);
    post_send((rank + distance) % size, message_bytes);
}

static void run_pingpong(void)
{
    const int peer = (rank + size / 2) % size;
    for (int direction = 0; direction < 2; direction++)
        if ((rank < peer) == (direction == 0))
            MPI_Send(send_buffer, message_bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(recv_buffer, message_bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

/* The first half of the ranks sends to the second half, which replies with 4 bytes. */
static void run_window(void)
{
    const int peer = (rank + size / 2) % size;
    for (int i = 0; i < WINDOW_SIZE; i++)
        rank < peer ? post_send(peer, message_bytes) : post_receive(peer);
    wait_for_requests();
    rank < peer ? post_receive(peer) : post_send(peer, 4);
}

static void run_incast(void)
{
    for (int peer = 1; rank == 0 && peer < size; peer++)
        post_receive(peer);
    if (rank > 0)
        post_send(0, message_bytes);
}

static void run_alltoall(void)
{
    for (int distance = 1; distance < size; distance++)
        post_shift(distance);
}

static void run_halo(void)
{
    int grid_width = 1;
    while (grid_width * grid_width < size)
        grid_width++;
    post_shift(1);
    post_shift(size - 1);
    post_shift(grid_width);
    post_shift(size - grid_width);
}

static void run_bisection(void)
{
    post_shift(size / 2);
}

/* Peers and message sizes are pseudorandom, so only some links carry concurrent flows. */
static void run_random_pairs(void)
{
    unsigned random_state = 1;
    for (int i = 0; i < 2 * size; i++) {
        random_state = random_state * 1103515245 + 12345;
        const int source = (int)(random_state >> 8 & 0xff) % size,
                  destination = (int)(random_state >> 16 & 0xff) % size;
        if (rank == destination)
            post_receive(source);
        if (rank == source)
            post_send(destination, message_bytes / (1 + (int)(random_state >> 30)));
    }
}

static const struct {
    const char *name;
    void (*run_round)(void);
} patterns[] = {
    { "pingpong", run_pingpong },   { "window", run_window },
    { "incast", run_incast },       { "halo", run_halo },
    { "alltoall", run_alltoall },   { "bisection", run_bisection },
    { "random", run_random_pairs }, { NULL, NULL },
};

static void run_rounds(void (*run_round)(void), int round_count)
{
    for (int i = 0; i < round_count; i++) {
        run_round();
        wait_for_requests();
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    int selected_index = 0;
    while (strcmp(patterns[selected_index].name, argv[1]) != 0)
        CHECK(patterns[++selected_index].name);
    message_bytes = atoi(argv[2]);
    const int round_count = atoi(argv[3]);
    send_buffer = calloc(1, message_bytes + 4);
    recv_buffer = calloc(1, message_bytes + 4);

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    if (patterns[selected_index].run_round == run_pingpong ||
        patterns[selected_index].run_round == run_window)
        run_rounds(patterns[selected_index].run_round, 1);
    const double start_s = MPI_Wtime();
    run_rounds(patterns[selected_index].run_round, round_count);
    double round_time_s = (MPI_Wtime() - start_s) / round_count, max_round_time_s;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Reduce(&round_time_s, &max_round_time_s, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.12e\n", max_round_time_s);
    return MPI_Finalize();
}
