/* Shows the completed run count and the remaining time on standard error, if that is a terminal. */
#pragma once

#include <glib.h>

typedef struct {
    bool is_hidden;
    int completed_count, total_count;
    gint64 start_us;
} ProgressBar;

ProgressBar progress_bar_new(bool is_hidden);
void progress_bar_draw(const ProgressBar *bar);
void progress_bar_erase(const ProgressBar *bar);
