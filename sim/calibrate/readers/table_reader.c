#include <math.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/calibrate/readers/readers.h"
#include "sim/calibrate/readers/table_title.h"

static constexpr size_t MAX_LINE_BYTES = 1000;
static constexpr unsigned MAX_ROW_COUNT = 1024;
static constexpr int MAX_PROCESS_COUNT = 1 << 20;
static constexpr int MAX_COLUMN_COUNT = 8;

typedef struct {
    RunSet *set;
    const char *path;
    int line_number;
    LaunchParams launch; /* the command line's, as changed by the file's "# epsim:" lines */
    GRegex *title_regex, *osu_row_regex, *imb_row_regex;

    /* The table being parsed; `points` is nullptr outside a table. */
    GArray *points;
    TableTitle title;
    char *title_location;
    char *line_prefix; /* the prefix that a launcher added to each line of the table */
    int process_count; /* printed by IMB */
    bool has_idle_processes, follows_foreign_line, has_assumed_window;
} TableReader;

static void skip_table(TableReader *reader, const char *reason)
{
    run_set_report_unused(reader->set, "%s: %s", reader->title_location, reason);
    g_clear_pointer(&reader->points, g_array_unref);
}

/* IMB prints the number of processes, which fill the nodes in order. */
static const char *place_collective(const TableReader *reader, Benchmark *benchmark)
{
    const int process_count = reader->process_count;
    benchmark->ppn = reader->launch.ppn ? reader->launch.ppn : reader->set->core_count;
    benchmark->node_count = reader->launch.node_count;
    if (benchmark->ppn == 0 || (process_count == 0 && benchmark->node_count == 0))
        return "the placement is unknown; pass --nodes and --ppn, or put a line such as "
               "'# epsim: nodes=2 ppn=32' before the table";
    if (process_count > 0) {
        benchmark->ppn = MIN(benchmark->ppn, process_count);
        benchmark->node_count = process_count / benchmark->ppn;
    }
    return process_count % benchmark->ppn ? "the processes do not fill their last node" : nullptr;
}

/* Returns the reason why the table cannot be used, or nullptr. With further processes idle, IMB's
 * ranks 0 and 1 share a node unless there is one process per node. */
static const char *place_table(const TableReader *reader, Benchmark *benchmark)
{
    if (benchmark->kind == BENCHMARK_COLLECTIVE || benchmark->kind == BENCHMARK_SENDRECV)
        return place_collective(reader, benchmark);
    const int ppn = reader->launch.ppn;
    const bool is_one_node =
        reader->launch.node_count == 1 ||
        (reader->title.is_imb && (ppn ? reader->process_count <= ppn : reader->has_idle_processes));
    return run_place_benchmark(benchmark, is_one_node ? 1 : 2)
               ? nullptr
               : "inside a node, only the latency and one-way bandwidth of one pair are fitted";
}

static void end_table(TableReader *reader)
{
    if (!reader->points)
        return;
    Benchmark benchmark = reader->title.benchmark;
    const char *reason = reader->points->len ? place_table(reader, &benchmark)
                                             : "no row with a size and a value follows the title";
    if (reason) {
        skip_table(reader, reason);
        return;
    }
    reader->set->has_assumed_window |= reader->has_assumed_window;
    run_set_add_run(reader->set, benchmark, reader->points, reader->title_location,
                    reader->title.has_unknown_pair_count);
    g_clear_pointer(&reader->points, g_array_unref);
}

static void set_default_parameters(TableReader *reader)
{
    Benchmark *benchmark = &reader->title.benchmark;
    const bool has_window =
        benchmark->kind >= BENCHMARK_MULTI_PAIR && benchmark->kind <= BENCHMARK_BIDIRECTIONAL;
    reader->has_assumed_window = has_window && !reader->launch.window_size;
    benchmark->pair_count = benchmark->kind != BENCHMARK_MULTI_PAIR;
    benchmark->window_size = !has_window                  ? 1
                             : reader->launch.window_size ? reader->launch.window_size
                                                          : DEFAULT_WINDOW_SIZE;
    /* osu_latency_mt's default, which older versions do not print. */
    benchmark->thread_count = benchmark->kind == BENCHMARK_THREAD_LATENCY ? 2 : 0;
}

