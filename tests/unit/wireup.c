#include "sim/net/wireup/peer_set.h"
#include "sim/net/wireup/process_set.h"
#include "tests/unit/unit.h"

static constexpr int NODE_COUNT = 12;
static constexpr int PROCESS_COUNT = 60;

static Node nodes[NODE_COUNT];
static Process processes[PROCESS_COUNT];

/* Process 0 is always a member. Marks the members in `known`. */
static ProcessSet *make_random_process_set(GRand *random, bool *known)
{
    Process *members[PROCESS_COUNT];
    const double probability = g_rand_double(random) * g_rand_double(random) / 2;
    int member_count = 0;
    for (int i = PROCESS_COUNT - 1; i >= 0; i--)
        if (i == 0 || g_rand_double(random) < probability) {
            members[member_count++] = &processes[i];
            known[i] = true;
        }
    return process_set_new(members, member_count);
}

static PeerCounts count_peers(const bool *known, const int *context_counts)
{
    PeerCounts peer_counts = { .process_context_count = context_counts[0] };
    bool seen[NODE_COUNT] = { false };
    for (int i = 0; i < PROCESS_COUNT; i++) {
        const Node *node = processes[i].slot.node;
        peer_counts.total_context_count += known[i] * context_counts[i];
        peer_counts.node_context_count +=
            known[i] * context_counts[i] * (node == processes[0].slot.node);
        peer_counts.node_count += known[i] && !seen[node->index];
        seen[node->index] |= known[i];
    }
    return peer_counts;
}

static void test_overlapping_sets_count_each_process_once(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(int));
    ContextCounts context_counts = { .counts = g_array_set_size(counts, PROCESS_COUNT) };
    for (int i = 0; i < NODE_COUNT; i++)
        nodes[i].index = i;
    for (int i = 0; i < PROCESS_COUNT; i++)
        processes[i] =
            (Process){ .id = i, .slot.node = &nodes[g_rand_int_range(random, 0, NODE_COUNT)] };

    for (int trial = 0; trial < 200; trial++) {
        ProcessSet *connected = nullptr, *duplicate = nullptr;
        bool known[PROCESS_COUNT] = { false };
        for (int join = 0; join < 12; join++) {
            for (int i = 0; i < PROCESS_COUNT; i++)
                g_array_index(counts, int, i) = g_rand_int_range(random, 1, 5);
            context_counts.version++;
            ProcessSet *process_set = make_random_process_set(random, known);
            process_set_add_members(&connected, process_set);
            process_set_add_members(&duplicate, process_set);
            process_set_free(process_set);
            const PeerCounts actual =
                process_set_count_peers(connected, &processes[0], &context_counts);
            const PeerCounts expected = count_peers(known, (int *)counts->data);
            CU_ASSERT(memcmp(&actual, &expected, sizeof actual) == 0);
            CU_ASSERT(duplicate == connected);
        }
        process_set_unref(connected);
        process_set_unref(duplicate);
    }
}

static void test_peer_is_added_only_once(void)
{
    constexpr int PEER_NUMBER_COUNT = 5000;
    constexpr int PEER_INDEX_COUNT = 3;
    static bool added[PEER_NUMBER_COUNT][PEER_INDEX_COUNT];
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    PeerSet set = { 0 };
    int64_t peer_count = 0;
    for (int trial = 0; trial < 10000; trial++) {
        const PeerId peer = { g_rand_int_range(random, 0, PEER_NUMBER_COUNT),
                              g_rand_int_range(random, 0, PEER_INDEX_COUNT) };
        bool *known = &added[peer.id][peer.context_index];
        CU_ASSERT(peer_set_contains(&set, peer) == *known);
        CU_ASSERT(peer_set_add(&set, peer) == !*known);
        peer_count += !*known;
        *known = true;
    }
    CU_ASSERT(set.peer_count == peer_count);
    peer_set_clear(&set);
}

UNIT_MAIN(TEST(test_overlapping_sets_count_each_process_once), TEST(test_peer_is_added_only_once))
