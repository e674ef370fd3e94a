/* Task reductions. The runtime provides each thread's private copies; the compiled code initializes
 * and combines them. */
#pragma once

#include "sim/threads/omp/team.h"

/* GCC's description of the task reductions of one construct. */
typedef struct TaskReductions {
    size_t item_count;
    size_t thread_bytes; /* of one thread's private copies */
    union {
        size_t alignment; /* as GCC passes it */
        char *copies;     /* once registered */
    };
    uintptr_t allocator, next; /* GCC always passes -1 and 0 */
    /* GCC reserves these two words for the runtime. */
    struct TaskReductions *outer;
    char *copies_end;
    struct {
        void *address;
        size_t offset;
        uintptr_t reserved;
    } items[];
} TaskReductions;

/* Returns zeroed private copies for `team_size` threads, which the caller frees with heap_free().
 */
char *reduction_allocate_copies(const TaskReductions *reductions, int team_size);

/* Stores `copies` in `reductions`, and makes `reductions` visible to the current task of `member`
 * and to the tasks that it creates. */
void reduction_register(OmpMember *member, TaskReductions *reductions, char *copies);

/* Replaces each of the `item_count` `addresses`, which are list items or any thread's copies of
 * them, by the copy of `member`. Stores the original addresses of the first `original_count` items
 * after them. */
void reduction_remap_addresses(const OmpMember *member, size_t item_count, size_t original_count,
                               void **addresses);
