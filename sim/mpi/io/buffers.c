#include "sim/mpi/io/buffers.h"

#include "sim/runtime/memory/memory_tracker.h"

/* ROMIO's defaults of cb_buffer_size, ind_rd_buffer_size and ind_wr_buffer_size (adioi.h). */
static constexpr int64_t COLLECTIVE_BUFFER_BYTES = 16 << 20;
static constexpr int64_t READ_SIEVE_BYTES = 4 << 20;
static constexpr int64_t WRITE_SIEVE_BYTES = 512 << 10;

typedef struct {
    File *file;
    FileRange extent;
} AccessMember;

/* A collective access that some members have not started. */
typedef struct {
    int member_count;
    AccessMember members[]; /* by rank */
} PendingAccess;

int64_t file_buffers_get_sieve_bytes(const FileTransfer *transfer)
{
    if (transfer->range_count <= 1)
        return 0;
    return MIN(transfer->extent.size_bytes,
               transfer->is_write ? WRITE_SIEVE_BYTES : READ_SIEVE_BYTES);
}

static int64_t get_positive_hint(const File *file, const char *key, int64_t default_value)
{
    const int64_t value = g_ascii_strtoll(info_get(file->hints, key) ?: "", nullptr, 10);
    return value > 0 ? value : default_value;
}

/* Returns the extent of all members, or 0 if each starts after the end of the previous one. */
static int64_t measure_interleaved_bytes(const PendingAccess *access)
{
    MPI_Offset start_bytes = G_MAXINT64, end_bytes = 0;
    bool is_interleaved = false;
    for (int rank = 0; rank < access->member_count; rank++) {
        const FileRange *extent = &access->members[rank].extent;
        if (extent->size_bytes == 0)
            continue;
        is_interleaved |= extent->offset_bytes < end_bytes;
        start_bytes = MIN(start_bytes, extent->offset_bytes);
        end_bytes = MAX(end_bytes, extent->offset_bytes + extent->size_bytes);
    }
    return is_interleaved ? end_bytes - start_bytes : 0;
}

/* Returns the File of the first member on each node, up to the hint cb_nodes. */
static GPtrArray *select_aggregators(const PendingAccess *access)
{
    const int64_t max_count = get_positive_hint(access->members->file, "cb_nodes", G_MAXINT64);
    g_autoptr(GHashTable) nodes = g_hash_table_new(nullptr, nullptr);
    GPtrArray *aggregators = g_ptr_array_new();
    for (int rank = 0; rank < access->member_count && aggregators->len < max_count; rank++) {
        File *file = access->members[rank].file;
        if (g_hash_table_add(nodes, (void *)file->comm->endpoint->process->slot.node))
            g_ptr_array_add(aggregators, file);
    }
    return aggregators;
}

/* Only the pages that an aggregator uses count. It keeps them until it closes the file. */
static void grow_collective_buffers(const PendingAccess *access, Picoseconds time_ps)
{
    const int64_t total_bytes = measure_interleaved_bytes(access);
    if (total_bytes == 0)
        return;
    g_autoptr(GPtrArray) aggregators = select_aggregators(access);
    for (guint i = 0; i < aggregators->len; i++) {
        File *file = aggregators->pdata[i];
        const int64_t size_bytes =
            MIN(total_bytes / aggregators->len,
                get_positive_hint(file, "cb_buffer_size", COLLECTIVE_BUFFER_BYTES));
        if (size_bytes <= file->collective_buffer_bytes)
            continue;
        memory_tracker_add_bytes(file->comm->endpoint->process, MEMORY_MPI_OBJECTS,
                                 size_bytes - file->collective_buffer_bytes, time_ps);
        file->collective_buffer_bytes = size_bytes;
    }
}

void file_buffers_join_collective(Thread *thread, File *file, FileRange extent)
{
    const int size = file->comm->local->size;
    void *key = GSIZE_TO_POINTER(file->collective_access_count++);
    PendingAccess *access = g_hash_table_lookup(file->shared->pending_accesses, key);
    if (!access) {
        access = g_malloc0(sizeof *access + size * sizeof *access->members);
        g_hash_table_insert(file->shared->pending_accesses, key, access);
    }
    access->members[file->comm->rank] = (AccessMember){ file, extent };
    if (++access->member_count < size)
        return;
    grow_collective_buffers(access, thread->clock_ps);
    g_hash_table_remove(file->shared->pending_accesses, key);
}
