/* Prints a sweep or memory document on the terminal. */
#pragma once

#include <stdio.h>

#include "sim/results/result.h"

/* Prints the table, notes, skipped points and verdict of `document` to `stream`. */
void terminal_report_print(const json_t *document, FILE *stream);

/* Prints the simulator's warnings from successful runs to standard error, without duplicates. */
void terminal_report_print_warnings(const json_t *document);

/* Prints each failed point of `document` and the tail of its output to standard error. Returns the
 * exit status of the first failed point, or 0 if no point failed. */
int terminal_report_print_failures(const json_t *document);
