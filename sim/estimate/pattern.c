#include "sim/estimate/pattern.h"

#include <math.h>
#include <string.h>

#include "sim/mpi/coll/collectives.h"

/* Planners allocate scratch space, so larger data is planned at a reduced scale. */
static constexpr double MAX_PLANNED_BYTES = 1 << 30;

/* The blocks of a split vector differ by one item. */
static constexpr size_t MAX_ITEM_BYTES = sizeof(double);

/* The permutation of the nodes under which a node's steps become those of another. */
typedef enum { SYMMETRY_NONE, SYMMETRY_SHIFT, SYMMETRY_XOR } NodeSymmetry;

typedef struct {
    CollectiveCall call;
    const CollAlgorithm *algorithm;
    CollArgs args;
    size_t size_factor; /* from planned to actual bytes */
    PatternLimits limits;
} Recorder;

bool collective_call_has_vector(CollectiveCall call)
{
    const Collective *collective = call.collective;
    return collective == &coll_allreduce || collective == &coll_reduce ||
           collective == &coll_bcast || collective == &coll_scan || collective == &coll_exscan;
}

static CollHierarchy *create_hierarchy(CollectiveCall call)
{
    const int rank_count = collective_call_count_ranks(call);
    g_autofree RankLocation *locations = g_new(RankLocation, rank_count);
    for (int rank = 0; rank < rank_count; rank++)
        locations[rank] = (RankLocation){ rank, rank / call.ppn,
                                          rank - rank % call.ppn % MAX(call.ranks_per_process, 1) };
    return coll_hierarchy_new(locations, rank_count);
}

/* Caches the hierarchy with the most ranks, whose construction can take longer than an estimate,
 * and the latest other one. The result is valid until the next call. */
static const CollHierarchy *get_hierarchy(CollectiveCall call)
{
    static struct {
        CollectiveCall call;
        CollHierarchy *hierarchy;
    } cache[2];
    const int rank_count = collective_call_count_ranks(call);
    const int index = rank_count >= collective_call_count_ranks(cache[1].call);
    const CollectiveCall cached = cache[index].call;
    if (collective_call_count_ranks(cached) != rank_count || cached.ppn != call.ppn ||
        cached.ranks_per_process != call.ranks_per_process) {
        g_free(cache[index].hierarchy);
        cache[index].call = call;
        cache[index].hierarchy = create_hierarchy(call);
    }
    return rank_count > 2 && cache[index].hierarchy->level_count > 1 ? cache[index].hierarchy
                                                                     : nullptr;
}

static Datatype *get_item_type(CollectiveCall call)
{
    Datatype *type = datatype_get_predefined(call.reduces_doubles ? MPI_DOUBLE : MPI_FLOAT);
    return call.size_bytes >= (size_t)type->size_bytes ? type : datatype_get_predefined(MPI_BYTE);
}

/* The buffers are never accessed, and only need different addresses. */
static CollArgs create_args(const CollPolicy *policy, CollectiveCall call)
{
    static char send_base, recv_base;
    const Collective *collective = call.collective;
    const bool is_reduction =
        strstr(collective->name, "reduce") || strstr(collective->name, "scan");
    const bool is_rooted = collective == &coll_reduce || collective == &coll_bcast ||
                           g_str_has_prefix(collective->name, "gather") ||
                           g_str_has_prefix(collective->name, "scatter");
    Datatype *type = is_reduction ? get_item_type(call) : datatype_get_predefined(MPI_BYTE);
    const MPI_Count count = (MPI_Count)call.size_bytes / type->size_bytes;
    return (
        CollArgs){ .team.size = collective_call_count_ranks(call),
                   .node_count = call.node_count,
                   .root = is_rooted ? 0 : MPI_UNDEFINED,
                   .send.data = { address_add_offset(&send_base, (MPI_Aint)1 << 56), count, type },
                   .recv.data = { &recv_base, count, type },
                   .op = is_reduction ? op_find_predefined(MPI_SUM) : nullptr,
                   .sends_empty_messages = collective == &coll_barrier,
                   .hierarchy = get_hierarchy(call),
                   .rules = policy->library_rules };
}

PatternChoice pattern_choose(const CollPolicy *policy, CollectiveCall call,
                             const CollAlgorithm *forced)
{
    const CollArgs args = create_args(policy, call);
    const CollAlgorithm *algorithm =
        coll_policy_select_algorithm(policy, call.collective, &args, forced);
    const RuleQuantities quantities = coll_rules_compute_quantities(call.collective, &args);
    return (PatternChoice){ algorithm, coll_policy_compute_factors(policy, call.collective,
                                                                   algorithm, &quantities) };
}

static bool is_transfer(ScheduleStepKind kind)
{
    return kind == STEP_SEND || kind == STEP_RECV;
}

