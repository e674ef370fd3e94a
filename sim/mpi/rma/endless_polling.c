#include "sim/mpi/rma/endless_polling.h"

#include "sim/base/diag.h"
#include "sim/runtime/failure/deadlock.h"
#include "sim/runtime/process_list.h"

/* Only the last operations of each period are examined, so that the others cost one increment. */
static constexpr uint64_t PERIOD_OPERATION_COUNT = 1 << 21;
static constexpr uint64_t OBSERVED_OPERATION_COUNT = 1 << 19;

bool rma_polling_is_observed;

static struct {
    uint64_t first_message_count;
    GHashTable *first_addresses; /* by thread: the target of its first fetch */
    GHashTable *polling_threads; /* those that have fetched that address again */
    bool has_warned;
} observation;

static void begin_observation(const Simulation *simulation)
{
    rma_polling_is_observed = true;
    observation.first_message_count = simulation->stats.message_count;
    observation.first_addresses = g_hash_table_new(nullptr, nullptr);
    observation.polling_threads = g_hash_table_new(nullptr, nullptr);
}

static void end_observation(void)
{
    rma_polling_is_observed = false;
    g_clear_pointer(&observation.first_addresses, g_hash_table_unref);
    g_clear_pointer(&observation.polling_threads, g_hash_table_unref);
}

void rma_polling_record_change(void)
{
    end_observation();
}

static void record_fetch(const Thread *thread, void *address)
{
    void *first_address;
    if (!g_hash_table_lookup_extended(observation.first_addresses, thread, nullptr, &first_address))
        g_hash_table_insert(observation.first_addresses, (void *)thread, address);
    else if (address == first_address)
        g_hash_table_add(observation.polling_threads, (void *)thread);
}

/* Returns true if no other message was sent, and each thread either polls or is blocked. */
static bool is_only_polling(const Thread *current)
{
    const Simulation *simulation = current->process->simulation;
    FOR_EACH_PROCESS (process, simulation)
        LIST_FOR_EACH (Thread, thread, &process->threads, link)
            if (!g_hash_table_contains(observation.polling_threads, thread) &&
                (thread == current || actor_is_scheduled(thread->actor)))
                return false;
    return simulation->stats.message_count - observation.first_message_count ==
           OBSERVED_OPERATION_COUNT;
}

static void print_warning(Simulation *simulation)
{
    g_autoptr(GString) report = g_string_new(nullptr);
    deadlock_list_threads(simulation, report);
    diag_print("warning: possible deadlock: %" G_GUINT64_FORMAT " one-sided operations have polled "
               "windows that do not change, and no other thread can run\n%s",
               OBSERVED_OPERATION_COUNT, g_strchomp(report->str));
    observation.has_warned = true;
}

void rma_polling_count_access(const Thread *thread, const RmaAccess *access)
{
    static uint64_t operation_count;
    const uint64_t position = ++operation_count % PERIOD_OPERATION_COUNT;
    if (G_LIKELY(!rma_polling_is_observed)) {
        if (position == PERIOD_OPERATION_COUNT - OBSERVED_OPERATION_COUNT &&
            !observation.has_warned)
            begin_observation(thread->process->simulation);
        return;
    }
    if (access->result.type)
        record_fetch(thread, access->target.base);
    if (position > 0)
        return;
    if (is_only_polling(thread))
        print_warning(thread->process->simulation);
    end_observation();
}
