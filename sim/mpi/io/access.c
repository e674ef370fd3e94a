#include "sim/mpi/io/access.h"

#include <stdckdint.h>

#include "sim/mpi/coll/executor.h"
#include "sim/mpi/comm/agreement.h"
#include "sim/mpi/datatype/pack_cost.h"
#include "sim/mpi/io/buffers.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/storage_time.h"

/* A collective access begins with an allgather of each member's first and last offset. */
static constexpr size_t RANGE_BYTES = 2 * sizeof(MPI_Offset);

typedef struct {
    Request request;
    Request *exchange; /* the allgather; nullptr if the request needs none */
    Event issue_event, completion_event;
    StorageAccess storage;
    size_t status_bytes;
    int64_t sieve_bytes;
} FileRequest;

static void account_sieve(const FileRequest *file_request, int sign)
{
    if (file_request->sieve_bytes)
        memory_tracker_add_bytes(file_request->request.owner->process, MEMORY_MPI_OBJECTS,
                                 sign * file_request->sieve_bytes, engine_get_time());
}

static void complete_access(Event *event)
{
    FileRequest *file_request = CONTAINER_OF(event, FileRequest, completion_event);
    account_sieve(file_request, -1);
    file_request->request.status.size_bytes = file_request->status_bytes;
    request_complete(&file_request->request, engine_get_time());
}

static void issue_access(Event *event)
{
    FileRequest *file_request = CONTAINER_OF(event, FileRequest, issue_event);
    account_sieve(file_request, 1);
    engine_post_event(
        &file_request->completion_event,
        storage_time_issue_access(file_request->request.owner->process, file_request->storage));
}

static void finish_exchange(Request *exchange, Picoseconds time_ps)
{
    FileRequest *file_request = exchange->parent;
    engine_post_event(&file_request->issue_event, MAX(time_ps, engine_get_time()));
}

static Picoseconds start_request(Request *request, Picoseconds time_ps)
{
    FileRequest *file_request = (FileRequest *)request;
    if (!file_request->exchange) {
        engine_post_event(&file_request->issue_event, time_ps);
        return time_ps;
    }
    file_request->exchange->parent = file_request;
    file_request->exchange->on_done = finish_exchange;
    return request_start(file_request->exchange, request->owner, time_ps);
}

static void destroy_request(Request *request)
{
    FileRequest *file_request = (FileRequest *)request;
    g_clear_pointer(&file_request->exchange, request_free);
    g_free(file_request);
}

static void describe_request(const Request *request, GString *text)
{
    g_string_append_printf(text, "an access to the file '%s'", request->comm->name);
}

static const RequestOps file_request_ops = { .start = start_request,
                                             .destroy = destroy_request,
                                             .describe = describe_request,
                                             .needs_sync = true,
                                             .waits_for_storage = true };

/* Returns the previous value of `*position_bytes`. Saturates, so that the next access fails. */
static MPI_Offset advance_pointer(MPI_Offset *position_bytes, MPI_Offset size_bytes)
{
    const MPI_Offset previous_bytes = *position_bytes;
    *position_bytes += MIN(size_bytes, G_MAXINT64 - previous_bytes);
    return previous_bytes;
}

typedef struct {
    SharedFile *shared;
    MPI_Offset size_bytes, position_bytes;
} OrderedEntry;

static void *assign_ordered_positions(RankMap *members, void *agreement_entries)
{
    OrderedEntry *entries = agreement_entries;
    for (int rank = 0; rank < members->size; rank++)
        entries[rank].position_bytes =
            advance_pointer(&entries->shared->position_bytes, entries[rank].size_bytes);
    return entries;
}

static MPI_Offset reserve_ordered_range(Call *call, File *file, MPI_Offset size_bytes)
{
    static const AgreementOps ops = { sizeof(OrderedEntry), sizeof(MPI_Offset),
                                      assign_ordered_positions, nullptr };
    Agreement *agreement =
        agreement_join(call, file->comm, &ops, &(OrderedEntry){ file->shared, size_bytes, 0 });
    const OrderedEntry *entries = agreement_get_result(agreement);
    const MPI_Offset position_bytes = entries[file->comm->rank].position_bytes;
    agreement_release(agreement);
    return position_bytes;
}

/* Returns the position of `access`, which covers `size_bytes`, and advances its file pointer. */
static MPI_Offset reserve_range(Call *call, File *file, const FileAccess *access,
                                MPI_Offset size_bytes)
{
    if (access->positioning == FILE_AT_OFFSET)
        return access->position_bytes;
    if (access->positioning == FILE_AT_INDIVIDUAL_POINTER)
        return advance_pointer(&file->position_bytes, size_bytes);
    if (access->is_collective)
        return reserve_ordered_range(call, file, size_bytes);
    file_charge_round_trip(call);
    thread_sync(call->thread);
    return advance_pointer(&file->shared->position_bytes, size_bytes);
}

