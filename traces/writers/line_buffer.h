/* Builds the lines of a trace in a buffer, several times faster than printf(). */
#pragma once

#include <stdio.h>
#include <string.h>

#include "sim/base/picoseconds.h"

/* Names are truncated to MAX_TRACE_NAME_LENGTH characters, so that no line exceeds
 * MAX_TRACE_LINE_BYTES. */
static constexpr int MAX_TRACE_NAME_LENGTH = 160;
static constexpr size_t MAX_TRACE_LINE_BYTES = 4096;

static constexpr size_t LINE_BUFFER_FLUSH_BYTES = 1 << 16;

typedef struct {
    FILE *stream;
    size_t used_bytes;
    char text[LINE_BUFFER_FLUSH_BYTES + MAX_TRACE_LINE_BYTES];
} LineBuffer;

/* Discards the text once the stream's error indicator is set. */
static inline void line_buffer_flush(LineBuffer *buffer)
{
    if (!ferror(buffer->stream))
        fwrite(buffer->text, 1, buffer->used_bytes, buffer->stream);
    buffer->used_bytes = 0;
}

/* Returns the cursor for the next line. Each put_*() function returns the cursor after the text
 * that it wrote. */
static inline char *line_buffer_begin_line(LineBuffer *buffer)
{
    return buffer->text + buffer->used_bytes;
}

static inline void line_buffer_end_line(LineBuffer *buffer, char *cursor)
{
    *cursor = '\n';
    buffer->used_bytes = cursor + 1 - buffer->text;
    if (buffer->used_bytes >= LINE_BUFFER_FLUSH_BYTES)
        line_buffer_flush(buffer);
}

static inline char *put_text(char *cursor, const char *text)
{
    return mempcpy(cursor, text, strlen(text));
}

static inline char *put_digits(char *cursor, uint64_t number, int digit_count)
{
    for (int i = digit_count - 1; i >= 0; i--, number /= 10)
        cursor[i] = (char)('0' + number % 10);
    return cursor + digit_count;
}

static inline char *put_number(char *cursor, int64_t number)
{
    if (number < 0)
        *cursor++ = '-';
    const uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    int digit_count = 1;
    for (uint64_t bound = 10; digit_count < 19 && magnitude >= bound; bound *= 10)
        digit_count++;
    return put_digits(cursor, magnitude, digit_count);
}

/* Writes `time_ps` exactly, in units of `unit_ps`, which must equal 10^decimal_count. */
static inline char *put_time(char *cursor, Picoseconds time_ps, Picoseconds unit_ps,
                             int decimal_count)
{
    cursor = put_number(cursor, time_ps / unit_ps);
    *cursor++ = '.';
    return put_digits(cursor, time_ps % unit_ps, decimal_count);
}
