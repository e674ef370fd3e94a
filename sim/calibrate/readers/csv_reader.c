#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/calibrate/readers/readers.h"

static constexpr size_t MAX_LINE_BYTES = 4096;

typedef enum {
    COLUMN_BENCHMARK,
    COLUMN_NODES,
    COLUMN_PPN,
    COLUMN_BYTES,
    COLUMN_TIME,
    COLUMN_THREADS,
    COLUMN_CONTEXTS,
    COLUMN_WINDOW,
    COLUMN_COUNT,
} CsvColumn;

/* The columns up to COLUMN_TIME are required. */
static const char *const column_names[COLUMN_COUNT] = {
    "benchmark", "nodes", "ppn", "bytes", "t_avg_us", "threads", "contexts", "window"
};

static const struct {
    const char *name;
    BenchmarkKind kind;
} benchmark_names[] = {
    { "PingPong", BENCHMARK_LATENCY },
    { "Window", BENCHMARK_MULTI_PAIR },
    { "BiWindow", BENCHMARK_BIDIRECTIONAL },
    { "Sendrecv", BENCHMARK_SENDRECV },
    { "ThreadWindow", BENCHMARK_THREAD_RATE },
    { "Triad", BENCHMARK_TRIAD },
    { "ResidentMemory", BENCHMARK_RESIDENT_MEMORY },
};

typedef struct {
    Benchmark benchmark;
    CurvePoint point;
    int line_number;
} CsvRow;

typedef struct {
    RunSet *set;
    const char *path;
    int line_number;
    GRegex *separator_regex; /* nullptr before the header */
    bool has_comma_separator;
    int field_count;
    int field_indexes[COLUMN_COUNT]; /* -1 for an absent column */
    GArray *rows;
} CsvReader;

static GStrv split_fields(const GRegex *separator_regex, const char *line)
{
    GStrv fields = g_regex_split(separator_regex, line, 0);
    for (char **field = fields; *field; field++)
        g_strstrip(g_strdelimit(*field, "\"", ' '));
    return fields;
}

/* The header's first comma, semicolon or tab is the separator. */
static bool parse_header(CsvReader *reader, const char *line, GError **error)
{
    const char separator = line[strcspn(line, ",;\t")];
    g_autofree char *pattern =
        g_strdup_printf("%c(?=(?:[^\"]*\"[^\"]*\")*[^\"]*$)", separator ? separator : ',');
    g_clear_pointer(&reader->separator_regex, g_regex_unref);
    reader->separator_regex = g_regex_new(pattern, 0, 0, nullptr);
    reader->has_comma_separator = separator == ',';
    g_auto(GStrv) fields = split_fields(reader->separator_regex, line);
    reader->field_count = 0;
    for (CsvColumn column = 0; column < COLUMN_COUNT; column++) {
        int match_count = 0;
        reader->field_indexes[column] = -1;
        for (int i = 0; fields[i]; i++) {
            reader->field_count =
                *fields[i] ? MAX(reader->field_count, i + 1) : reader->field_count;
            if (g_ascii_strcasecmp(fields[i], column_names[column]) == 0 && ++match_count)
                reader->field_indexes[column] = i;
        }
        if (match_count > 1 || (match_count == 0 && column <= COLUMN_TIME))
            return diag_fail(error,
                             "%s:%d: the header has %d columns named '%s'; it needs one each of "
                             "benchmark,nodes,ppn,bytes,t_avg_us",
                             reader->path, reader->line_number, match_count, column_names[column]);
    }
    return true;
}

static const char *get_field(const CsvReader *reader, GStrv fields, CsvColumn column)
{
    const int index = reader->field_indexes[column];
    return index >= 0 && index < (int)g_strv_length(fields) ? fields[index] : "";
}

static bool report_field_error(const CsvReader *reader, GStrv fields, CsvColumn column,
                               const char *expected, GError **error)
{
    g_autofree char *text = g_strescape(get_field(reader, fields, column), nullptr);
    return diag_fail(error, "%s:%d: %s is '%.40s'; expected %s", reader->path, reader->line_number,
                     column_names[column], text, expected);
}