static void begin_table(TableReader *reader, const GMatchInfo *match)
{
    end_table(reader);
    g_free(reader->line_prefix);
    g_free(reader->title_location);
    reader->line_prefix = g_match_info_fetch(match, 1);
    reader->title_location = g_strdup_printf("%s:%d", reader->path, reader->line_number);
    reader->process_count = 0;
    reader->has_idle_processes = reader->follows_foreign_line = false;
    g_autofree char *title = g_match_info_fetch(match, 2);
    if (!table_title_parse(title, &reader->title)) {
        skip_table(reader, "calibration has no model of this benchmark");
        return;
    }
    reader->points = g_array_new(false, false, sizeof(CurvePoint));
    set_default_parameters(reader);
}

static char *format_line_problem(const TableReader *reader, const char *cause, const char *text)
{
    g_autofree char *escaped_text = g_strescape(text, nullptr);
    return g_strdup_printf("%s:%d: '%.80s': %s", reader->path, reader->line_number, escaped_text,
                           cause);
}

static bool report_line_error(const TableReader *reader, GError **error, const char *cause,
                              const char *text)
{
    g_autofree char *message = format_line_problem(reader, cause, text);
    return diag_fail(error, "%s", message);
}

/* If group 1 of `pattern` matches in `text`, stores it in `*count`. Returns false if that group is
 * not an integer from 1 to `limit`. */
static bool parse_count(const char *text, const char *pattern, int limit, int *count)
{
    g_auto(GStrv) parts = g_regex_split_simple(pattern, text, G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) < 2)
        return true;
    const double value = run_parse_number(parts[1]);
    if (run_is_valid_count(value, limit))
        *count = (int)value;
    return run_is_valid_count(value, limit);
}

static bool parse_launch_line(TableReader *reader, const char *text, GError **error)
{
    end_table(reader);
    LaunchParams *launch = &reader->launch;
    *launch = reader->set->launch;
    return (g_regex_match_simple("epsim:(\\s+(nodes|ppn|window)=\\d+)*\\s*$", text, 0, 0) &&
            parse_count(text, "nodes=(\\d+)", MAX_PROCESS_COUNT, &launch->node_count) &&
            parse_count(text, "ppn=(\\d+)", MAX_MEASURED_PPN, &launch->ppn) &&
            parse_count(text, "window=(\\d+)", MAX_WINDOW_SIZE, &launch->window_size)) ||
           report_line_error(reader, error,
                             "expected positive counts, as in '# epsim: nodes=2 ppn=32 window=64'",
                             text);
}

static bool parse_parameters(TableReader *reader, const char *text, GError **error)
{
    Benchmark *benchmark = &reader->title.benchmark;
    reader->has_idle_processes |= strstr(text, "additional process") != nullptr;
    reader->has_assumed_window &= !strstr(text, "window size:");
    if (!parse_count(text, "(?:pairs|Sender threads):\\s*([^\\s\\]]+)", MAX_MEASURED_PPN,
                     &benchmark->pair_count) ||
        !parse_count(text, "window\\s+size:\\s*([^\\s\\]]+)", MAX_WINDOW_SIZE,
                     &benchmark->window_size) ||
        !parse_count(text, "Receiver threads:\\s*(\\S+)", MAX_MEASURED_PPN,
                     &benchmark->thread_count) ||
        !parse_count(text, "#processes\\s*=\\s*(\\S+)", MAX_PROCESS_COUNT, &reader->process_count))
        return report_line_error(reader, error,
                                 "the pair count must be from 1 to 16384, and the window size and "
                                 "process count from 1 to 1048576",
                                 text);
    if (reader->title.is_imb && reader->process_count > 1 &&
        (benchmark->kind == BENCHMARK_MULTI_PAIR || benchmark->kind == BENCHMARK_BIDIRECTIONAL))
        benchmark->pair_count = reader->process_count / 2;
    return true;
}

