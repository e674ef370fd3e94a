#include "sim/mpi/io/transfer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Nearby ranges share one system call (data sieving). A read-modify-write of the gaps is safe,
 * because no other simulated thread runs during a transfer. */
static constexpr MPI_Offset MAX_SIEVE_BYTES = 256 << 10;
static constexpr MPI_Offset MAX_GAP_BYTES = 4096;

/* Returns the number of bytes of `range` that were transferred. */
static MPI_Offset transfer_range(FileTransfer *transfer, bool is_write, char *data, FileRange range)
{
    MPI_Offset done_bytes = 0;
    while (done_bytes < range.size_bytes && !transfer->error_number) {
        const size_t size_bytes = range.size_bytes - done_bytes;
        const off_t offset_bytes = range.offset_bytes + done_bytes;
        const ssize_t result =
            is_write ? pwrite(transfer->fd, data + done_bytes, size_bytes, offset_bytes)
                     : pread(transfer->fd, data + done_bytes, size_bytes, offset_bytes);
        if (result == 0)
            break;
        if (result > 0)
            done_bytes += result;
        else if (errno != EINTR)
            transfer->error_number = errno;
    }
    return done_bytes;
}

/* Fills `ranges` with the next ranges of `transfer` that share a system call, and returns their
 * span. */
static FileRange collect_ranges(const FileTransfer *transfer, FileLayout *layout, GArray *ranges)
{
    FileRange span = {};
    g_array_set_size(ranges, 0);
    for (MPI_Offset done_bytes = transfer->transferred_bytes; done_bytes < transfer->size_bytes;) {
        FileRange range = file_layout_find_range(layout, transfer->position_bytes + done_bytes);
        range.size_bytes = MIN(range.size_bytes, transfer->size_bytes - done_bytes);
        if (ranges->len == 0)
            span.offset_bytes = range.offset_bytes;
        const __int128 start_bytes = (__int128)range.offset_bytes - span.offset_bytes;
        const __int128 gap_bytes = start_bytes - span.size_bytes;
        if (gap_bytes == 0 && ranges->len == 1)
            g_array_index(ranges, FileRange, 0).size_bytes += range.size_bytes;
        else if (ranges->len == 0 || (gap_bytes >= 0 && gap_bytes <= MAX_GAP_BYTES &&
                                      start_bytes + range.size_bytes <= MAX_SIEVE_BYTES))
            g_array_append_val(ranges, range);
        else
            break;
        span.size_bytes = (MPI_Offset)start_bytes + range.size_bytes;
        done_bytes += range.size_bytes;
    }
    return span;
}

/* Returns true if all `ranges` were transferred. */
static bool sieve_ranges(FileTransfer *transfer, const GArray *ranges, FileRange span)
{
    g_autofree char *sieve = g_malloc(span.size_bytes);
    const MPI_Offset read_bytes = transfer_range(transfer, false, sieve, span);
    memset(sieve + read_bytes, 0, span.size_bytes - read_bytes);
    MPI_Offset done_bytes = transfer->transferred_bytes;
    for (unsigned i = 0; i < ranges->len; i++) {
        const FileRange *range = &g_array_index(ranges, FileRange, i);
        const MPI_Offset start_bytes = range->offset_bytes - span.offset_bytes;
        const MPI_Offset size_bytes = transfer->is_write
                                          ? range->size_bytes
                                          : CLAMP(read_bytes - start_bytes, 0, range->size_bytes);
        char *data = transfer->data + done_bytes;
        memcpy(transfer->is_write ? sieve + start_bytes : data,
               transfer->is_write ? data : sieve + start_bytes, size_bytes);
        done_bytes += size_bytes;
    }
    if (transfer->is_write && transfer_range(transfer, true, sieve, span) < span.size_bytes)
        return false;
    transfer->transferred_bytes = done_bytes;
    return transfer->is_write || read_bytes == span.size_bytes;
}

static bool transfer_directly(FileTransfer *transfer, FileRange range)
{
    const MPI_Offset done_bytes = transfer_range(
        transfer, transfer->is_write, transfer->data + transfer->transferred_bytes, range);
    transfer->transferred_bytes += done_bytes;
    return done_bytes == range.size_bytes;
}

void file_transfer_run(FileTransfer *transfer, FileLayout *layout)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(FileRange));
    bool can_continue = layout->tile->size_bytes > 0;
    while (can_continue && transfer->transferred_bytes < transfer->size_bytes) {
        const FileRange span = collect_ranges(transfer, layout, ranges);
        if (transfer->range_count == 0)
            transfer->extent.offset_bytes = span.offset_bytes;
        transfer->range_count += ranges->len;
        can_continue = ranges->len == 1 ? transfer_directly(transfer, span)
                                        : sieve_ranges(transfer, ranges, span);
        if (can_continue)
            transfer->extent.size_bytes =
                span.offset_bytes - transfer->extent.offset_bytes + span.size_bytes;
    }
}