/* Returns the size of one item of `buffer` in the file, or 0 if the call fails. */
static MPI_Offset check_item_size(Call *call, const File *file, Buffer buffer)
{
    Datatype *file_type = datarep_create_file_type(call, file->view.datarep, buffer.type);
    const MPI_Offset item_bytes = file_type->size_bytes;
    datatype_unref(file_type);
    MPI_Offset size_bytes;
    if (ckd_mul(&size_bytes, item_bytes, buffer.count))
        call_fail(call, MPI_ERR_COUNT, "the size of the data in the file overflows MPI_Offset");
    else if (size_bytes % file->view.etype_bytes != 0)
        call_fail(call, MPI_ERR_TYPE,
                  "the data has %" G_GINT64_FORMAT
                  " bytes, which is not a multiple of the etype's %" G_GINT64_FORMAT,
                  size_bytes, file->view.etype_bytes);
    return call_has_failed(call) ? 0 : item_bytes;
}

static void run_transfer(Call *call, File *file, FileTransfer *transfer)
{
    if (transfer->size_bytes > G_MAXINT64 - transfer->position_bytes)
        call_fail(call, MPI_ERR_ARG, "the end of the access overflows MPI_Offset");
    if (call_has_failed(call))
        return;
    thread_sync(call->thread);
    file_transfer_run(transfer, &file->view.layout);
    file_report_errno(call, file->name, transfer->error_number);
}

/* Runs `transfer` through a temporary buffer. Returns the packed size of the transferred part of
 * `buffer`. */
static size_t run_converted_transfer(Call *call, File *file, FileTransfer *transfer, Buffer buffer)
{
    const Datarep *datarep = file->view.datarep;
    g_autofree char *data = transfer->data = g_try_malloc0(transfer->size_bytes);
    if (!data) {
        call_fail(call, MPI_ERR_NO_MEM, "the host cannot allocate %" G_GINT64_FORMAT " bytes",
                  transfer->size_bytes);
        return 0;
    }
    if (transfer->is_write)
        datarep_convert_buffer(call, datarep, true, buffer, data, transfer->size_bytes);
    run_transfer(call, file, transfer);
    MPI_Offset file_bytes = transfer->transferred_bytes;
    if (datarep->kind != DATAREP_NATIVE) {
        const MPI_Offset item_bytes = transfer->size_bytes / buffer.count;
        buffer.count = file_bytes / item_bytes;
        file_bytes = buffer.count * item_bytes;
    }
    if (!transfer->is_write)
        datarep_convert_buffer(call, datarep, false, buffer, data, file_bytes);
    return datarep->kind == DATAREP_NATIVE ? (size_t)file_bytes : buffer_get_packed_bytes(buffer);
}

/* Returns the packed size of the transferred part of `buffer`. */
static size_t transfer_buffer(Call *call, File *file, FileTransfer *transfer, Buffer buffer)
{
    if (transfer->size_bytes == 0)
        return 0;
    if (file->view.datarep->kind == DATAREP_NATIVE && buffer_is_contiguous(buffer)) {
        transfer->data = buffer_get_start(buffer);
        run_transfer(call, file, transfer);
        return transfer->transferred_bytes;
    }
    Thread *thread = call->thread;
    thread_advance_clock(
        thread, TIME_OVERHEAD,
        thread->clock_ps +
            pack_cost_compute_time(thread->process, buffer, buffer_get_packed_bytes(buffer)));
    return run_converted_transfer(call, file, transfer, buffer);
}

Request *file_access_create_request(Call *call, File *file, FileAccess access)
{
    FileTransfer transfer = {
        .fd = file->shared->fd,
        .is_write = access.is_write,
        .size_bytes = check_item_size(call, file, access.buffer) * access.buffer.count,
    };
    transfer.position_bytes = reserve_range(call, file, &access, transfer.size_bytes);
    FileRequest *file_request = g_new0(FileRequest, 1);
    file_request->status_bytes = transfer_buffer(call, file, &transfer, access.buffer);
    if (access.positioning == FILE_AT_INDIVIDUAL_POINTER &&
        transfer.transferred_bytes < transfer.size_bytes)
        file->position_bytes = transfer.position_bytes + transfer.transferred_bytes;

    if (access.is_collective)
        file_buffers_join_collective(call->thread, file, transfer.extent);
    else
        file_request->sieve_bytes = file_buffers_get_sieve_bytes(&transfer);

    /* Two-phase I/O merges the ranges of all members. */
    file_request->storage =
        (StorageAccess){ access.is_collective ? MIN(transfer.range_count, 1) : transfer.range_count,
                         transfer.transferred_bytes };
    file_request->completion_event.fire = complete_access;
    file_request->issue_event.fire = issue_access;
    if (access.is_collective && access.positioning != FILE_AT_SHARED_POINTER)
        file_request->exchange = coll_create_dummy_allgather(file->comm, RANGE_BYTES);
    request_init(&file_request->request, &file_request_ops, file->comm);
    return &file_request->request;
}
