/* Every algorithm, for 1 to 33 ranks and every root, run against the collective's definition.
 * No send completes before its receive is posted, so a plan that relies on buffering deadlocks. */
#include <string.h>

#include "sim/mpi/coll/collectives.h"
#include "sim/mpi/coll/hierarchy.h"
#include "unit.h"

static constexpr int MAX_GROUP_SIZE = 33;
static constexpr int MAX_RANK_COUNT = 2 * MAX_GROUP_SIZE;
static constexpr int MAX_BLOCK_LENGTH = 3;
static constexpr int BUFFER_WORD_COUNT = 208;

static constexpr uint64_t SENTINEL_WORD = UINT64_C(0xdeadbeefdeadbeef);

typedef enum {
    BARRIER,
    BCAST,
    REDUCE,
    ALLREDUCE,
    SCAN,
    EXSCAN,
    GATHER,
    ALLGATHER,
    SCATTER,
    ALLTOALL,
    REDUCE_SCATTER
} CollectivePattern;

typedef struct {
    const Collective *collective;
    CollectivePattern pattern;
    bool has_variable_counts;
} CollectiveTestCase;

typedef struct {
    CollArgs args;
    CollSchedule plan;
    ScheduleStep *round;
    int round_length;
    bool pending[MAX_RANK_COUNT * 2]; /* which steps of the round are waiting for their peer */
    bool finished;
    uint64_t dependency_masks[2];
    IrregularLayout varying[2];
    int counts[2][MAX_GROUP_SIZE], displacements[2][MAX_GROUP_SIZE];
    uint64_t send[BUFFER_WORD_COUNT], recv[BUFFER_WORD_COUNT], expected[BUFFER_WORD_COUNT];
} TestRank;

/* On an intercommunicator, the ids of the second group follow those of the first group. */
static struct {
    const CollectiveTestCase *test_case;
    int sizes[2], root, count, stride;
    bool in_place;
    const Op *op;
    Datatype *type;
    TestRank ranks[MAX_RANK_COUNT];
} trial;

static GRand *generator;

static int draw_random_int(int limit)
{
    return g_rand_int_range(generator, 0, limit);
}

/* For the non-commutative operation, a word is an affine map x -> ax + b, and words are combined by
 * composition. */
static uint64_t combine_words(uint64_t left, uint64_t passed)
{
    if (trial.op->commutative)
        return left + passed;
    const uint32_t a = left >> 32, b = (uint32_t)left, c = passed >> 32, d = (uint32_t)passed;
    return (uint64_t)(a * c) << 32 | (a * d + b);
}

static void compose_affine_maps(void *in, void *inout, int *count,
                                [[maybe_unused]] MPI_Datatype *type)
{
    for (int i = 0; i < *count * trial.stride; i += trial.stride)
        ((uint64_t *)inout)[i] = combine_words(((uint64_t *)in)[i], ((uint64_t *)inout)[i]);
}

static int get_rank_count(void)
{
    return trial.sizes[0] + trial.sizes[1];
}

static int get_group_index(int id)
{
    return id >= trial.sizes[0];
}

static int get_rank_id(int group, int rank)
{
    return group * trial.sizes[0] + rank;
}

static int get_peer_id(int id, const ScheduleStep *step)
{
    return get_rank_id(get_group_index(id) ^ step->is_remote, step->peer);
}

static void deliver_message(int from, int to, const ScheduleStep *send, const ScheduleStep *recv)
{
    g_assert_cmpuint(buffer_get_packed_bytes(send->data), ==, buffer_get_packed_bytes(recv->data));
    buffer_copy(recv->data, send->data, buffer_get_packed_bytes(send->data));
    for (int group = 0; group < 2; group++)
        trial.ranks[to].dependency_masks[group] |= trial.ranks[from].dependency_masks[group];
}

