#include "sim/runtime/failure/deadlock.h"

#include "sim/base/diag.h"
#include "sim/loader/image.h"
#include "sim/runtime/job.h"
#include "sim/runtime/process_list.h"

static constexpr int MAX_REPORTED_GROUPS = 8;
static constexpr int MAX_EXAMPLE_THREADS = 3;
static constexpr int MAX_RANK_RANGES = 6;

/* Threads in the same call and source line whose wait descriptions differ only in digits. */
typedef struct {
    char *call;
    bool waits_for_threads;
    GPtrArray *threads;
} ThreadReportGroup;

static char *describe_call(const Thread *thread)
{
    if (thread->call_count == 0)
        return g_strdup("not yet in any call");
    g_autofree char *source_location =
        image_find_module(thread->process->image, thread->call_site) != NO_MODULE
            ? process_format_location(thread->process, thread->call_site)
            : nullptr;
    return g_strconcat(thread->call_depth > 0 ? "in " : "computing after ", thread->call_name,
                       source_location ? " at " : nullptr, source_location, nullptr);
}

static char *describe_wait(const Thread *thread)
{
    GString *text = g_string_new(nullptr);
    if (thread->wait && thread->wait->describe)
        thread->wait->describe(thread->wait, text);
    return g_strstrip(g_string_free(text, false));
}

static char *make_group_key(const char *call, const char *wait)
{
    GString *key = g_string_new(call);
    for (; *wait; wait++)
        if (!g_ascii_isdigit(*wait))
            g_string_append_c(key, *wait);
    return g_string_free(key, false);
}

static void add_thread(GPtrArray *groups, GHashTable *groups_by_key, Thread *thread)
{
    g_autofree char *call = describe_call(thread), *wait = describe_wait(thread);
    g_autofree char *key = make_group_key(call, wait);
    ThreadReportGroup *group = g_hash_table_lookup(groups_by_key, key);
    if (!group) {
        group = g_new(ThreadReportGroup, 1);
        *group = (ThreadReportGroup){ g_steal_pointer(&call),
                                      thread->wait && thread->wait->category == TIME_THREAD_WAIT,
                                      g_ptr_array_new() };
        g_hash_table_insert(groups_by_key, g_steal_pointer(&key), group);
        g_ptr_array_add(groups, group);
    }
    g_ptr_array_add(group->threads, thread);
}

static void free_group(void *data)
{
    ThreadReportGroup *group = data;
    g_ptr_array_unref(group->threads);
    g_free(group->call);
    g_free(group);
}

/* Sorts the likely cause first: groups that do not wait for other threads, then smaller groups. */
static int compare_groups(const void *left, const void *right)
{
    const ThreadReportGroup *a = *(ThreadReportGroup *const *)left,
                            *b = *(ThreadReportGroup *const *)right;
    return a->waits_for_threads != b->waits_for_threads
               ? a->waits_for_threads - b->waits_for_threads
               : (int)a->threads->len - (int)b->threads->len;
}

static const Process *get_thread_process(const GPtrArray *threads, guint index)
{
    return ((const Thread *)threads->pdata[index])->process;
}

/* Appends the rank ranges of `threads` from `index` on. `threads` is sorted by job and rank. */
static void append_ranks(const GPtrArray *threads, guint index, GString *report)
{
    for (int range_count = 0; index < threads->len; range_count++) {
        if (range_count == MAX_RANK_RANGES) {
            g_string_append(report, ", ...");
            return;
        }
        const Process *first = get_thread_process(threads, index), *last = first;
        while (index < threads->len && get_thread_process(threads, index)->job == first->job &&
               get_thread_process(threads, index)->rank <= last->rank + 1)
            last = get_thread_process(threads, index++);
        g_string_append_printf(report, "%s%d", range_count ? ", " : "", first->rank);
        if (last != first)
            g_string_append_printf(report, "-%d", last->rank);
        if (first->job->index > 0)
            g_string_append_printf(report, " of job %d", first->job->index);
    }
}

static void append_group(const ThreadReportGroup *group, GString *report)
{
    const guint thread_count = group->threads->len;
    const guint shown_count =
        thread_count <= MAX_EXAMPLE_THREADS + 1 ? thread_count : MAX_EXAMPLE_THREADS;
    g_string_append_printf(report, "  %u thread%s %s\n", thread_count, thread_count == 1 ? "" : "s",
                           group->call);
    for (guint i = 0; i < shown_count; i++) {
        const Thread *thread = group->threads->pdata[i];
        g_autofree char *name = process_format_name(thread->process), *wait = describe_wait(thread);
        g_string_append_printf(report, "    %s, thread %d, on %s%s%s\n", name, thread->index,
                               thread->process->slot.node->name, *wait ? ": " : "", wait);
    }
    if (shown_count < thread_count) {
        g_string_append_printf(report, "    and %u more similar threads, in ranks ",
                               thread_count - shown_count);
        append_ranks(group->threads, shown_count, report);
        g_string_append_c(report, '\n');
    }
}

void deadlock_list_threads(Simulation *simulation, GString *report)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group);
    g_autoptr(GHashTable) groups_by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    FOR_EACH_PROCESS (process, simulation)
        LIST_FOR_EACH (Thread, thread, &process->threads, link)
            add_thread(groups, groups_by_key, thread);

    g_ptr_array_sort(groups, compare_groups);
    guint omitted_count = 0;
    for (guint i = 0; i < groups->len; i++) {
        const ThreadReportGroup *group = groups->pdata[i];
        if (i < MAX_REPORTED_GROUPS)
            append_group(group, report);
        else
            omitted_count += group->threads->len;
    }
    if (omitted_count)
        g_string_append_printf(report, "  and %u more threads in other calls\n", omitted_count);
}

/* A common cause of deadlock is waiting for a process that has exited. */
static void append_exited_processes(const Simulation *simulation, GString *report)
{
    const Process *first = nullptr;
    int exited_count = 0;
    FOR_EACH_PROCESS (process, simulation)
        if (process->ended && exited_count++ == 0)
            first = process;
    if (!first)
        return;
    g_autofree char *name = process_format_name(first);
    if (exited_count == 1)
        g_string_append_printf(report, "  %s has already exited\n", name);
    else
        g_string_append_printf(report, "  %s and %d more have already exited\n", name,
                               exited_count - 1);
}

/* Thread clocks can be later than engine_get_time(). */
static Picoseconds get_max_thread_clock(const Simulation *simulation)
{
    Picoseconds max_clock_ps = engine_get_time();
    FOR_EACH_PROCESS (process, simulation)
        LIST_FOR_EACH (Thread, thread, &process->threads, link)
            max_clock_ps = MAX(max_clock_ps, thread->clock_ps);
    return max_clock_ps;
}

void deadlock_print_report(Simulation *simulation)
{
    process_flush_all_output(simulation);
    g_autoptr(GString) report = g_string_new(nullptr);
    deadlock_list_threads(simulation, report);
    append_exited_processes(simulation, report);
    FOR_EACH_HOOK (hook, simulation, explain_deadlock)
        hook->explain_deadlock(simulation, report);
    diag_print("deadlock at %.9f s of simulated time: no thread can make progress\n%s",
               ps_to_seconds(get_max_thread_clock(simulation)), g_strchomp(report->str));
}
