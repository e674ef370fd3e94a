/* Extracts the metric for --lowest and --highest from a program's output. */
#pragma once

#include <glib.h>

/* Sets `metric` from the last match of `pattern` in `text` that has a finite number: the number in
 * the first capture group, or else the next number on the line of the match. Leaves `metric`
 * unchanged if there is no such match or `pattern` is nullptr. */
void output_metric_scan(const GRegex *pattern, const char *text, size_t length_bytes,
                        double *metric);