static void match_step(int id, int index)
{
    TestRank *self = &trial.ranks[id];
    const ScheduleStep *step = &self->round[index];
    const int peer_id = get_peer_id(id, step);
    TestRank *peer = &trial.ranks[peer_id];
    for (int i = 0; i < peer->round_length; i++) {
        const ScheduleStep *other = &peer->round[i];
        if (!peer->pending[i] || other->kind == step->kind || get_peer_id(peer_id, other) != id)
            continue;
        peer->pending[i] = false;
        if (step->kind == STEP_SEND)
            deliver_message(id, peer_id, step, other);
        else
            deliver_message(peer_id, id, other, step);
        return;
    }
    self->pending[index] = true;
}

/* Starts the next round of rank `id`. Returns false if it has finished or has pending steps. */
static bool start_next_round(int id)
{
    TestRank *self = &trial.ranks[id];
    if (self->finished || memchr(self->pending, true, self->round_length))
        return false;
    self->round_length = schedule_get_next_round(&self->plan, &self->round);
    self->finished = self->round_length == 0;
    for (int i = 0; i < self->round_length; i++) {
        const ScheduleStep *step = &self->round[i];
        if (step->kind == STEP_SEND || step->kind == STEP_RECV) {
            match_step(id, i);
            continue;
        }
        g_assert_cmpuint(buffer_get_packed_bytes(step->data), ==,
                         buffer_get_packed_bytes(step->source));
        op_apply(step->kind == STEP_COPY ? op_find_predefined(MPI_REPLACE) : trial.op, step->source,
                 step->data);
    }
    return true;
}

static void run_plans(void)
{
    for (bool made_progress = true; made_progress;) {
        made_progress = false;
        for (int i = 0, first = draw_random_int(get_rank_count()); i < get_rank_count(); i++)
            made_progress |= start_next_round((first + i) % get_rank_count());
    }
}

/* Returns the number of words that rank `from` sends to rank `to`. The all-to-all counts are
 * symmetric, as MPI_IN_PLACE requires. */
static int get_block_length(int from, int to)
{
    const CollectivePattern pattern = trial.test_case->pattern;
    if (!trial.test_case->has_variable_counts)
        return trial.count;
    const int owner = pattern == ALLTOALL ? from + to : pattern <= ALLGATHER ? from : to;
    return (owner * 7 + trial.count) % (MAX_BLOCK_LENGTH + 1);
}

static uint64_t make_word(int from, int to, int index)
{
    return (from * UINT64_C(1000003) + to * 1009 + index + 1) * UINT64_C(0x9e3779b97f4a7c15) |
           UINT64_C(1) << 32;
}

static uint64_t *get_word_address(Buffer buffer, int index)
{
    return buffer_get_slice(buffer, index, 1).base;
}

static void fill_buffer(Buffer buffer, int from, int to)
{
    for (int i = 0; i < buffer.count; i++)
        *get_word_address(buffer, i) = make_word(from, to, i);
}

/* Returns `buffer` moved from self->recv to the same offset in self->expected. */
static Buffer rebase_to_expected(TestRank *self, Buffer buffer)
{
    buffer.base = self->expected + ((uint64_t *)buffer.base - self->recv);
    return buffer;
}

static BlockBuffer make_single_block(uint64_t *words, int count)
{
    return (BlockBuffer){ .data = { words, count, trial.type } };
}

/* Blocks of a `v` variant are in descending order with gaps, unless they must be contiguous. */
static BlockBuffer make_peer_blocks(int id, int group, bool sending, uint64_t *words)
{
    TestRank *self = &trial.ranks[id];
    BlockBuffer blocks = make_single_block(words, trial.count);
    if (!trial.test_case->has_variable_counts)
        return blocks;
    const bool packed = trial.test_case->pattern == REDUCE_SCATTER || trial.count % 2;
    for (int peer = 0, next = 0; peer < trial.sizes[group]; peer++) {
        const int other = get_rank_id(group, peer);
        self->counts[sending][peer] =
            sending ? get_block_length(id, other) : get_block_length(other, id);
        self->displacements[sending][peer] =
            packed ? next : (trial.sizes[group] - 1 - peer) * MAX_BLOCK_LENGTH;
        next += self->counts[sending][peer];
    }
    self->varying[sending] =
        irregular_layout_new(trial.sizes[group], COUNT_ARRAY(self->counts[sending]),
                             COUNT_ARRAY(self->displacements[sending]));
    blocks.irregular = &self->varying[sending];
    return blocks;
}