/* An optional column that is absent or empty leaves `*count` unchanged. */
static bool parse_count(const CsvReader *reader, GStrv fields, CsvColumn column, int *count,
                        GError **error)
{
    const char *text = get_field(reader, fields, column);
    if (!*text && column > COLUMN_TIME)
        return true;
    if (!run_is_valid_count(run_parse_number(text), MAX_MEASURED_PPN))
        return report_field_error(reader, fields, column, "an integer from 1 to 16384", error);
    *count = (int)run_parse_number(text);
    return true;
}

static bool find_benchmark(const char *name, Benchmark *benchmark)
{
    *benchmark =
        (Benchmark){ .kind = BENCHMARK_COLLECTIVE, .collective = run_find_collective(name) };
    for (size_t i = 0; i < G_N_ELEMENTS(benchmark_names); i++)
        if (g_ascii_strcasecmp(name, benchmark_names[i].name) == 0)
            benchmark->kind = benchmark_names[i].kind;
    return benchmark->collective || benchmark->kind != BENCHMARK_COLLECTIVE;
}

/* Copies the parameters that `benchmark` has from `given`. Returns false if the placement is of no
 * use. PingPong is between ranks 0 and 1, which share a node unless `ppn` is 1. */
static bool set_parameters(Benchmark *benchmark, Benchmark given)
{
    const BenchmarkKind kind = benchmark->kind;
    const bool has_window = kind == BENCHMARK_MULTI_PAIR || kind == BENCHMARK_BIDIRECTIONAL ||
                            kind == BENCHMARK_THREAD_RATE;
    benchmark->window_size = has_window ? given.window_size : 1;
    benchmark->pair_count = has_window && given.node_count > 1 ? given.ppn : 1;
    if (kind <= BENCHMARK_BIDIRECTIONAL)
        return run_place_benchmark(
                   benchmark, kind == BENCHMARK_LATENCY && given.ppn > 1 ? 1 : given.node_count) &&
               (kind != BENCHMARK_BIDIRECTIONAL || given.ppn == 1);
    if (kind == BENCHMARK_THREAD_RATE)
        benchmark->context_count = MIN(given.context_count, given.thread_count);
    if (kind == BENCHMARK_THREAD_RATE || kind == BENCHMARK_TRIAD)
        benchmark->thread_count = given.thread_count;
    if (kind == BENCHMARK_TRIAD)
        return true;
    benchmark->node_count = given.node_count;
    benchmark->ppn = given.ppn;
    return true;
}

static bool parse_point(const CsvReader *reader, GStrv fields, CsvRow *row, GError **error)
{
    const char *size_text = get_field(reader, fields, COLUMN_BYTES);
    const char *time_text = get_field(reader, fields, COLUMN_TIME);
    row->point = (CurvePoint){ run_parse_number(size_text), run_parse_number(time_text) * 1e-6 };
    if (!run_point_is_plausible((CurvePoint){ row->point.bytes, 1 }) ||
        g_regex_match_simple("[.,]\\d{3}$", size_text, 0, 0))
        return report_field_error(reader, fields, COLUMN_BYTES,
                                  "an integer from 0 to 2^40, without digit grouping", error);
    if (row->benchmark.kind == BENCHMARK_RESIDENT_MEMORY)
        row->point = (CurvePoint){ 0, row->point.bytes };
    else if (!run_point_is_plausible(row->point) ||
             (reader->has_comma_separator &&
              g_regex_match_simple("^[1-9]\\d{0,2},\\d{3}$", time_text, 0, 0)))
        return report_field_error(reader, fields, COLUMN_TIME,
                                  "microseconds from 0.001 to 1e9, without digit grouping", error);
    return true;
}

static void report_unused_row(CsvReader *reader, const char *line, const char *cause)
{
    g_autofree char *text = g_strescape(line, nullptr);
    run_set_report_unused(reader->set, "%s:%d: '%.60s': %s", reader->path, reader->line_number,
                          text, cause);
}

static bool has_extra_field(const CsvReader *reader, GStrv fields)
{
    for (int i = 0; fields[i]; i++)
        if (i >= reader->field_count && *fields[i])
            return true;
    return false;
}

static bool is_empty_collective(const CsvReader *reader, GStrv fields, const Benchmark *benchmark)
{
    return benchmark->collective && !g_str_equal(benchmark->collective, "barrier") &&
           run_parse_number(get_field(reader, fields, COLUMN_BYTES)) == 0;
}

