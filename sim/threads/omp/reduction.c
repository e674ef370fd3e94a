#include "sim/threads/omp/reduction.h"

#include <string.h>

#include "sim/runtime/memory/heap.h"

char *reduction_allocate_copies(const TaskReductions *reductions, int team_size)
{
    const size_t bytes = reductions->thread_bytes * team_size;
    char *copies = heap_allocate_aligned(reductions->alignment, bytes);
    if (!copies)
        omp_reject_call("a task reduction", "cannot allocate %zu bytes of private copies", bytes);
    return memset(copies, 0, bytes);
}

void reduction_register(OmpMember *member, TaskReductions *reductions, char *copies)
{
    reductions->copies = copies;
    reductions->copies_end = copies + reductions->thread_bytes * member->team->size;
    reductions->outer = member->scope->reductions;
    member->scope->reductions = reductions;
}

/* Returns the index of the item whose original or copy is at `address`, or -1. */
static ptrdiff_t find_item(const TaskReductions *reductions, const char *address)
{
    const bool is_copy = address >= reductions->copies && address < reductions->copies_end;
    const size_t offset = is_copy ? (address - reductions->copies) % reductions->thread_bytes : 0;
    for (size_t i = 0; i < reductions->item_count; i++)
        if (is_copy ? reductions->items[i].offset == offset
                    : reductions->items[i].address == address)
            return (ptrdiff_t)i;
    return -1;
}

void reduction_remap_addresses(const OmpMember *member, size_t item_count, size_t original_count,
                               void **addresses)
{
    for (size_t i = 0; i < item_count; i++) {
        const TaskReductions *reductions = member->scope->reductions;
        ptrdiff_t index = -1;
        while (reductions && (index = find_item(reductions, addresses[i])) < 0)
            reductions = reductions->outer;
        if (!reductions)
            omp_reject_call("GOMP_task_reduction_remap",
                            "an in_reduction item is in no enclosing task reduction");
        addresses[i] = reductions->copies + member->thread_num * reductions->thread_bytes +
                       reductions->items[index].offset;
        if (i < original_count)
            addresses[item_count + i] = reductions->items[index].address;
    }
}