static bool parse_comment(TableReader *reader, const char *text, GError **error)
{
    if (reader->points->len > 0) {
        /* Recent OSU versions print one table per datatype. */
        if (g_regex_match_simple("^#\\s*(Datatype|Size|bytes)", text, G_REGEX_CASELESS, 0)) {
            end_table(reader);
            run_set_report_unused(reader->set, "%s:%d: a further table under one title",
                                  reader->path, reader->line_number);
        }
    } else if (strstr(text, "DEVICE (D)") || strstr(text, "MANAGED (M")) {
        skip_table(reader, "the buffers are on an accelerator");
    } else if (strstr(text, "varied")) {
        skip_table(reader, "the window size varies; run the benchmark without -v or -V");
    } else if (!parse_parameters(reader, text, error)) {
        return false;
    } else if (reader->title.benchmark.kind == BENCHMARK_BIDIRECTIONAL &&
               reader->title.benchmark.pair_count > 1) {
        skip_table(reader, "bidirectional bandwidth is fitted for one pair only");
    }
    return true;
}

/* Prefers `messages_per_s`, which has more significant digits than `megabytes_per_s` unless the
 * line was truncated. */
static double compute_window_time_s(const Benchmark *benchmark, double size_bytes,
                                    double megabytes_per_s, double messages_per_s)
{
    const bool is_rate_consistent =
        fabs(messages_per_s * size_bytes / 1e6 - megabytes_per_s) <= 0.006 + 0.05 * megabytes_per_s;
    if (!is_rate_consistent)
        messages_per_s = megabytes_per_s * 1e6 / size_bytes;
    const int direction_count = benchmark->kind == BENCHMARK_BIDIRECTIONAL ? 2 : 1;
    return (double)direction_count * benchmark->pair_count * benchmark->window_size /
           messages_per_s;
}

static bool is_barrier(const Benchmark *benchmark)
{
    return g_strcmp0(benchmark->collective, "barrier") == 0;
}

/* IMB's rows have a repetition count after the size, and its collectives the minimum and maximum
 * before the mean. A barrier's row has no size. */
static CurvePoint parse_point(const TableTitle *title, const char *text)
{
    const Benchmark *benchmark = &title->benchmark;
    g_auto(GStrv) fields = g_regex_split_simple("\\s+", text, 0, 0);
    const int first_column = is_barrier(benchmark), field_count = (int)g_strv_length(fields);
    double columns[MAX_COLUMN_COUNT] = { 0 };
    for (int i = first_column; i < MAX_COLUMN_COUNT; i++)
        columns[i] =
            i - first_column < field_count ? run_parse_number(fields[i - first_column]) : NAN;
    const double *values = columns + 1 + title->is_imb;
    if (benchmark->kind >= BENCHMARK_MULTI_PAIR && benchmark->kind <= BENCHMARK_BIDIRECTIONAL)
        return (CurvePoint){ columns[0],
                             compute_window_time_s(benchmark, columns[0], values[0], values[1]) };
    const bool has_range = title->is_imb && benchmark->kind != BENCHMARK_LATENCY;
    return (CurvePoint){ columns[0], values[has_range ? 2 : 0] * 1e-6 };
}

/* After another program's output, only a doubled or restarted size continues the table. */
static bool is_next_row(const TableReader *reader, double size_bytes)
{
    const GArray *points = reader->points;
    const double previous_bytes =
        points->len ? g_array_index(points, CurvePoint, points->len - 1).bytes : 0;
    return previous_bytes == 0 || size_bytes == 0 ||
           frexp(size_bytes / previous_bytes, &(int){ 0 }) == 0.5 ||
           (size_bytes > previous_bytes && !reader->follows_foreign_line);
}

static bool add_point(TableReader *reader, CurvePoint point, const char *text, GError **error)
{
    GArray *points = reader->points;
    const Benchmark *benchmark = &reader->title.benchmark;
    if (benchmark->pair_count == 0)
        return report_line_error(reader, error,
                                 "a line '# [ pairs: N ] [ window size: N ]' must precede the rows",
                                 text);
    if (point.bytes == 0 && (benchmark->window_size > 1 || benchmark->collective) &&
        !is_barrier(benchmark)) {
        g_ptr_array_add(reader->set->unused,
                        format_line_problem(reader, "the row transfers no data", text));
        return true;
    }
    if (!run_point_is_plausible(point))
        return report_line_error(
            reader, error,
            "the size or value is out of range for a network; correct or remove the row", text);
    if (points->len && point.bytes <= g_array_index(points, CurvePoint, points->len - 1).bytes)
        return report_line_error(reader, error,
                                 "sizes must increase; start each run with a title line", text);
    if (points->len == MAX_ROW_COUNT)
        return report_line_error(reader, error, "the limit is 1024 rows in a table", text);
    g_array_append_val(points, point);
    return true;
}

