#include "traces/analysis/axis.h"

#include <stdlib.h>

static int64_t get_sort_key(const TraceContainer *container)
{
    return (int64_t)container->parent->ordinal << 32 | container->ordinal;
}

static gpointer get_group_key(const ContainerAxis *axis, const TraceContainer *container)
{
    return GSIZE_TO_POINTER((gsize)(container->parent->ordinal >> axis->process_shift) << 32 |
                            (axis->process_shift ? 0 : container->ordinal >> axis->member_shift));
}

/* Merges `group` into the matching slot, or appends a new slot. Returns the slot index. */
static int insert_group(ContainerAxis *axis, AxisGroup group)
{
    gpointer key = get_group_key(axis, group.first), slot;
    if (!g_hash_table_lookup_extended(axis->slots_by_key, key, nullptr, &slot)) {
        g_hash_table_insert(axis->slots_by_key, key, GINT_TO_POINTER(axis->group_count));
        axis->groups[axis->group_count] = group;
        return axis->group_count++;
    }
    AxisGroup *existing = &axis->groups[GPOINTER_TO_INT(slot)];
    if (get_sort_key(group.first) < get_sort_key(existing->first))
        existing->first = group.first;
    if (get_sort_key(group.last) > get_sort_key(existing->last))
        existing->last = group.last;
    return GPOINTER_TO_INT(slot);
}

/* g_direct_hash() would discard the process, which is in the upper half of `key`. */
static guint hash_group_key(gconstpointer key)
{
    return (GPOINTER_TO_SIZE(key) >> 32) * 65599 + GPOINTER_TO_SIZE(key);
}

static bool is_grouped_by_process(const ContainerAxis *axis)
{
    return axis->process_shift || axis->max_ordinal >> axis->member_shift == 0;
}

static void coarsen_groups(ContainerAxis *axis)
{
    if (is_grouped_by_process(axis))
        axis->process_shift++;
    else
        axis->member_shift++;

    g_autofree int *new_slots = g_new0(int, axis->group_count);
    g_hash_table_remove_all(axis->slots_by_key);
    const int old_group_count = axis->group_count;
    axis->group_count = 0;
    for (int slot = 0; slot < old_group_count; slot++) {
        new_slots[slot] = insert_group(axis, axis->groups[slot]);
        if (new_slots[slot] != slot)
            axis->merge_slots(axis->data, slot, new_slots[slot]);
    }
    for (guint id = 0; id < axis->slots->len; id++)
        g_array_index(axis->slots, int, id) = new_slots[g_array_index(axis->slots, int, id)];
}

void axis_add_container(ContainerAxis *axis, const TraceContainer *container)
{
    if (!axis->slots) {
        axis->slots = g_array_new(false, true, sizeof(int));
        axis->slots_by_key = g_hash_table_new(hash_group_key, nullptr);
    }
    g_array_set_size(axis->slots, MAX(axis->slots->len, container->id + 1));
    axis->max_ordinal = MAX(axis->max_ordinal, container->ordinal);
    g_array_index(axis->slots, int, container->id) =
        insert_group(axis, (AxisGroup){ container, container });
    while (axis->group_count > axis->max_group_count)
        coarsen_groups(axis);
}

static int compare_slots(const void *a, const void *b, void *data)
{
    const AxisGroup *groups = data;
    const int64_t x = get_sort_key(groups[*(const int *)a].first);
    const int64_t y = get_sort_key(groups[*(const int *)b].first);
    return (x > y) - (x < y);
}

int *axis_sort_slots(const ContainerAxis *axis)
{
    int *slots = g_new(int, axis->group_count + 1);
    for (int i = 0; i < axis->group_count; i++)
        slots[i] = i;
    qsort_r(slots, axis->group_count, sizeof *slots, compare_slots, (void *)axis->groups);
    return slots;
}

char *axis_format_label(const ContainerAxis *axis, int slot)
{
    const TraceContainer *first = axis->groups[slot].first, *last = axis->groups[slot].last;
    if (is_grouped_by_process(axis)) {
        first = first->parent;
        last = last->parent;
    }
    return first == last ? g_strdup(first->name)
                         : g_strdup_printf("%s – %s", first->name, last->name);
}

void axis_clear(ContainerAxis *axis)
{
    g_clear_pointer(&axis->slots, g_array_unref);
    g_clear_pointer(&axis->slots_by_key, g_hash_table_unref);
}