static PatternStep convert_step(const Recorder *recorder, const ScheduleStep *step, int rank)
{
    const int peer = is_transfer(step->kind) ? step->peer : rank, ppn = recorder->call.ppn;
    const Buffer data = is_transfer(step->kind) ? step->data : step->source;
    return (PatternStep){ .kind = step->kind,
                          .ends_round = step->ends_round,
                          .crosses_network = peer / ppn != rank / ppn,
                          .rank = rank,
                          .peer = peer,
                          .match_index = -1,
                          .size_bytes = recorder->size_factor * buffer_get_packed_bytes(data) };
}

/* Appends the steps of `rank` to `steps`. Returns false if that exceeds the limits. */
static bool record_rank(const Recorder *recorder, GArray *steps, int rank)
{
    CollArgs args = recorder->args;
    args.team.rank = rank;
    CollSchedule schedule;
    schedule_init(&schedule);
    recorder->algorithm->plan(&schedule, &args);
    schedule_rewind(&schedule);
    int send_count = 0;
    bool is_within_limits = true;
    ScheduleStep *round;
    for (int count; is_within_limits && (count = schedule_get_next_round(&schedule, &round));) {
        g_array_set_size(steps, steps->len + count);
        for (int i = 0; i < count; i++) {
            g_array_index(steps, PatternStep, steps->len - count + i) =
                convert_step(recorder, &round[i], rank);
            send_count += round[i].kind == STEP_SEND;
        }
        is_within_limits =
            send_count <= recorder->limits.send_count && steps->len <= recorder->limits.step_count;
    }
    schedule_clear(&schedule);
    return is_within_limits;
}

/* Returns the image of `rank` under the permutation that maps node 0 to `node`. */
static int permute_rank(CollectiveCall call, NodeSymmetry symmetry, int rank, int node)
{
    const int rank_node = rank / call.ppn;
    const int image =
        symmetry == SYMMETRY_XOR ? rank_node ^ node : wrap_index(rank_node + node, call.node_count);
    return image * call.ppn + rank % call.ppn;
}

static const PatternStep *find_transfer(const GArray *steps, unsigned *index)
{
    while (*index < steps->len && !is_transfer(g_array_index(steps, PatternStep, *index).kind))
        ++*index;
    return *index < steps->len ? &g_array_index(steps, PatternStep, (*index)++) : nullptr;
}

/* Returns true if the image of `rank` on `node` has the transfers of `rank`, permuted. */
static bool is_invariant(const Recorder *recorder, NodeSymmetry symmetry, int rank, int node)
{
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(PatternStep));
    g_autoptr(GArray) image_steps = g_array_new(false, false, sizeof(PatternStep));
    if (!record_rank(recorder, steps, rank) ||
        !record_rank(recorder, image_steps, permute_rank(recorder->call, symmetry, rank, node)))
        return false;
    for (unsigned index = 0, image_index = 0;;) {
        const PatternStep *a = find_transfer(steps, &index),
                          *b = find_transfer(image_steps, &image_index);
        if (!a || !b)
            return a == b;
        if (a->kind != b->kind ||
            permute_rank(recorder->call, symmetry, a->peer, node) != b->peer ||
            MAX(a->size_bytes, b->size_bytes) > MIN(a->size_bytes, b->size_bytes) + MAX_ITEM_BYTES)
            return false;
    }
}

/* Tests the first and the last rank of three nodes. match_transfers() detects other asymmetries. */
static bool has_symmetry(const Recorder *recorder, NodeSymmetry symmetry)
{
    const int node_count = recorder->call.node_count;
    const int nodes[] = { 1, node_count / 2, node_count - 1 };
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
        if (!is_invariant(recorder, symmetry, 0, nodes[i]) ||
            !is_invariant(recorder, symmetry, recorder->call.ppn - 1, nodes[i]))
            return false;
    return true;
}

static NodeSymmetry find_symmetry(const Recorder *recorder)
{
    const int node_count = recorder->call.node_count;
    if (node_count == 1 || recorder->call.missing_rank_count > 0 ||
        recorder->args.root != MPI_UNDEFINED)
        return SYMMETRY_NONE;
    if (has_symmetry(recorder, SYMMETRY_SHIFT))
        return SYMMETRY_SHIFT;
    return round_down_to_power_of_two(node_count) == node_count &&
                   has_symmetry(recorder, SYMMETRY_XOR)
               ? SYMMETRY_XOR
               : SYMMETRY_NONE;
}

/* Identifies the messages from one rank to another. A message to an unrecorded rank stands for the
 * one that the corresponding recorded rank receives. */
static void *get_channel_key(CollectiveCall call, NodeSymmetry symmetry, int source,
                             int destination)
{
    if (symmetry != SYMMETRY_NONE) {
        const int node = destination / call.ppn;
        source = permute_rank(call, symmetry, source, symmetry == SYMMETRY_XOR ? node : -node);
        destination %= call.ppn;
    }
    return GSIZE_TO_POINTER((size_t)destination * collective_call_count_ranks(call) + source);
}

