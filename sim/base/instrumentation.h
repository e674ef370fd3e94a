/* The interface between the runtime and code that the compiler plugin has instrumented. Programs
 * embed it, so a change requires new symbol names. This header is valid C and C++. */
#pragma once

#include <stdint.h>

/* The variable __epsim_work. Instrumented code subtracts the work of each basic block from
 * `budget`, and calls __epsim_sample() from a loop or a function entry once it is negative. */
typedef struct {
    int64_t budget;
    /* The key of the latest __epsim_mark_call(uint64_t key, int64_t window_index), which follows a
     * call that left `budget` unchanged. Its `window_index` is the value from before that call. */
    uint64_t uninstrumented_call;
    uint64_t performed_io; /* set to 1 around a call of one of the C library's I/O functions */
    int64_t window_index;  /* incremented whenever the runtime replaces `budget` */
} WorkCounter;

/* A group of memory references of a basic block whose addresses differ by a small constant. */
typedef struct {
    int32_t stride_bytes;  /* per loop iteration; 0 if it is not a compile-time constant */
    uint16_t access_bytes; /* upper bound on the new cache-line bytes per execution */
    uint16_t is_store;
} StreamInfo;

constexpr int MAX_BLOCK_STREAMS = 48;

/* Describes a basic block to __epsim_sample(const BlockInfo *, int64_t budget, ...), whose further
 * arguments are the current address of each stream. StreamInfo[stream_count] follows it. */
typedef struct {
    uint64_t site_key; /* identifies the innermost loop, or else the function */
    uint32_t work;
    uint32_t stream_count;
} BlockInfo;

/* memcpy, memmove and memset of at least this size are reported to
 * __epsim_count_copy(void *destination, const void *source, size_t size_bytes), with a null source
 * for memset. Shorter ones count one unit of work per COPY_BYTES_PER_WORK. */
constexpr uint64_t MIN_REPORTED_COPY_BYTES = 4096;
constexpr uint64_t COPY_BYTES_PER_WORK = 8;
