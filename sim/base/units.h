/* Locale-independent parsing and formatting of quantities in SimGrid's units. */
#pragma once

#include <glib.h>

/* Values are stored in the base unit given for each enumerator. */
typedef enum {
    UNIT_TIME,      /* seconds: 150ns, 2us, 1.5s, 3m */
    UNIT_BYTES,     /* bytes: 512B, 64KiB, 2GB */
    UNIT_BANDWIDTH, /* bytes per second: 12.5GBps, 100Gbps */
    UNIT_SPEED,     /* floating-point operations per second: 1Gf, 2gigaflops */
    UNIT_RATE,      /* events per second: 7M/s, 7M */
    UNIT_NONE,      /* a plain number: 0.5 */
} Unit;

/* Parses `text` as a finite, non-negative number with an optional suffix of `unit`; a number
 * without a suffix is in the base unit. Spaces may surround both. `error` quotes `text` and gives
 * the expected format. */
bool units_parse(const char *text, Unit unit, double *value, GError **error);

/* Returned by value, for use within one expression: puts(units_format(2e-6, UNIT_TIME).text). */
typedef struct {
    char text[48];
} UnitsText;

/* Formats `value` for display, with three or four digits: "1.25 us", "192 GiB", "12.5 GB/s". */
UnitsText units_format(double value, Unit unit);

/* Formats `value` for platform files, with fractions rounded to `digit_count` significant digits:
 * "1.25us", "192GiB", "12.5GBps". */
UnitsText units_serialize(double value, Unit unit, int digit_count);
