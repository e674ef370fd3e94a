/* Each thread's stream of events, which a recorder writes and a replayer reads, and the state that
 * both keep in the same way: the names of handles and the order of accesses to shared state.
 *
 * An event is its EventKind and a list of variable-length integers. */
#pragma once

#include "sim/replay/recording_file.h"
#include "sim/runtime/thread.h"

typedef enum {
    EVENT_END, /* not stored: the stream is exhausted */
    /* What the program does next. Each is followed by an EVENT_INTERVAL if it enters the runtime.
     */
    EVENT_CALL,       /* an index into recorded_functions, and the inputs */
    EVENT_LOCAL_CALL, /* an index into local_calls */
    EVENT_LARGE_HEAP, /* a HeapEvent */
    /* What follows from that. */
    EVENT_INTERVAL,  /* the computation that an outermost thread_enter() charges */
    EVENT_RESULT,    /* the outputs of the innermost EVENT_CALL */
    EVENT_STORAGE,   /* a StorageAccess */
    EVENT_UNTOUCHED, /* a block, and its pages that were never resident */
    /* State that precedes any of those. */
    EVENT_SMALL_HEAP, /* PendingHeapUsage */
    EVENT_ORDER,      /* whether it must be reproduced, and ThreadLog.order_hash */
} EventKind;

/* The creator's thread index above a serial number and a NameKind. Unlike a handle or an address,
 * it does not depend on how the threads of a process interleave. */
typedef uint64_t ObjectName;
typedef enum { NAME_OBJECT, NAME_REQUEST, NAME_POINTER, NAME_BLOCK, NAME_KIND_COUNT } NameKind;

typedef struct {
    GPtrArray *threads;  /* by index */
    GHashTable *names;   /* by handle table slot, or by address */
    GHashTable *objects; /* by ObjectName */
    GHashTable *last_uses, *call_sites;
    GHashTable *sync_objects; /* a recorder's indices by address; a replayer's objects by index */
    uint64_t shared_access_count;
    bool has_wildcards;
} ProcessLog;

typedef struct ThreadLog {
    Thread *thread;
    struct ThreadLog *older;
    ProcessLog *process;
    GByteArray *events;
    guint read_offset;
    uint64_t digest; /* of the values that event_log_put() has written */
    uint64_t name_counts[NAME_KIND_COUNT];
    uint64_t order_hash; /* of the locks and shared accesses since the last EVENT_ORDER */
    uint64_t stack_page_count;
    void *state; /* of the recorder or the replayer */
} ThreadLog;

DECLARE_ATTACHMENT(Thread, ThreadLog, thread_find_log, thread_attach_log)

/* The head of the list of all logs. */
extern ThreadLog *event_log_newest;

/* The file of a replayer, or nullptr in a recorder. */
extern RecordingReader *event_log_reader;

/* Why the run cannot be replayed, as a clause about the program; nullptr while it can. */
extern char *event_log_rejection;

/* In a recorder, stores the first reason in event_log_rejection. In a replayer, reports that the
 * program would not have followed the recording, and exits. */
[[gnu::format(printf, 1, 2)]]
void event_log_reject(const char *format, ...);

ThreadLog *event_log_create(Thread *thread, size_t state_bytes);

static inline StreamId event_log_get_stream(const ThreadLog *log)
{
    return (StreamId){ log->thread->process->rank, log->thread->index };
}

static inline uint64_t event_log_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ hash >> 29;
}

/* Writes a value that is equal in all runs in which the program does the same. */
void event_log_put(ThreadLog *log, uint64_t value);
/* Writes a value that may depend on timing or on the host. */
void event_log_put_unstable(ThreadLog *log, uint64_t value);
uint64_t event_log_get(ThreadLog *log);
/* Reads a value, and exits with an error unless it is less than `limit`. */
uint64_t event_log_get_below(ThreadLog *log, uint64_t limit);

/* These map integers of a small magnitude to small unsigned integers, and back. */
static inline uint64_t zigzag_encode(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t zigzag_decode(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}

/* Returns the kind of the next event without consuming it. */
EventKind event_log_peek(ThreadLog *log);
/* Consumes the kind of the next event and returns true if that is `kind`. */
bool event_log_accept(ThreadLog *log, EventKind kind);

/* Gives the next name of `kind` to `object`, a handle or an address. */
void event_log_name_object(ThreadLog *log, NameKind kind, uintptr_t object);
/* These write and read the name of `object`. A predefined handle needs no name. */
void event_log_put_object(ThreadLog *log, NameKind kind, uintptr_t object);
uintptr_t event_log_get_object(ThreadLog *log, NameKind kind);

/* Counts a use of the resource `key` by the thread of `log`. Returns 0 unless another thread used
 * it last, and otherwise the number of earlier uses. */
uint64_t event_log_count_use(ThreadLog *log, uint64_t key);

/* Adds an interval with volatile or atomic accesses to log->order_hash. */
void event_log_order_shared_access(ThreadLog *log);
