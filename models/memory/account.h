/* Tracks one node's memory usage over time, and its peak. Changes may be recorded out of time
 * order. At equal times, all allocations are applied before all releases. */
#pragma once

#include <glib.h>

#include "models/memory/usage.h"

/* Counters that an account keeps in addition to one per MemoryCategory. */
typedef enum {
    MEMORY_COUNTER_WORKER_BYTES =
        MEMORY_CATEGORY_COUNT,            /* application memory of non-main threads */
    MEMORY_COUNTER_TABLE_BYTES,           /* address table under connectionless wiring */
    MEMORY_COUNTER_FULL_CONNECTION_BYTES, /* connections under full wiring */
    MEMORY_COUNTER_CONNECTIONS,
    MEMORY_COUNTER_PROCESSES,
    MEMORY_COUNTER_WORKERS,
    MEMORY_COUNTER_COUNT,
    MEMORY_CORRECTION = MEMORY_COUNTER_COUNT, /* `delta` is the index of a correction */
} MemoryCounter;

typedef __int128 ByteCount;

/* A zeroed account is empty. */
typedef struct {
    struct PendingMemoryChange *pending; /* a binary heap, earliest first */
    size_t pending_count, capacity;
    uint32_t next_sequence_number;
    ByteCount total_bytes, peak_bytes;
    ByteCount connectionless_bytes, connectionless_peak_bytes, full_peak_bytes;
    ByteCount current[MEMORY_COUNTER_COUNT], at_peak[MEMORY_COUNTER_COUNT];
    ByteCount max_connection_count;
    GArray *corrections;          /* of int64_t bytes, by index */
    GArray *segments;             /* the periods that end at a correction, in time order */
    ByteCount segment_peak_bytes; /* the peak since the last correction */
} MemoryAccount;

typedef struct {
    Picoseconds time_ps;
    ByteCount delta;
    unsigned counter; /* a MemoryCategory or a MemoryCounter */
    bool is_release;  /* sorts with the releases at `time_ps`, regardless of sign */
} MemoryChange;

static inline bool memory_counter_is_in_total(unsigned counter)
{
    return counter <= MEMORY_COUNTER_WORKER_BYTES;
}

/* Records `change`. Neither `change` nor any change recorded later may have a time before `now_ps`.
 */
void memory_account_record_change(MemoryAccount *account, Picoseconds now_ps,
                                  const MemoryChange *change);

/* A correction is a change in the bytes that are allocated but never resident. Its time is known
 * before its amount. Returns the index of a new correction of 0 bytes, which the caller must record
 * as a MEMORY_CORRECTION change. */
int64_t memory_account_create_correction(MemoryAccount *account);

/* May be called at any time before memory_account_finalize(). */
void memory_account_set_correction(MemoryAccount *account, int64_t index, int64_t delta_bytes);

/* Applies all pending changes and returns the peak usage of a node with `ram_bytes` of RAM. No
 * change may be recorded afterwards. */
MemoryUsage memory_account_finalize(MemoryAccount *account, uint64_t ram_bytes);