static void compute_expected_reduction(TestRank *self, int group, int end, int to)
{
    const Buffer expected = rebase_to_expected(self, self->args.recv.data);
    for (int i = 0; i < expected.count; i++)
        for (int rank = 0; rank < end; rank++) {
            const uint64_t word = make_word(get_rank_id(group, rank), to, i);
            *get_word_address(expected, i) =
                rank == 0 ? word : combine_words(*get_word_address(expected, i), word);
        }
}

static void copy_recv_to_expected(TestRank *self)
{
    memcpy(self->expected, self->recv, sizeof self->recv);
}

static void prepare_reduction(int id, int peer_group, bool is_sender, bool is_receiver)
{
    TestRank *self = &trial.ranks[id];
    CollArgs *args = &self->args;
    const CollectivePattern pattern = trial.test_case->pattern;
    const int rank = args->team.rank;
    args->op = trial.op;
    args->recv = make_single_block(self->recv, is_receiver ? trial.count : 0);
    args->send = make_single_block(trial.in_place && is_receiver ? self->recv : self->send,
                                   is_sender ? trial.count : 0);
    if (pattern == REDUCE_SCATTER) {
        args->send = make_peer_blocks(id, peer_group, true, args->send.data.base);
        args->recv.data.count = get_block_length(0, id);
    }
    for (int to = 0; to < (pattern == REDUCE_SCATTER ? args->team.size : 1); to++)
        fill_buffer(blocks_get_block(&args->send, to), id, to);
    copy_recv_to_expected(self);
    compute_expected_reduction(self, peer_group,
                               pattern == SCAN     ? rank + 1
                               : pattern == EXSCAN ? rank
                                                   : trial.sizes[peer_group],
                               pattern == REDUCE_SCATTER ? rank : 0);
}

static void prepare_gather(int id, int peer_group, bool is_sender, bool is_receiver)
{
    TestRank *self = &trial.ranks[id];
    CollArgs *args = &self->args;
    if (is_receiver)
        args->recv = make_peer_blocks(id, peer_group, false, self->recv);
    if (is_sender)
        args->send = make_single_block(self->send, get_block_length(id, 0));
    if (is_receiver && trial.in_place)
        args->send.data = blocks_get_block(&args->recv, id);
    fill_buffer(args->send.data, id, 0);
    copy_recv_to_expected(self);
    for (int peer = 0; is_receiver && peer < trial.sizes[peer_group]; peer++)
        fill_buffer(rebase_to_expected(self, blocks_get_block(&args->recv, peer)),
                    get_rank_id(peer_group, peer), 0);
}

static void prepare_scatter(int id, int peer_group, bool is_sender, bool is_receiver)
{
    TestRank *self = &trial.ranks[id];
    CollArgs *args = &self->args;
    if (is_sender)
        args->send = make_peer_blocks(id, peer_group, true, self->send);
    for (int peer = 0; is_sender && peer < trial.sizes[peer_group]; peer++)
        fill_buffer(blocks_get_block(&args->send, peer), id, get_rank_id(peer_group, peer));
    if (is_sender && trial.in_place) {
        args->recv.data = blocks_get_block(&args->send, id);
    } else if (is_receiver) {
        args->recv = make_single_block(self->recv, get_block_length(0, id));
        fill_buffer(rebase_to_expected(self, args->recv.data), trial.root, id);
    }
}

