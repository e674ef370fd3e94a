/* Partitioned sends and receives. */
#include "sim/mpi/pt2pt/partitioned.h"
#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/call_mode.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/profile/profiler.h"

static void init_partitioned(Call *call, bool is_send, const void *buf, int partitions,
                             MPI_Count count, MPI_Datatype type, int rank, int tag, MPI_Comm handle,
                             MPI_Info info, MPI_Request *request)
{
    Comm *comm = check_comm(call, handle);
    const Buffer data = check_buffer(call, buf, partitions ? count : 0, type);
    const Envelope peer = check_destination(call, comm, rank, tag);
    if (partitions < 0)
        call_fail(call, MPI_ERR_ARG, "partitions is %d", partitions);
    check_hints(call, info);
    CHECK_POINTER(call, request);
    if (!call_has_failed(call))
        call_submit_request(call, PERSISTENT(request),
                            partitioned_create_request(comm, peer, data, partitions, is_send));
}

static void check_partition(Call *call, const Request *request, bool is_send, int partition)
{
    const int partition_count = partitioned_get_partition_count(request, is_send);
    if (partition_count < 0)
        call_fail(call, MPI_ERR_REQUEST, "request is not a partitioned %s",
                  is_send ? "send" : "receive");
    if (partition < 0 || partition >= partition_count)
        call_fail(call, MPI_ERR_ARG, "partition is %d, but request has %d partitions", partition,
                  partition_count);
}

/* Marks the partitions `list[low]` to `list[high]` as ready, or the partitions `low` to `high` if
 * `list` is nullptr. */
static void mark_partitions_ready(Call *call, MPI_Request handle, const int *list, int low,
                                  int high)
{
    Request *request = check_non_null_request(call, &handle);
    if (!call_has_failed(call) && !request->active)
        call_fail(call, MPI_ERR_REQUEST, "request has not been started");
    for (int i = low; !call_has_failed(call) && i <= high; i++) {
        const int partition = list ? list[i] : i;
        check_partition(call, request, true, partition);
        if (call_has_failed(call))
            return;
        thread_sync(call->thread);
        progress_poll_endpoint(call->thread, request->comm->endpoint);
        if (!partitioned_mark_ready(call->thread, request, partition))
            call_fail(call, MPI_ERR_ARG, "partition %d is already marked ready", partition);
    }
}

static void mark_list_ready(Call *call, int length, const int *partitions, MPI_Request request)
{
    check_count(call, length, "length");
    if (length > 0)
        CHECK_POINTER(call, partitions);
    mark_partitions_ready(call, request, partitions, 0, length - 1);
}

static void test_partition_arrived(Call *call, MPI_Request handle, int partition, int *flag)
{
    Request *request = handle == MPI_REQUEST_NULL ? nullptr : check_non_null_request(call, &handle);
    if (request)
        check_partition(call, request, false, partition);
    store_int(call, flag, true);
    if (call_has_failed(call) || !request || !request->active)
        return;

    poll_begin(call->thread);
    progress_poll_endpoint(call->thread, request->comm->endpoint);
    *flag = partitioned_has_arrived(request, partition);
    if (*flag && G_UNLIKELY(request->dependence))
        profile_add_dependence(call->thread, request->dependence);
    if (*flag)
        poll_record_success(call->thread);
    else
        poll_record_failure(call->thread, &(Wait){ TIME_NETWORK, nullptr });
}

/* `count` is an MPI_Count in both forms. */
ENTRY_PAIR(MPI_Psend_init, MPI_Psend_init_c,
           (const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest,
            int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request),
           (const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest,
            int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request),
           init_partitioned(call, true, buf, partitions, count, datatype, dest, tag, comm, info,
                            request))
ENTRY_PAIR(MPI_Precv_init, MPI_Precv_init_c,
           (void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source, int tag,
            MPI_Comm comm, MPI_Info info, MPI_Request *request),
           (void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source, int tag,
            MPI_Comm comm, MPI_Info info, MPI_Request *request),
           init_partitioned(call, false, buf, partitions, count, datatype, source, tag, comm, info,
                            request))

ENTRY(MPI_Pready, (int partition, MPI_Request request),
      mark_partitions_ready(call, request, &partition, 0, 0))
ENTRY(MPI_Pready_range, (int partition_low, int partition_high, MPI_Request request),
      mark_partitions_ready(call, request, nullptr, partition_low, partition_high))
ENTRY(MPI_Pready_list, (int length, const int array_of_partitions[], MPI_Request request),
      mark_list_ready(call, length, array_of_partitions, request))
ENTRY(MPI_Parrived, (MPI_Request request, int partition, int *flag),
      test_partition_arrived(call, request, partition, flag))