static bool parse_row(TableReader *reader, const char *text, GError **error)
{
    const TableTitle *title = &reader->title;
    g_autofree char *row = g_strconcat(is_barrier(&title->benchmark) ? "0 " : "", text, nullptr);
    if (g_regex_match(title->is_imb ? reader->imb_row_regex : reader->osu_row_regex, row, 0,
                      nullptr)) {
        const CurvePoint point = parse_point(title, text);
        if (is_next_row(reader, point.bytes)) {
            reader->follows_foreign_line = false;
            return add_point(reader, point, text, error);
        }
    }
    reader->follows_foreign_line |= *text != '\0';
    if (g_regex_match_simple("^\\d|\\d[.,]\\d+$", text, 0, 0))
        g_ptr_array_add(reader->set->unused,
                        format_line_problem(reader,
                                            strstr(text, "Fail")
                                                ? "the validation failed"
                                                : "not a well-formed row of this table",
                                            text));
    return true;
}

/* Prefixes such as "0: " or a timestamp differ between lines only in their digits. */
static const char *skip_line_prefix(const char *prefix, const char *line)
{
    size_t i = 0;
    while (prefix[i] &&
           (prefix[i] == line[i] || (g_ascii_isdigit(prefix[i]) && g_ascii_isdigit(line[i]))))
        i++;
    return prefix[i] ? line : line + i;
}

static bool parse_line(TableReader *reader, const char *line, GError **error)
{
    if (strlen(line) > MAX_LINE_BYTES) {
        if (reader->points)
            g_ptr_array_add(reader->set->unused,
                            format_line_problem(reader, "the line is too long for a row", line));
        return true;
    }
    g_autoptr(GMatchInfo) match = nullptr;
    if (strstr(line, "# epsim:"))
        return parse_launch_line(reader, line, error);
    if (strchr(line, '#') && g_regex_match(reader->title_regex, line, 0, &match)) {
        begin_table(reader, match);
        return true;
    }
    if (!reader->points)
        return true;
    g_autofree char *text = g_strstrip(g_strdup(skip_line_prefix(reader->line_prefix, line)));
    return *text == '#' ? parse_comment(reader, text, error) : parse_row(reader, text, error);
}

static void clear_reader(TableReader *reader)
{
    g_regex_unref(reader->title_regex);
    g_regex_unref(reader->osu_row_regex);
    g_regex_unref(reader->imb_row_regex);
    g_clear_pointer(&reader->points, g_array_unref);
    g_free(reader->line_prefix);
    g_free(reader->title_location);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TableReader, clear_reader)

#define VALUES_PATTERN "\\s+-?(\\d+[.,][\\d.,]+(e[-+]?\\d+)?|nan|inf)(\\s+([\\d.,]+|Pass))*$"

bool table_reader_read(RunSet *set, const char *path, char *const *lines, GError **error)
{
    g_auto(TableReader) reader = {
        .set = set,
        .path = path,
        .launch = set->launch,
        .title_regex = g_regex_new("^(.*?)#\\s*((?:OSU|Benchmarking)\\s.*)", 0, 0, nullptr),
        .osu_row_regex = g_regex_new("^\\d+" VALUES_PATTERN, G_REGEX_CASELESS, 0, nullptr),
        .imb_row_regex = g_regex_new("^\\d+\\s+\\d+" VALUES_PATTERN, G_REGEX_CASELESS, 0, nullptr),
    };
    for (reader.line_number = 1; lines[reader.line_number - 1]; reader.line_number++)
        if (!parse_line(&reader, lines[reader.line_number - 1], error))
            return false;
    end_table(&reader);
    return true;
}
