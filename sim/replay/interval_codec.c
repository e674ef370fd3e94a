#include "sim/replay/interval_codec.h"

#include <math.h>

static bool is_measured(const ThreadLog *log)
{
    return log->thread->process->simulation->config->compute == COMPUTE_MEASURED;
}

static void write_duration(ThreadLog *log, double duration_ns)
{
    event_log_put_unstable(log, llround(duration_ns * NANOSECOND));
}

static double read_duration(ThreadLog *log)
{
    return (double)event_log_get(log) / NANOSECOND;
}

void interval_codec_write(ThreadLog *log, const WorkSummary *summary)
{
    event_log_put_unstable(log, summary->work);
    if (!is_measured(log))
        return;
    write_duration(log, summary->siteless_ns);
    write_duration(log, summary->timed_ns);
    event_log_put_unstable(log, summary->fault_count);
    event_log_put_unstable(log, summary->site_ns->len);
    for (guint i = 0; i < summary->site_ns->len; i++)
        write_duration(log, g_array_index(summary->site_ns, double, i));
    event_log_put_unstable(log, summary->traffic->len);
    for (guint i = 0; i < summary->traffic->len; i++) {
        const TrafficClass *class = &g_array_index(summary->traffic, TrafficClass, i);
        event_log_put_unstable(log, class->site_index);
        event_log_put_unstable(log, class->home_thread);
        event_log_put_unstable(log, class->private_distance);
        event_log_put_unstable(log, class->private_distance - class->shared_distance);
        event_log_put_unstable(log, llround(class->bytes));
    }
}

static TrafficClass read_traffic_class(ThreadLog *log, guint site_count)
{
    TrafficClass class = { .site_index = event_log_get_below(log, site_count) };
    class.home_thread = event_log_get_below(log, log->process->threads->len);
    class.private_distance = event_log_get(log);
    class.shared_distance = class.private_distance - event_log_get(log);
    class.bytes = (double)event_log_get(log);
    return class;
}

const WorkSummary *interval_codec_read(ThreadLog *log)
{
    WorkSummary *summary = work_summary_reset();
    summary->work = (int64_t)event_log_get(log);
    if (!is_measured(log))
        return summary;
    summary->siteless_ns = read_duration(log);
    summary->timed_ns = read_duration(log);
    summary->fault_count = (int64_t)event_log_get(log);
    for (uint64_t remaining_count = event_log_get(log); remaining_count > 0; remaining_count--)
        g_array_append_vals(summary->site_ns, &(double){ read_duration(log) }, 1);
    for (uint64_t remaining_count = event_log_get(log); remaining_count > 0; remaining_count--) {
        const TrafficClass class = read_traffic_class(log, summary->site_ns->len);
        g_array_append_val(summary->traffic, class);
    }
    return summary;
}
