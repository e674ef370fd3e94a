/* A transient line on the terminal, below all other output. */
#pragma once

/* Returns true if standard error is a terminal that can erase a line. */
bool status_line_is_supported(void);

/* Replaces the line with `text`, cut to the terminal's width. Does nothing in a background job,
 * after an unterminated line, or if status_line_erase() was called since the previous call, since
 * output may be in progress. Async-signal-safe. */
void status_line_draw(const char *text);

/* Must precede other output to the terminal. Async-signal-safe. */
void status_line_erase(void);

/* Records whether the other output ends in an unterminated line, which drawing would destroy. */
void status_line_set_line_open(bool is_open);
