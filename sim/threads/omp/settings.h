/* OpenMP's internal control variables, and their initial values from the OMP_* environment. */
#pragma once

#include "sim/threads/mutex.h"

/* The values are those of omp_sched_t. */
typedef enum { OMP_STATIC = 1, OMP_DYNAMIC, OMP_GUIDED, OMP_AUTO } OmpScheduleKind;

static constexpr unsigned OMP_MONOTONIC = 0x80000000U;

typedef struct {
    unsigned kind;       /* an OmpScheduleKind, optionally ORed with OMP_MONOTONIC */
    uint64_t chunk_size; /* 0 if unspecified */
} OmpSchedule;

/* The values are those of omp_proc_bind_t. */
typedef enum {
    OMP_BIND_FALSE,
    OMP_BIND_TRUE,
    OMP_BIND_PRIMARY,
    OMP_BIND_CLOSE,
    OMP_BIND_SPREAD
} OmpBinding;

/* The values of omp_initial_device, omp_invalid_device and omp_default_device. */
enum { OMP_INITIAL_DEVICE = -1, OMP_INVALID_DEVICE = -4, OMP_DEFAULT_DEVICE = -5 };

static constexpr int OMP_SUPPORTED_ACTIVE_LEVELS = 255;

/* The control variables of which each task has a copy. */
typedef struct {
    int thread_count, thread_limit, max_active_levels, device;
    bool dynamic;
    OmpSchedule schedule;
} OmpControls;

typedef struct ProcessOmp {
    OmpControls initial_controls;
    GArray *thread_counts_by_level; /* of int */
    GArray *binding_by_level;       /* of omp_proc_bind_t, stored as int */
    size_t stack_bytes;             /* 0 for the default */
    bool cancellation;
    bool requires_offload; /* OMP_TARGET_OFFLOAD is mandatory */
    int max_task_priority;
    int team_count, teams_thread_limit; /* defaults of a teams construct; 0 if unset */
    GHashTable *pending_events; /* the unfulfilled events of detached tasks; may be nullptr */
    bool display_affinity;
    char *affinity_format;
    /* Each is created on first use. */
    GPtrArray *places;
    uintptr_t initial_allocator;
    GHashTable *fortran_blocks; /* the blocks of Fortran's allocators construct */
    Mutex critical_mutex, atomic_mutex;
} ProcessOmp;

/* Returns the settings of `process`, read from its environment on first use. An invalid value
 * aborts the run. */
ProcessOmp *process_get_omp_settings(Process *process);

/* Returns the binding policy of regions that start at nesting `level`. */
OmpBinding process_get_omp_binding(Process *process, int level);

/* Prints the settings of `process`, which must have been read, to its standard error, in the
 * standard's format. `verbose` adds the settings that are specific to libgomp. */
void settings_print(Process *process, bool verbose);

/* Splits the variable `name` at `separators` into trimmed, lower-case items. The vector is empty if
 * the variable is unset or blank. The caller frees it. */
char **settings_read_items(Process *process, const char *name, const char *separators);

/* Returns the index of `text` in the null-terminated `keywords`, or -1. */
int settings_find_keyword(const char *text, const char *const *keywords);

/* Aborts the run because the variable `name` is not `expected`. */
[[noreturn]] void settings_reject_variable(Process *process, const char *name,
                                           const char *expected);
