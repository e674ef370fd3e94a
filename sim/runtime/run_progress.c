#include "sim/runtime/run_progress.h"

#include <inttypes.h>
#include <stdio.h>

#include "sim/base/system/status_line.h"
#include "sim/runtime/thread.h"

static constexpr int64_t FIRST_DELAY_US = 2000000;
static constexpr int64_t REDRAW_INTERVAL_US = 250000;

static struct {
    const Simulation *volatile simulation; /* nullptr unless the display is enabled */
    int64_t start_us, next_draw_us;
    Picoseconds time_ps;
} progress;

void run_progress_start(const Simulation *simulation)
{
    progress.start_us = g_get_monotonic_time();
    progress.next_draw_us = progress.start_us + FIRST_DELAY_US;
    if (!simulation->config->quiet && status_line_is_supported())
        progress.simulation = simulation;
}

/* With only integer conversions, snprintf() neither allocates nor depends on the program's locale.
 */
void run_progress_update(void)
{
    const Simulation *simulation = progress.simulation;
    const int64_t now_us = g_get_monotonic_time();
    if (!simulation || now_us < progress.next_draw_us)
        return;
    progress.next_draw_us = now_us + REDRAW_INTERVAL_US;
    progress.time_ps = MAX(progress.time_ps, engine_get_time());
    if (thread_current)
        progress.time_ps = MAX(progress.time_ps, thread_current->clock_ps);
    const int64_t elapsed_s = (now_us - progress.start_us) / G_USEC_PER_SEC;
    char text[160];
    snprintf(text, sizeof text,
             "epsim: %" PRId64 ".%06" PRId64 " s simulated in %" PRId64 ":%02" PRId64 ", %" PRIu64
             " messages, %" PRId64 " threads",
             progress.time_ps / SECOND, progress.time_ps % SECOND / MICROSECOND, elapsed_s / 60,
             elapsed_s % 60, simulation->stats.message_count, simulation->stats.threads.current);
    status_line_draw(text);
}

void run_progress_stop(void)
{
    progress.simulation = nullptr;
    status_line_erase();
}
