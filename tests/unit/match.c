#include "sim/mpi/pt2pt/match.h"

#include "unit.h"

static constexpr int ENTRY_COUNT = 4000;

static MatchKey make_random_key(GRand *random, bool allow_wildcards)
{
    MatchKey key = { g_rand_int_range(random, 0, 2), g_rand_int_range(random, 0, 12),
                     g_rand_int_range(random, 0, 12) };
    if (allow_wildcards && g_rand_int_range(random, 0, 8) == 0)
        key.source = MPI_ANY_SOURCE;
    if (allow_wildcards && g_rand_int_range(random, 0, 8) == 0)
        key.tag = MPI_ANY_TAG;
    return key;
}

static MatchEntry *find_by_linear_search(MatchEntry *entries, const bool *queued, int entry_count,
                                         MatchKey key)
{
    for (int i = 0; i < entry_count; i++) {
        const MatchKey other = entries[i].key;
        if (queued[i] && other.context_id == key.context_id &&
            (other.source == key.source || MIN(other.source, key.source) < 0) &&
            (other.tag == key.tag || MIN(other.tag, key.tag) < 0))
            return &entries[i];
    }
    return nullptr;
}

/* The queue grows past the length at which it is indexed, and then drains. */
static void compare_with_linear_search(bool is_receive_queue)
{
    static MatchEntry entries[ENTRY_COUNT];
    bool queued[ENTRY_COUNT] = { false }, was_indexed = false;
    MatchQueue queue = { .holds_receives = is_receive_queue };
    g_autoptr(GRand) random = g_rand_new_with_seed(is_receive_queue);
    int added_count = 0, mismatch_count = 0;
    while ((added_count < ENTRY_COUNT || queue.entry_count > 0) && !mismatch_count) {
        if (added_count < ENTRY_COUNT && g_rand_int_range(random, 0, 5) < 3) {
            entries[added_count].key = make_random_key(random, is_receive_queue);
            queued[added_count] = true;
            match_queue_add(&queue, &entries[added_count++]);
            continue;
        }
        const MatchKey key = make_random_key(random, !is_receive_queue);
        MatchEntry *found = match_queue_find(&queue, key);
        mismatch_count += found != find_by_linear_search(entries, queued, added_count, key);
        was_indexed |= queue.index != nullptr;
        if (found) {
            /* A cancellation removes an entry that was not the last to be found. */
            if (g_rand_boolean(random))
                match_queue_find(&queue, make_random_key(random, !is_receive_queue));
            queued[found - entries] = false;
            match_queue_remove(&queue, found);
        }
    }
    CU_ASSERT_EQUAL(mismatch_count, 0);
    CU_ASSERT(was_indexed && !queue.index);
    g_free(queue.slots);
}

static void test_messages_match_in_arrival_order(void)
{
    compare_with_linear_search(false);
}

static void test_receives_match_in_posting_order(void)
{
    compare_with_linear_search(true);
}

UNIT_MAIN(TEST(test_messages_match_in_arrival_order), TEST(test_receives_match_in_posting_order))
