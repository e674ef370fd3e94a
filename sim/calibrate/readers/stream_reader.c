#include <math.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/calibrate/readers/readers.h"

/* STREAM's own version prints these values before its table. */
typedef struct {
    double thread_count, total_mebibytes;
} StreamHeader;

static constexpr StreamHeader EMPTY_HEADER = { 1, NAN };

/* If `line` contains `label`, stores the number that follows the label in `*value`. */
static bool parse_labelled_number(const char *line, const char *label, double *value)
{
    if (!strstr(line, label))
        return false;
    const char *start = strstr(line, label) + strlen(label);
    start += strspn(start, " \t=");
    g_autofree char *number = g_strndup(start, strcspn(start, " \t"));
    *value = run_parse_number(number);
    return true;
}

static bool add_triad(RunSet *set, const char *location, StreamHeader header,
                      double megabytes_per_s, GError **error)
{
    const double size_bytes = round(header.total_mebibytes * 0x1p20);
    const CurvePoint point = { size_bytes, size_bytes / (megabytes_per_s * 1e6) };
    if (isnan(size_bytes))
        return diag_fail(error,
                         "%s: no line 'Total memory required' precedes this row; pass STREAM's "
                         "complete output",
                         location);
    if (!run_point_is_plausible(point) ||
        !run_is_valid_count(header.thread_count, MAX_MEASURED_PPN))
        return diag_fail(
            error, "%s: the rate, memory size or thread count of this STREAM run is out of range",
            location);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof point);
    g_array_append_val(points, point);
    const Benchmark benchmark = { .kind = BENCHMARK_TRIAD,
                                  .pair_count = 1,
                                  .window_size = 1,
                                  .thread_count = (int)header.thread_count };
    run_set_add_run(set, benchmark, points, location, true);
    return true;
}

bool stream_reader_read(RunSet *set, const char *path, char *const *lines, GError **error)
{
    StreamHeader header = EMPTY_HEADER;
    for (int i = 0; lines[i]; i++) {
        double megabytes_per_s;
        parse_labelled_number(lines[i], "Total memory required", &header.total_mebibytes);
        parse_labelled_number(lines[i], "Number of Threads requested", &header.thread_count);
        parse_labelled_number(lines[i], "Number of Threads counted", &header.thread_count);
        if (strstr(lines[i], "Failed Validation"))
            return diag_fail(error, "%s:%d: STREAM's validation failed; remove that run", path,
                             i + 1);
        if (!parse_labelled_number(lines[i], "Triad:", &megabytes_per_s))
            continue;
        g_autofree char *location = g_strdup_printf("%s:%d", path, i + 1);
        if (!add_triad(set, location, header, megabytes_per_s, error))
            return false;
        header = EMPTY_HEADER;
    }
    return true;
}
