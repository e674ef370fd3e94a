/* Sets of processes, with their context counts in total and per node. */
#pragma once

#include "models/memory/usage.h"
#include "sim/runtime/process.h"

/* Processes that must be able to reach each other. All members share one ProcessSet. */
typedef struct ProcessSet ProcessSet;

/* Copies `processes`, which must not contain duplicates. */
ProcessSet *process_set_new(Process *const *processes, int process_count);
void process_set_free(ProcessSet *set);

/* Replaces `*reachable`, which may be nullptr, with its union with `set`. The cost is proportional
 * to the smaller set, and the union is cached for all callers with the same operands. */
void process_set_add_members(ProcessSet **reachable, ProcessSet *set);

/* Releases a reference that process_set_add_members() stored. `reachable` may be nullptr. */
void process_set_unref(ProcessSet *reachable);

/* The context count of each process, indexed by Process.id. */
typedef struct {
    GArray *counts;   /* of int; a process beyond the end has one context */
    uint64_t version; /* cached sums are recomputed only when this changes */
} ContextCounts;

static inline int context_counts_lookup(const ContextCounts *context_counts, int process_id)
{
    return (guint)process_id < context_counts->counts->len
               ? g_array_index(context_counts->counts, int, process_id)
               : 1;
}

/* Counts the contexts and nodes in `reachable` from the viewpoint of its member `process`. */
PeerCounts process_set_count_peers(ProcessSet *reachable, const Process *process,
                                   const ContextCounts *context_counts);