static bool parse_row(CsvReader *reader, const char *line, GError **error)
{
    g_auto(GStrv) fields = split_fields(reader->separator_regex, line);
    CsvRow row = { .line_number = reader->line_number };
    if (!find_benchmark(get_field(reader, fields, COLUMN_BENCHMARK), &row.benchmark)) {
        report_unused_row(reader, line, "calibration has no model of this benchmark");
        return true;
    }
    if (has_extra_field(reader, fields))
        return diag_fail(error,
                         "%s:%d: the row has more fields than the header; quote any value that "
                         "contains the separator",
                         reader->path, reader->line_number);
    const int window_size = reader->set->launch.window_size;
    Benchmark given = { .thread_count = 1,
                        .context_count = 1,
                        .window_size = window_size ? window_size : DEFAULT_WINDOW_SIZE };
    if (!parse_count(reader, fields, COLUMN_NODES, &given.node_count, error) ||
        !parse_count(reader, fields, COLUMN_PPN, &given.ppn, error) ||
        !parse_count(reader, fields, COLUMN_THREADS, &given.thread_count, error) ||
        !parse_count(reader, fields, COLUMN_CONTEXTS, &given.context_count, error) ||
        !parse_count(reader, fields, COLUMN_WINDOW, &given.window_size, error))
        return false;
    if (is_empty_collective(reader, fields, &row.benchmark))
        report_unused_row(reader, line, "an empty collective sends nothing");
    else if (!set_parameters(&row.benchmark, given))
        report_unused_row(reader, line,
                          "bidirectional bandwidth is fitted for one pair on two nodes");
    else if (parse_point(reader, fields, &row, error))
        g_array_append_val(reader->rows, row);
    else
        return false;
    reader->set->has_assumed_window |=
        row.benchmark.window_size > 1 && !window_size && !*get_field(reader, fields, COLUMN_WINDOW);
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const CsvRow *a = left, *b = right;
    const int order = benchmark_compare(&a->benchmark, &b->benchmark);
    return order ? order : (a->point.bytes > b->point.bytes) - (a->point.bytes < b->point.bytes);
}

/* Adds one run for each benchmark, with the lower median of the rows of each size. */
static void add_runs(CsvReader *reader)
{
    g_array_sort(reader->rows, compare_rows);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(CurvePoint));
    g_autofree double *values = g_new(double, reader->rows->len);
    const CsvRow *first = (const CsvRow *)reader->rows->data, *end = first + reader->rows->len;
    for (int count; first < end; first += count) {
        for (count = 0; first + count < end && compare_rows(first, first + count) == 0; count++)
            values[count] = first[count].point.value;
        const CurvePoint point = { first->point.bytes,
                                   gsl_stats_select(values, 1, count, (count - 1) / 2) };
        g_array_append_val(points, point);
        if (first + count < end &&
            benchmark_compare(&first->benchmark, &first[count].benchmark) == 0)
            continue;
        g_autofree char *location = g_strdup_printf("%s:%d", reader->path, first->line_number);
        run_set_add_run(reader->set, first->benchmark, points, location, true);
        g_array_set_size(points, 0);
    }
}

static bool is_header(const char *line)
{
    return g_regex_match_simple(
        "^(?!#)(?=.*(^|[,;\t])[ \"]*benchmark[ \"]*([,;\t]|$))(?=.*(bytes|t_avg_us))", line,
        G_REGEX_CASELESS, 0);
}

static bool parse_line(CsvReader *reader, const char *line, GError **error)
{
    const bool is_too_long = strlen(line) > MAX_LINE_BYTES;
    if (!is_too_long && strcasestr(line, "benchmark") && is_header(line))
        return parse_header(reader, line, error);
    if (!reader->separator_regex || *line == '#' || !line[strspn(line, ",;\t \"")])
        return true;
    if (!is_too_long)
        return parse_row(reader, line, error);
    report_unused_row(reader, line, "the line is too long for a row");
    return true;
}

bool csv_reader_read(RunSet *set, const char *path, char *const *lines, GError **error)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(CsvRow));
    CsvReader reader = { .set = set, .path = path, .rows = rows };
    bool is_valid = true;
    for (reader.line_number = 1; is_valid && lines[reader.line_number - 1]; reader.line_number++)
        is_valid = parse_line(&reader, lines[reader.line_number - 1], error);
    if (is_valid)
        add_runs(&reader);
    g_clear_pointer(&reader.separator_regex, g_regex_unref);
    return is_valid;
}