static void prepare_alltoall(int id, int peer_group)
{
    TestRank *self = &trial.ranks[id];
    CollArgs *args = &self->args;
    args->recv = make_peer_blocks(id, peer_group, false, self->recv);
    args->send = trial.in_place ? args->recv : make_peer_blocks(id, peer_group, true, self->send);
    for (int peer = 0; peer < trial.sizes[peer_group]; peer++) {
        fill_buffer(blocks_get_block(&args->send, peer), id, get_rank_id(peer_group, peer));
        fill_buffer(rebase_to_expected(self, blocks_get_block(&args->recv, peer)),
                    get_rank_id(peer_group, peer), id);
    }
}

static void prepare_bcast(TestRank *self, bool is_sender, bool is_receiver)
{
    self->args.recv = make_single_block(self->recv, is_sender || is_receiver ? trial.count : 0);
    fill_buffer(rebase_to_expected(self, self->args.recv.data), trial.root, 0);
    if (is_sender)
        fill_buffer(self->args.recv.data, trial.root, 0);
}

static bool is_rooted(CollectivePattern pattern)
{
    return pattern == BCAST || pattern == REDUCE || pattern == GATHER || pattern == SCATTER;
}

/* Sets up the arguments, input data and expected result of rank `id`. */
static void prepare_data(int id)
{
    TestRank *self = &trial.ranks[id];
    const CollectivePattern pattern = trial.test_case->pattern;
    const int peer_group = trial.sizes[1] ? !get_group_index(id) : 0;
    const bool is_root = !is_rooted(pattern) || id == trial.root;
    const bool is_participant = !is_rooted(pattern) || peer_group == 0;
    if (pattern == BARRIER)
        self->args.sends_empty_messages = true;
    else if (pattern == BCAST)
        prepare_bcast(self, is_root, is_participant);
    else if (pattern == GATHER || pattern == ALLGATHER)
        prepare_gather(id, peer_group, is_participant, is_root);
    else if (pattern == SCATTER)
        prepare_scatter(id, peer_group, is_root, is_participant);
    else if (pattern == ALLTOALL)
        prepare_alltoall(id, peer_group);
    else
        prepare_reduction(id, peer_group, is_participant, is_root);
}

static void prepare_rank(int id, const CollHierarchy *layout)
{
    TestRank *self = &trial.ranks[id];
    const int group = get_group_index(id), rank = id - get_rank_id(group, 0);
    self->args = (CollArgs){ .team = { .rank = rank, .size = trial.sizes[group] },
                             .remote_size = trial.sizes[!group],
                             .node_count = layout->node_count,
                             .root = trial.root,
                             .send.data = buffer_wrap_bytes(nullptr, 0),
                             .recv.data = buffer_wrap_bytes(nullptr, 0),
                             .in_place = trial.in_place,
                             .hierarchy = layout->level_count > 1 ? layout : nullptr };
    if (trial.sizes[1] && group == 0 && trial.root != MPI_UNDEFINED)
        self->args.root = id == trial.root ? MPI_ROOT : MPI_PROC_NULL;
    for (int i = 0; i < BUFFER_WORD_COUNT; i++)
        self->send[i] = self->recv[i] = self->expected[i] = SENTINEL_WORD;
    self->dependency_masks[group] = UINT64_C(1) << rank;
    self->dependency_masks[!group] = 0;
    self->finished = false;
    self->round_length = 0;
    memset(self->pending, 0, sizeof self->pending);
    prepare_data(id);
}

/* On average up to three ranks per process and three processes per node, or equal nodes, in block
 * order or shuffled. */
static CollHierarchy *make_random_layout(int size)
{
    RankLocation locations[MAX_GROUP_SIZE + 1];
    const int per_process = 1 + draw_random_int(3), per_node = 1 + draw_random_int(3);
    for (int i = 0, process = 0, node = 0; i < size; i++) {
        locations[i] = (RankLocation){ i, node, process };
        if (draw_random_int(per_process) == 0 && (process++, draw_random_int(per_node) == 0))
            node++;
    }
    int ppn = 2;
    while (ppn < size && size % ppn)
        ppn++;
    for (int i = draw_random_int(3) ? size : 0; i < size; i++)
        locations[i] = (RankLocation){ i, i / ppn, i };
    for (int i = draw_random_int(3) ? 0 : size - 1; i > 0; i--) {
        const int j = draw_random_int(i + 1), rank = locations[i].rank;
        locations[i].rank = locations[j].rank;
        locations[j].rank = rank;
    }
    return coll_hierarchy_new(locations, MAX(size, 1));
}

