/* Communicators and OpenMP teams, each stored once. */
#pragma once

#include "traces/recorder/state.h"
#include "traces/recorder/trace.h"

/* Containers in the order of their first rank, without filtered ones and without repetitions. */
typedef struct {
    uint32_t size;
    TraceId members[];
} TraceGroup;

struct TraceComm {
    uint64_t key;
    const TraceGroup *local,
        *remote; /* of processes; `remote` is nullptr in an intracommunicator */
};

typedef struct {
    const TraceState *region;
    const TraceGroup *threads; /* the first is the one that forks */
} TraceTeam;

typedef struct {
    GHashTable *groups, *comms, *teams; /* sets */
} GroupTable;

GroupTable group_table_make(void);
void group_table_clear(GroupTable *table);

/* The results live as long as `table`. */
const TraceTeam *group_table_intern_team(GroupTable *table, const TraceState *region,
                                         const TraceId *threads, int thread_count);
const TraceComm *group_table_add_comm(GroupTable *table, uint64_t key, const TraceId *processes,
                                      int local_count, int remote_count);
const TraceComm *group_table_find_comm(const GroupTable *table, uint64_t key);
