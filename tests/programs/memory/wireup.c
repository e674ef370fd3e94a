/* Wireup scenarios. argv[1] selects the scenario. */
#include <mpi.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

enum { MAX_ENDPOINTS = 16, BLOCK_BYTES = 1 << 30 };

static int rank, size;

/* Allocates enough to cause the reported peak, so the results show all other memory in use now. */
static void force_memory_peak(void)
{
    usleep(100000);
    char *volatile block = malloc(BLOCK_BYTES);
    usleep(100000);
    free(block);
}

static void allocate_and_free_block(void)
{
    char *volatile block = malloc(BLOCK_BYTES);
    free(block);
}

static void sendrecv_shift(int distance, int tag)
{
    int value = 0;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + distance) % size, tag,
                         (rank + size - distance) % size, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* `digits` gives each rank's endpoint count, one digit per rank, repeated cyclically. */
static void create_and_free_endpoints(const char *digits)
{
    const int endpoint_count = digits[rank % strlen(digits)] - '0';
    MPI_Comm endpoints[MAX_ENDPOINTS];
    MPI_Comm_create_endpoints(MPI_COMM_WORLD, endpoint_count, MPI_INFO_NULL, endpoints);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < endpoint_count; i++)
        MPI_Comm_free(&endpoints[i]);
}

/* Creates a communicator for each process set in `pset_names` that contains the caller. */
static int create_pset_comms(char **pset_names)
{
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    for (; *pset_names; pset_names++) {
        MPI_Group group;
        MPI_Comm comm;
        MPI_Group_from_session_pset(session, *pset_names, &group);
        MPI_Group_rank(group, &rank);
        if (rank != MPI_UNDEFINED) {
            MPI_Comm_create_from_group(group, *pset_names, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
                                       &comm);
            MPI_Comm_free(&comm);
        }
        MPI_Group_free(&group);
    }
    force_memory_peak();
    return MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    const char *scenario = argv[1];
    if (strcmp(scenario, "sets") == 0)
        return create_pset_comms(argv + 2);

    int thread_level;
    if (strcmp(scenario, "outside-mpi") == 0)
        allocate_and_free_block();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(scenario, "endpoints") == 0 || strcmp(scenario, "freed") == 0)
        create_and_free_endpoints(argv[2]);
    if (strcmp(scenario, "freed") == 0)
        force_memory_peak();
    for (int i = 2; strcmp(scenario, "shifts") == 0 && i < argc; i++)
        sendrecv_shift((int)strtol(argv[i], NULL, 10), 0);
    if (strcmp(scenario, "threads") == 0) {
#pragma omp parallel
        {
            usleep(1 + 7 * rank + omp_get_thread_num());
            sendrecv_shift(1, omp_get_thread_num());
        }
    }
    MPI_Finalize();
    if (strcmp(scenario, "finalized") == 0)
        force_memory_peak();
    if (strcmp(scenario, "outside-mpi") == 0)
        allocate_and_free_block();
    return 0;
}
