#include "sim/engine/event_queue.h"

#include <glib.h>

#include "unit.h"

static constexpr int EVENT_COUNT = 20000;

/* Inserts and removes at random, with many equal times. Events are inserted in address order. */
static void check_random_operations(int burst_length, int max_delay_bits)
{
    EventQueue queue = { 0 };
    static Event events[EVENT_COUNT];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    QueueEntry previous = { 0 };
    int added_count = 0, removed_count = 0, order_violation_count = 0;
    while (removed_count < EVENT_COUNT) {
        const bool is_filling = (added_count + removed_count) / burst_length % 2 == 0;
        if (added_count < EVENT_COUNT && (added_count == removed_count ||
                                          g_rand_int_range(random, 0, 8) < (is_filling ? 7 : 1))) {
            const Picoseconds delay_ps = (Picoseconds)g_rand_int_range(random, 0, 4)
                                         << g_rand_int_range(random, 0, max_delay_bits);
            event_queue_push(&queue, previous.time_ps + delay_ps, &events[added_count++]);
            continue;
        }
        const Picoseconds earliest_ps = event_queue_get_min_time(&queue);
        const QueueEntry entry = event_queue_pop(&queue);
        order_violation_count +=
            entry.time_ps != earliest_ps || entry.time_ps < previous.time_ps ||
            (entry.time_ps == previous.time_ps && entry.event <= previous.event);
        previous = entry;
        removed_count++;
    }
    CU_ASSERT_EQUAL(order_violation_count, 0);
    CU_ASSERT_EQUAL(event_queue_get_min_time(&queue), NEVER);
    g_free(queue.front.entries);
    for (size_t i = 0; i < G_N_ELEMENTS(queue.buckets); i++)
        g_free(queue.buckets[i].entries);
}

/* The queue's length varies across the limits of its sorted front. */
static void test_entries_dequeue_by_time_then_insertion_order(void)
{
    for (int burst_length = 1; burst_length < EVENT_COUNT; burst_length *= 5)
        for (int max_delay_bits = 1; max_delay_bits <= 40; max_delay_bits += 13)
            check_random_operations(burst_length, max_delay_bits);
}

UNIT_MAIN(TEST(test_entries_dequeue_by_time_then_insertion_order))