/* Pairs the sends and receives of each channel in order, and returns false if any remain. Until it
 * is matched, a receive's `match_index` is 1 + the index of the channel's next receive. */
static bool match_transfers(RecordedPattern *pattern, NodeSymmetry symmetry)
{
    PatternStep *steps = (PatternStep *)pattern->steps->data;
    g_autoptr(GHashTable) next_receives = g_hash_table_new(nullptr, nullptr);
    int unmatched_count = 0;
    for (int i = (int)pattern->steps->len; i-- > 0;)
        if (steps[i].kind == STEP_RECV) {
            void *key = get_channel_key(pattern->call, symmetry, steps[i].peer, steps[i].rank);
            steps[i].match_index = GPOINTER_TO_INT(g_hash_table_lookup(next_receives, key));
            g_hash_table_insert(next_receives, key, GINT_TO_POINTER(i + 1));
            unmatched_count++;
        }
    for (int i = 0; i < (int)pattern->steps->len; i++) {
        if (steps[i].kind != STEP_SEND)
            continue;
        void *key = get_channel_key(pattern->call, symmetry, steps[i].rank, steps[i].peer);
        steps[i].match_index = GPOINTER_TO_INT(g_hash_table_lookup(next_receives, key)) - 1;
        if (steps[i].match_index < 0)
            return false;
        PatternStep *receive = &steps[steps[i].match_index];
        g_hash_table_insert(next_receives, key, GINT_TO_POINTER(receive->match_index));
        receive->match_index = i;
        unmatched_count--;
    }
    return unmatched_count == 0;
}

static int count_senders(const RecordedPattern *pattern)
{
    int sender_count = 0;
    for (int rank = 0; rank < MIN(pattern->call.ppn, pattern->recorded_rank_count); rank++) {
        bool is_sender = false;
        for (int i = pattern->first_steps[rank]; i < pattern->first_steps[rank + 1]; i++) {
            const PatternStep *step = &g_array_index(pattern->steps, PatternStep, i);
            is_sender |= step->kind == STEP_SEND && step->crosses_network;
        }
        sender_count += is_sender;
    }
    return sender_count;
}

static RecordedPattern *record_pattern(const Recorder *recorder, NodeSymmetry symmetry)
{
    const int rank_count =
        symmetry == SYMMETRY_NONE ? recorder->args.team.size : recorder->call.ppn;
    if ((size_t)rank_count > recorder->limits.step_count)
        return nullptr;
    g_autoptr(RecordedPattern) pattern = g_new(RecordedPattern, 1);
    *pattern = (RecordedPattern){ .call = recorder->call,
                                  .recorded_rank_count = rank_count,
                                  .steps = g_array_new(false, false, sizeof(PatternStep)),
                                  .first_steps = g_new0(int, rank_count + 1) };
    for (int rank = 0; rank < rank_count; rank++) {
        if (!record_rank(recorder, pattern->steps, rank))
            return nullptr;
        pattern->first_steps[rank + 1] = (int)pattern->steps->len;
    }
    if (!match_transfers(pattern, symmetry))
        return symmetry == SYMMETRY_NONE ? nullptr : record_pattern(recorder, SYMMETRY_NONE);
    pattern->active_count = pattern->sender_count = count_senders(pattern);
    return g_steal_pointer(&pattern);
}

void pattern_apply_policy(RecordedPattern *pattern, const CollPolicy *policy, CollectiveCall call,
                          const CollAlgorithm *algorithm)
{
    pattern->block_s =
        coll_policy_compute_block_time(policy, call.collective, algorithm,
                                       collective_call_count_ranks(call), (double)call.size_bytes);
    pattern->growth =
        coll_policy_compute_growth(policy, call.collective, algorithm, call.node_count);
}

RecordedPattern *pattern_new(const CollPolicy *policy, CollectiveCall call,
                             const CollAlgorithm *algorithm, PatternLimits limits)
{
    const int rank_count = collective_call_count_ranks(call);
    const double total_bytes =
        (double)call.size_bytes * (collective_call_has_vector(call) ? 1 : rank_count);
    const size_t size_factor = (size_t)exp2(ceil(log2(fmax(total_bytes / MAX_PLANNED_BYTES, 1))));
    CollectiveCall planned_call = call;
    planned_call.size_bytes /= size_factor;
    const Recorder recorder = { call, algorithm, create_args(policy, planned_call), size_factor,
                                limits };
    RecordedPattern *pattern = record_pattern(&recorder, find_symmetry(&recorder));
    if (pattern)
        pattern_apply_policy(pattern, policy, call, algorithm);
    return pattern;
}

void pattern_free(RecordedPattern *pattern)
{
    g_array_unref(pattern->steps);
    g_free(pattern->first_steps);
    g_free(pattern);
}