static bool has_expected_result(const TestRank *self)
{
    for (int group = 0; trial.test_case->pattern == BARRIER && group < 2; group++)
        if ((group != get_group_index((int)(self - trial.ranks)) || !trial.sizes[1]) &&
            trial.sizes[group] > 0 &&
            self->dependency_masks[group] != (UINT64_C(1) << trial.sizes[group]) - 1)
            return false;
    return self->finished && memcmp(self->recv, self->expected, sizeof self->recv) == 0;
}

static void choose_data(Datatype *padded_type, const Op *noncommutative_op)
{
    const CollectivePattern pattern = trial.test_case->pattern;
    trial.count =
        draw_random_int(pattern <= EXSCAN && draw_random_int(2) ? 100 : MAX_BLOCK_LENGTH + 1);
    trial.stride = 1 + draw_random_int(2);
    trial.type = trial.stride == 1 ? datatype_get_predefined(MPI_UINT64_T) : padded_type;
    trial.op = draw_random_int(2) ? op_find_predefined(MPI_SUM) : noncommutative_op;
    trial.in_place = !trial.sizes[1] && draw_random_int(2);
}

/* Returns whether `algorithm` was applicable to the randomly chosen arguments. */
static bool run_trial(const CollAlgorithm *algorithm)
{
    g_autofree CollHierarchy *first = make_random_layout(trial.sizes[0]);
    g_autofree CollHierarchy *second = make_random_layout(MAX(trial.sizes[1], 1));
    for (int id = 0; id < get_rank_count(); id++) {
        TestRank *self = &trial.ranks[id];
        prepare_rank(id, get_group_index(id) ? second : first);
        schedule_init(&self->plan);
        collective_plan_call(trial.test_case->collective, algorithm, &self->plan, &self->args);
        schedule_rewind(&self->plan);
    }
    run_plans();
    bool passed = true;
    for (int id = 0; id < get_rank_count(); id++) {
        passed &= has_expected_result(&trial.ranks[id]);
        schedule_clear(&trial.ranks[id].plan);
    }
    if (!passed)
        g_printerr("%s=%s fails on %d + %d ranks, root %d, count %d\n",
                   trial.test_case->collective->name, algorithm ? algorithm->name : "default",
                   trial.sizes[0], trial.sizes[1], trial.root, trial.count);
    CU_ASSERT(passed);
    return !algorithm || algorithm_is_applicable(algorithm, &trial.ranks[0].args);
}

/* Runs trials for every root. Returns the number of trials in which `algorithm` was applicable. */
static int run_trials_for_roots(const CollAlgorithm *algorithm, int size, int other_size)
{
    static MpiProcess mpi;
    static Datatype *padded_type;
    if (!padded_type) {
        padded_type = datatype_new_vector(1, 1, 0, datatype_get_predefined(MPI_UINT64_T));
        datatype_resize(padded_type, 0, 2 * sizeof(uint64_t));
    }
    const Op noncommutative_op = { .kind = OP_USER, .mpi = &mpi, .function = compose_affine_maps };
    const bool rooted = is_rooted(trial.test_case->pattern);
    trial.sizes[0] = size;
    trial.sizes[1] = other_size;
    int usage_count = 0;
    for (int repetition = 0; repetition < (rooted ? size : 4); repetition++) {
        trial.root = rooted ? repetition : MPI_UNDEFINED;
        for (int attempt = 0, previous_count = usage_count;
             attempt < 8 && usage_count == previous_count; attempt++) {
            choose_data(padded_type, &noncommutative_op);
            usage_count += run_trial(algorithm);
        }
    }
    return usage_count;
}

