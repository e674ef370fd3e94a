#include "sim/net/wireup/process_set.h"

#include <stdlib.h>

typedef struct {
    int node_index, process_id;
} ProcessSetMember;

typedef struct {
    int node_index;
    int64_t context_count;
} NodeContextSum;

/* A union is a layer of additional members on top of `base`, so that a large set is never copied.
 */
struct ProcessSet {
    int reference_count;
    unsigned serial;
    ProcessSet *base;
    GArray *members;               /* of this layer, sorted by node and process id */
    GArray *sums;                  /* of this layer, sorted by node */
    int process_count, node_count; /* of all layers */
    int64_t context_count;
    uint64_t version;   /* ContextCounts.version at the last summation, plus 1 */
    GHashTable *unions; /* cached unions with this set, by the other set's serial */
};

static int compare_nodes(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static int compare_members(const void *a, const void *b)
{
    const ProcessSetMember *x = a, *y = b;
    return x->node_index != y->node_index ? x->node_index - y->node_index
                                          : x->process_id - y->process_id;
}

static NodeContextSum *find_node_sum(const ProcessSet *layer, int node_index)
{
    return bsearch(&node_index, layer->sums->data, layer->sums->len, sizeof(NodeContextSum),
                   compare_nodes);
}

static bool has_node(const ProcessSet *set, int node_index)
{
    while (set && !find_node_sum(set, node_index))
        set = set->base;
    return set;
}

static bool has_member(const ProcessSet *set, const ProcessSetMember *member)
{
    while (set && !bsearch(member, set->members->data, set->members->len, sizeof(ProcessSetMember),
                           compare_members))
        set = set->base;
    return set;
}

static ProcessSet *process_set_ref(ProcessSet *set)
{
    if (set)
        set->reference_count++;
    return set;
}

/* Takes ownership of `members`. */
static ProcessSet *layer_new(ProcessSet *base, GArray *members)
{
    static unsigned last_serial;
    g_array_sort(members, compare_members);
    ProcessSet *layer = g_new(ProcessSet, 1);
    *layer = (ProcessSet){
        .reference_count = 1,
        .serial = ++last_serial,
        .base = process_set_ref(base),
        .members = members,
        .sums = g_array_new(false, false, sizeof(NodeContextSum)),
        .process_count = members->len + (base ? base->process_count : 0),
        .node_count = base ? base->node_count : 0,
    };
    const ProcessSetMember *member = (ProcessSetMember *)members->data;
    for (guint i = 0; i < members->len; i++) {
        if (i > 0 && member[i].node_index == member[i - 1].node_index)
            continue;
        g_array_append_vals(layer->sums, &(NodeContextSum){ .node_index = member[i].node_index },
                            1);
        layer->node_count += !has_node(base, member[i].node_index);
    }
    return layer;
}

ProcessSet *process_set_new(Process *const *processes, int process_count)
{
    GArray *members = g_array_sized_new(false, false, sizeof(ProcessSetMember), process_count);
    for (int i = 0; i < process_count; i++) {
        const ProcessSetMember member = { processes[i]->slot.node->index, processes[i]->id };
        g_array_append_val(members, member);
    }
    return layer_new(nullptr, members);
}

void process_set_unref(ProcessSet *reachable)
{
    while (reachable && --reachable->reference_count == 0) {
        ProcessSet *base = reachable->base;
        g_array_unref(reachable->members);
        g_array_unref(reachable->sums);
        g_free(reachable);
        reachable = base;
    }
}

void process_set_free(ProcessSet *set)
{
    if (set && set->unions)
        g_clear_pointer(&set->unions, g_hash_table_unref);
    process_set_unref(set);
}

static ProcessSet *create_union(ProcessSet *larger, const ProcessSet *smaller)
{
    GArray *new_members = g_array_new(false, false, sizeof(ProcessSetMember));
    for (; smaller; smaller = smaller->base)
        for (guint i = 0; i < smaller->members->len; i++)
            if (!has_member(larger, &g_array_index(smaller->members, ProcessSetMember, i)))
                g_array_append_val(new_members,
                                   g_array_index(smaller->members, ProcessSetMember, i));
    if (new_members->len == 0) {
        g_array_unref(new_members);
        return process_set_ref(larger);
    }

    /* Merging layers that are no larger than the new layer keeps the layer count logarithmic. */
    for (; larger->base && larger->members->len <= new_members->len; larger = larger->base)
        g_array_append_vals(new_members, larger->members->data, larger->members->len);
    return layer_new(larger, new_members);
}

void process_set_add_members(ProcessSet **reachable, ProcessSet *set)
{
    ProcessSet *old = *reachable;
    if (!old || old == set) {
        *reachable = old ? old : process_set_ref(set);
        return;
    }
    if (!set->unions)
        set->unions =
            g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)process_set_unref);
    ProcessSet *set_union = g_hash_table_lookup(set->unions, GUINT_TO_POINTER(old->serial));
    if (!set_union) {
        set_union = old->process_count >= set->process_count ? create_union(old, set)
                                                             : create_union(set, old);
        g_hash_table_insert(set->unions, GUINT_TO_POINTER(old->serial), set_union);
    }
    *reachable = process_set_ref(set_union);
    process_set_unref(old);
}

static void sum_layer_contexts(ProcessSet *layer, const ContextCounts *context_counts)
{
    const ProcessSetMember *member = (ProcessSetMember *)layer->members->data,
                           *end = member + layer->members->len;
    layer->context_count = 0;
    layer->version = context_counts->version + 1;
    for (guint i = 0; i < layer->sums->len; i++) {
        NodeContextSum *sum = &g_array_index(layer->sums, NodeContextSum, i);
        for (sum->context_count = 0; member < end && member->node_index == sum->node_index;
             member++)
            sum->context_count += context_counts_lookup(context_counts, member->process_id);
        layer->context_count += sum->context_count;
    }
}

PeerCounts process_set_count_peers(ProcessSet *reachable, const Process *process,
                                   const ContextCounts *context_counts)
{
    PeerCounts peer_counts = { .process_context_count =
                                   context_counts_lookup(context_counts, process->id),
                               .node_count = reachable->node_count };
    for (ProcessSet *layer = reachable; layer; layer = layer->base) {
        if (layer->version != context_counts->version + 1)
            sum_layer_contexts(layer, context_counts);
        const NodeContextSum *sum = find_node_sum(layer, process->slot.node->index);
        peer_counts.node_context_count += sum ? sum->context_count : 0;
        peer_counts.total_context_count += layer->context_count;
    }
    return peer_counts;
}
