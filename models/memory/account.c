#include "models/memory/account.h"

typedef struct PendingMemoryChange {
    ByteCount delta;
    uint64_t sort_key;        /* 2 * time_ps, plus 1 for a release */
    uint32_t sequence_number; /* breaks ties in recording order */
    unsigned counter;
} PendingMemoryChange;

typedef struct {
    ByteCount peak_bytes;
    int64_t correction_index; /* of the correction that ends the segment */
} MemorySegment;

static inline bool is_earlier(const PendingMemoryChange *a, const PendingMemoryChange *b)
{
    return a->sort_key != b->sort_key ? a->sort_key < b->sort_key
                                      : a->sequence_number < b->sequence_number;
}

static inline void sift_up(PendingMemoryChange *heap, size_t hole, PendingMemoryChange entry)
{
    for (; hole > 0 && is_earlier(&entry, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = entry;
}

static PendingMemoryChange pop_earliest(MemoryAccount *account)
{
    PendingMemoryChange *heap = account->pending;
    const PendingMemoryChange first = heap[0];
    const size_t count = --account->pending_count;
    size_t hole = 0;
    for (size_t child = 1; child < count; hole = child, child = 2 * hole + 1) {
        child += child + 1 < count && is_earlier(&heap[child + 1], &heap[child]);
        heap[hole] = heap[child];
    }
    sift_up(heap, hole, heap[count]);
    return first;
}

static inline void apply_change(MemoryAccount *account, unsigned counter, ByteCount delta)
{
    if (G_UNLIKELY(counter == MEMORY_CORRECTION)) {
        const MemorySegment segment = { account->segment_peak_bytes, (int64_t)delta };
        g_array_append_val(account->segments, segment);
        account->segment_peak_bytes = 0;
        return;
    }
    account->current[counter] += delta;
    if (memory_counter_is_in_total(counter))
        account->total_bytes += delta;
    if (counter <= MEMORY_COUNTER_TABLE_BYTES && counter != MEMORY_CONNECTIONS &&
        counter != MEMORY_ADDRESSES)
        account->connectionless_bytes += delta;
}

static inline void update_peaks(MemoryAccount *account, unsigned counter)
{
    if (G_UNLIKELY(counter == MEMORY_CORRECTION))
        return;
    account->segment_peak_bytes = MAX(account->segment_peak_bytes, account->total_bytes);
    if (account->total_bytes > account->peak_bytes) {
        account->peak_bytes = account->total_bytes;
        memcpy(account->at_peak, account->current, sizeof account->current);
    }
    if (account->connectionless_bytes > account->connectionless_peak_bytes)
        account->connectionless_peak_bytes = account->connectionless_bytes;
    account->full_peak_bytes =
        MAX(account->full_peak_bytes,
            account->connectionless_bytes + account->current[MEMORY_COUNTER_FULL_CONNECTION_BYTES]);
    if (counter == MEMORY_COUNTER_CONNECTIONS)
        account->max_connection_count =
            MAX(account->max_connection_count, account->current[counter]);
}

static void apply_earliest(MemoryAccount *account)
{
    const PendingMemoryChange entry = pop_earliest(account);
    apply_change(account, entry.counter, entry.delta);
    if (entry.sort_key % 2 == 0)
        update_peaks(account, entry.counter);
}

void memory_account_record_change(MemoryAccount *account, Picoseconds now_ps,
                                  const MemoryChange *change)
{
    while (account->pending_count && account->pending->sort_key <= 2 * (uint64_t)now_ps)
        apply_earliest(account);

    if (!change->is_release && change->time_ps == now_ps) {
        apply_change(account, change->counter, change->delta);
        update_peaks(account, change->counter);
        return;
    }
    if (G_UNLIKELY(account->pending_count == account->capacity)) {
        account->capacity = MAX(8, 2 * account->capacity);
        account->pending = g_renew(PendingMemoryChange, account->pending, account->capacity);
    }
    sift_up(account->pending, account->pending_count++,
            (PendingMemoryChange){ change->delta,
                                   2 * (uint64_t)change->time_ps + change->is_release,
                                   account->next_sequence_number++, change->counter });
}

int64_t memory_account_create_correction(MemoryAccount *account)
{
    if (!account->corrections) {
        account->corrections = g_array_new(false, true, sizeof(int64_t));
        account->segments = g_array_new(false, false, sizeof(MemorySegment));
    }
    g_array_set_size(account->corrections, account->corrections->len + 1);
    return account->corrections->len - 1;
}

void memory_account_set_correction(MemoryAccount *account, int64_t index, int64_t delta_bytes)
{
    g_array_index(account->corrections, int64_t, index) = delta_bytes;
}

/* The resident memory may peak at another time than the allocated memory. */
static ByteCount compute_resident_peak(const MemoryAccount *account)
{
    ByteCount peak_bytes = 0, untouched_bytes = 0;
    for (guint i = 0; account->segments && i < account->segments->len; i++) {
        const MemorySegment *segment = &g_array_index(account->segments, MemorySegment, i);
        peak_bytes = MAX(peak_bytes, segment->peak_bytes - untouched_bytes);
        untouched_bytes += g_array_index(account->corrections, int64_t, segment->correction_index);
    }
    return MAX(peak_bytes, account->segment_peak_bytes - untouched_bytes);
}

MemoryUsage memory_account_finalize(MemoryAccount *account, uint64_t ram_bytes)
{
    while (account->pending_count)
        apply_earliest(account);
    g_clear_pointer(&account->pending, g_free);
    account->capacity = 0;
    const ByteCount resident_bytes = compute_resident_peak(account);
    g_clear_pointer(&account->corrections, g_array_unref);
    g_clear_pointer(&account->segments, g_array_unref);

    MemoryUsage usage = {
        .peak_bytes = account->peak_bytes,
        .connectionless_bytes = account->connectionless_peak_bytes,
        .full_bytes = account->full_peak_bytes,
        .connection_count = account->max_connection_count,
        .ram_bytes = ram_bytes,
        .untouched_bytes = account->peak_bytes - resident_bytes,
        .fits = resident_bytes <= ram_bytes,
    };
    for (MemoryCategory category = 0; category < MEMORY_CATEGORY_COUNT; category++)
        usage.bytes[category] = account->at_peak[category];
    usage.bytes[MEMORY_APPLICATION] += account->at_peak[MEMORY_COUNTER_WORKER_BYTES];
    return usage;
}
