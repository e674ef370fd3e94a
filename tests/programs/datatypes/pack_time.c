// run: -N 2 --ppn 1 --compute-scale 1e-9
// run: -N 1 --ppn 2 --compute-scale 1e-9
// run: -N 2 --ppn 1 --compute none
/* Every kind of transfer of a strided type is slower than its contiguous form by the time of
 * MPI_Pack and MPI_Unpack. The tiny --compute-scale removes the program's own time. */
#include <math.h>
#include <mpi.h>

#include "check.h"

enum { ITEM_COUNT = 20000, STRIDE = 16 };
typedef enum {
    SEND,
    BUFFERED_SEND,
    PARTITIONED_SEND,
    BROADCAST,
    PUT,
    GET,
    TRANSFER_COUNT
} Transfer;

static double array[ITEM_COUNT * STRIDE], packed[ITEM_COUNT];
static char attached[sizeof packed + MPI_BSEND_OVERHEAD];
static MPI_Win window;
static int rank;

static void send_partitioned(MPI_Datatype type)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Psend_init(array, 1, 1, type, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(array, 1, 1, type, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready(0, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static double time_transfer(Transfer transfer, MPI_Datatype type)
{
    MPI_Win_fence(0, window);
    const double start_s = MPI_Wtime();
    if (transfer == BROADCAST)
        MPI_Bcast(array, 1, type, 0, MPI_COMM_WORLD);
    else if (transfer == PARTITIONED_SEND)
        send_partitioned(type);
    else if (transfer == PUT && rank == 0)
        MPI_Put(array, 1, type, 1, 0, 1, type, window);
    else if (transfer == GET && rank == 0)
        MPI_Get(array, 1, type, 1, 0, 1, type, window);
    else if (transfer <= BUFFERED_SEND && rank == 0)
        (transfer == SEND ? MPI_Send : MPI_Bsend)(array, 1, type, 1, 0, MPI_COMM_WORLD);
    else if (transfer <= BUFFERED_SEND)
        MPI_Recv(array, 1, type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_fence(0, window);
    return MPI_Wtime() - start_s;
}

static double time_pack_and_unpack(MPI_Datatype type)
{
    const double start_s = MPI_Wtime();
    MPI_Pack(array, 1, type, packed, sizeof packed, &(int){ 0 }, MPI_COMM_WORLD);
    MPI_Unpack(packed, sizeof packed, &(int){ 0 }, array, 1, type, MPI_COMM_WORLD);
    return MPI_Wtime() - start_s;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Win_create(array, sizeof array, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Datatype strided, contiguous;
    MPI_Type_vector(ITEM_COUNT, 1, STRIDE, MPI_DOUBLE, &strided);
    MPI_Type_contiguous(ITEM_COUNT, MPI_DOUBLE, &contiguous);
    MPI_Type_commit(&strided);
    MPI_Type_commit(&contiguous);

    const double pack_s = time_pack_and_unpack(strided);
    for (Transfer transfer = SEND; transfer < TRANSFER_COUNT; transfer++) {
        time_transfer(transfer, contiguous); /* sets up connections */
        const double contiguous_s = time_transfer(transfer, contiguous);
        CHECK(fabs(time_transfer(transfer, strided) - contiguous_s - pack_s) < 3e-6);
    }
    if (rank == 0)
        printf("%.1f\n", pack_s * 1e6);
    MPI_Win_free(&window);
    MPI_Finalize();
    finish_checks();
}