static const CollectiveTestCase test_cases[] = {
    { &coll_barrier, BARRIER, false },
    { &coll_bcast, BCAST, false },
    { &coll_reduce, REDUCE, false },
    { &coll_allreduce, ALLREDUCE, false },
    { &coll_scan, SCAN, false },
    { &coll_exscan, EXSCAN, false },
    { &coll_gather, GATHER, false },
    { &coll_gatherv, GATHER, true },
    { &coll_allgather, ALLGATHER, false },
    { &coll_allgatherv, ALLGATHER, true },
    { &coll_scatter, SCATTER, false },
    { &coll_scatterv, SCATTER, true },
    { &coll_alltoall, ALLTOALL, false },
    { &coll_alltoallv, ALLTOALL, true },
    { &coll_reduce_scatter_block, REDUCE_SCATTER, false },
    { &coll_reduce_scatter, REDUCE_SCATTER, true },
};

static void test_every_algorithm_matches_definition(void)
{
    generator = g_rand_new_with_seed(1);
    for (trial.test_case = test_cases; trial.test_case < test_cases + G_N_ELEMENTS(test_cases);
         trial.test_case++)
        for (const CollAlgorithm *algorithm = trial.test_case->collective->algorithms;
             algorithm->name; algorithm++) {
            int usage_count = 0;
            for (int size = 1; size <= MAX_GROUP_SIZE; size++)
                if (!(algorithm->requirements & REQUIRES_POWER_OF_TWO) || (size & (size - 1)) == 0)
                    usage_count += run_trials_for_roots(algorithm, size, 0);
            CU_ASSERT(usage_count >= 20);
        }
    g_rand_free(generator);
}

/* Both groups of a reduce-scatter must have the same total count, so the groups have equal sizes
 * for that pattern. */
static void test_intercommunicator_plans_match_definition(void)
{
    generator = g_rand_new_with_seed(2);
    for (trial.test_case = test_cases; trial.test_case < test_cases + G_N_ELEMENTS(test_cases);
         trial.test_case++) {
        const bool equal_sizes = trial.test_case->pattern == REDUCE_SCATTER;
        if (!trial.test_case->collective->plan_inter ||
            (equal_sizes && trial.test_case->has_variable_counts))
            continue;
        for (int size = 1; size <= MAX_GROUP_SIZE; size++)
            run_trials_for_roots(nullptr, size,
                                 equal_sizes ? size : 1 + draw_random_int(MAX_GROUP_SIZE));
    }
    g_rand_free(generator);
}

static void test_long_plans_use_constant_memory(void)
{
    constexpr int COMM_SIZE = 100000;
    constexpr int BLOCK_BYTES = 1 << 16;
    const BlockBuffer blocks = { .data = buffer_wrap_bytes(nullptr, BLOCK_BYTES) };
    const CollArgs args = {
        .team.size = COMM_SIZE, .root = MPI_UNDEFINED, .send = blocks, .recv = blocks
    };
    const Collective *const collectives[] = { &coll_allgather, &coll_alltoall };
    for (size_t i = 0; i < G_N_ELEMENTS(collectives); i++) {
        CollSchedule plan;
        ScheduleStep *round;
        int step_count = 0;
        schedule_init(&plan);
        collective_plan_default(collectives[i], &plan, &args);
        schedule_rewind(&plan);
        for (int length; (length = schedule_get_next_round(&plan, &round));)
            step_count += length;
        CU_ASSERT_EQUAL(step_count, 2 * (COMM_SIZE - 1));
        CU_ASSERT_EQUAL(plan.capacity, SCHEDULE_INLINE_STEPS);
        schedule_clear(&plan);
    }
}

UNIT_MAIN(TEST(test_every_algorithm_matches_definition),
          TEST(test_intercommunicator_plans_match_definition),
          TEST(test_long_plans_use_constant_memory))
