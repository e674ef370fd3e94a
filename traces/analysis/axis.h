/* Maps threads or endpoints to the rows of a chart. Above the row limit, adjacent containers share
 * a row: first the containers of a process, then whole processes. */
#pragma once

#include "traces/writers/writer.h"

static constexpr int MAX_AXIS_GROUPS = 16384;

typedef struct {
    const TraceContainer *first, *last;
} AxisGroup;

/* The caller sets the first three fields and zeroes the rest. */
typedef struct ContainerAxis {
    int max_group_count; /* at most MAX_AXIS_GROUPS; one extra slot is used temporarily */
    /* Adds the contents of `source_slot` to the lower `target_slot`, and clears `source_slot`. */
    void (*merge_slots)(void *data, int source_slot, int target_slot);
    void *data;

    int group_count;
    AxisGroup groups[MAX_AXIS_GROUPS + 1]; /* by slot */
    GArray *slots;                         /* of int, by container id */
    GHashTable *slots_by_key;
    int member_shift, process_shift, max_ordinal;
} ContainerAxis;

/* `container` must outlive `axis`. */
void axis_add_container(ContainerAxis *axis, const TraceContainer *container);

static inline int axis_get_slot(const ContainerAxis *axis, const TraceContainer *container)
{
    return g_array_index(axis->slots, int, container->id);
}

/* Returns true if no two containers share a slot. */
static inline bool axis_is_exact(const ContainerAxis *axis)
{
    return axis->member_shift + axis->process_shift == 0;
}

/* Returns the axis->group_count slot indices in rank order. The caller frees the array. */
int *axis_sort_slots(const ContainerAxis *axis);

/* Returns the label of `slot`. The caller frees the string. */
char *axis_format_label(const ContainerAxis *axis, int slot);

void axis_clear(ContainerAxis *axis);
