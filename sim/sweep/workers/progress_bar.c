#include "sim/sweep/workers/progress_bar.h"

#include <stdio.h>
#include <unistd.h>

ProgressBar progress_bar_new(bool is_hidden)
{
    return (ProgressBar){
        .is_hidden =
            is_hidden || !isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0,
        .start_us = g_get_monotonic_time(),
    };
}

void progress_bar_draw(const ProgressBar *bar)
{
    static const char full_bar[] = "########################";
    const int width = (int)sizeof full_bar - 1;
    if (bar->is_hidden || bar->total_count == 0)
        return;

    g_autoptr(GString) line = g_string_new(nullptr);
    g_string_printf(line, "[%-*.*s] %d/%d runs", width,
                    width * bar->completed_count / bar->total_count, full_bar, bar->completed_count,
                    bar->total_count);
    if (bar->completed_count > 0) {
        const double elapsed_s = (double)(g_get_monotonic_time() - bar->start_us) / G_USEC_PER_SEC;
        const long remaining_s =
            (long)(elapsed_s / bar->completed_count * (bar->total_count - bar->completed_count) +
                   0.5);
        g_string_append_printf(line, ", %ld:%02ld left", remaining_s / 60, remaining_s % 60);
    }
    fprintf(stderr, "\r%s\033[K", line->str);
}

void progress_bar_erase(const ProgressBar *bar)
{
    if (!bar->is_hidden)
        fputs("\r\033[K", stderr);
}
