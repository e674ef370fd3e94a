/* The page of `epsim run --report`: a single self-contained HTML file. */
#include <inttypes.h>

#include "sim/base/units.h"
#include "traces/page/charts.h"
#include "traces/page/timeline_data.h"

static const unsigned char style[] = {
#embed "common.css" suffix(, )
#embed "page.css" suffix(, 0)
};

static const unsigned char script[] = {
#embed "common.js" suffix(, )
#embed "trace_data.js" suffix(, )
#embed "timeline.js" suffix(, )
#embed "page.js" suffix(, 0)
};

typedef struct {
    TraceSummary summary;
    FILE *stream;
    const RunConfig *config;
} PageWriter;

static char *format_escaped_command(const RunConfig *config)
{
    g_autoptr(GString) command = g_string_new("");
    for (int app = 0; app < config->app_count; app++) {
        g_autofree char *arguments = g_strjoinv(" ", config->apps[app].argv);
        g_string_append_printf(command, "%s%s", app ? " : " : "", arguments);
    }
    g_autofree char *valid = g_utf8_make_valid(command->str, -1);
    return g_markup_escape_text(valid, -1);
}

static void write_metrics(const TraceSummary *summary, FILE *stream)
{
    static const char *const names[TRACE_KIND_COUNT] = {
        [TRACE_NODE] = "Nodes",         [TRACE_PROCESS] = "Processes", [TRACE_THREAD] = "Threads",
        [TRACE_ENDPOINT] = "Endpoints", [TRACE_CONTEXT] = "Contexts",
    };
    fprintf(stream, "<dl><div><dt>Simulated time<dd>%s</div>",
            units_format(ps_to_seconds(summary->now_ps - summary->start_ps), UNIT_TIME).text);
    for (TraceKind kind = 0; kind < TRACE_KIND_COUNT; kind++)
        if (names[kind])
            fprintf(stream, "<div><dt>%s<dd>%d</div>", names[kind],
                    summary->container_counts[kind]);
    fprintf(stream,
            "<div><dt>Messages<dd id=\"messages\">%" PRIu64 "</div><div><dt>Sent<dd>%s</div>",
            summary->volume.message_count, units_format(summary->volume.bytes, UNIT_BYTES).text);
    if (summary->unreceived_count)
        fprintf(stream, "<div><dt>Not received<dd>%" PRIu64 "</div>", summary->unreceived_count);
    fputs("</dl>\n", stream);
}

static void write_timeline(const TraceSummary *summary, FILE *stream)
{
    fputs(
        "<section><h2>Timeline</h2>\n<noscript>The timeline requires JavaScript.</noscript>"
        "<p class=\"notes\">Drag a rectangle to zoom, or scroll with Ctrl for time and with Shift "
        "for threads. Double-click to show all. A row of several threads is divided by their time "
        "per category. ",
        stream);
    if (summary->gap_count)
        fputs("Dashed lines mark long start-up intervals, which are omitted. ", stream);
    if (!summary->exact)
        fputs("<b>This run is too large for single calls</b>, so rows show time steps. To see "
              "calls, restrict the trace with --trace-ranks, --trace-from and --trace-to.",
              stream);
    fputs("</p>\n<div id=\"controls\"><nav></nav><div id=\"legend\"></div>"
          "<div class=\"plot\"><div class=\"ticks\"></div></div></div>\n"
          "<div class=\"plot\"><div class=\"labels\" id=\"row-labels\"></div>"
          "<div><canvas id=\"timeline\" role=\"img\" "
          "aria-label=\"timeline\"></canvas></div></div></section>\n",
          stream);
}

static void write_memory(const TraceSummary *summary, FILE *stream)
{
    g_autofree char *html = g_markup_printf_escaped(
        "<h2>Memory of the fullest node</h2>\n<p class=\"notes\">%s.</p>\n<div class=\"plot\">"
        "<div class=\"labels\"><div id=\"peak\"></div><div>0</div></div>"
        "<div><canvas id=\"memory\" role=\"img\" aria-label=\"memory\"></canvas></div>"
        "<div class=\"ticks\"></div></div>\n",
        summary->writer.memory_note);
    fputs(html, stream);
}

/* The script fills the table. `headings` is null-terminated, and the rows start in descending order
 * of column `sorted_index`. */
static void write_empty_table(const char *id, const char *const *headings, int sorted_index,
                              FILE *stream)
{
    fprintf(stream, "<div class=\"scroll\"><table id=\"%s\"><thead><tr>", id);
    for (int i = 0; headings[i]; i++)
        fprintf(stream, "<th%s><button>%s</button>",
                i == sorted_index ? " aria-sort=\"descending\"" : "", headings[i]);
    fputs("<tbody></table></div>\n", stream);
}

static void write_tables(const TraceSummary *summary, FILE *stream)
{
    fprintf(stream,
            "<div class=\"pair\"><section><h2>Time per call</h2>\n<p class=\"notes\">%s A state "
            "includes the states "
            "inside it. Click a location to zoom to it.</p>\n",
            summary->exact ? "The calls in the timeline's view, summed over its threads."
                           : "The calls of all threads that end in the timeline's time range.");
    write_empty_table("calls",
                      (const char *[]){ "State", "Count", "Total", "Mean", "Longest",
                                        "Location of the longest", nullptr },
                      2, stream);
    fputs(
        "</section><section><h2>Threads that wait longest</h2>\n<p class=\"notes\">Time in MPI or "
        "waiting for threads, in the timeline's view.</p>\n",
        stream);
    write_empty_table("threads", (const char *[]){ "Thread", "Time", "Share", "Mostly", nullptr },
                      1, stream);
    fputs("</section></div>\n", stream);
}

static void write_provenance(const json_t *result, FILE *stream)
{
    g_autofree char *html = g_markup_printf_escaped(
        "<h2>To reproduce</h2>\n<pre id=\"command\">%s</pre>\n"
        "<ul class=\"notes\"><li>%s</li><li>Platform: %s</li></ul>\n",
        json_string_value(json_object_get(result, "command")),
        json_string_value(json_object_get(result, "version")),
        json_string_value(json_object_get(json_object_get(result, "config"), "platform")));
    fputs(html, stream);
}

static void write_body(const TraceSummary *summary, const RunConfig *config, FILE *stream)
{
    write_metrics(summary, stream);
    if (config->trace_ranks || config->trace_start_ps || config->trace_end_ps)
        fputs("<p class=\"notes\">All metrics cover only the selected ranks and time range.</p>\n",
              stream);
    chart_draw_profile(summary->writer.result, stream);
    write_timeline(summary, stream);
    write_memory(summary, stream);
    write_tables(summary, stream);
    fprintf(stream,
            "<h2>Communication matrix</h2>\n<p class=\"notes\">Rows send to "
            "columns, over the whole trace; a stronger colour is more bytes.%s</p>\n<div "
            "class=\"scroll\">",
            config->trace_collectives ? ""
                                      : " --trace-collectives adds the collectives' messages.");
    chart_draw_matrix(summary, stream);
    fputs("</div>\n", stream);
    write_provenance(summary->writer.result, stream);
}

static void write_scripts(const TraceSummary *summary, const RunConfig *config, FILE *stream)
{
    json_t *data = timeline_data_encode(summary);
    json_object_set_new(data, "hasRankFilter", json_boolean(config->trace_ranks));
    json_object_set(
        data, "criticalPath",
        json_object_get(json_object_get(summary->writer.result, "profile"), "timeline"));
    g_autofree char *json = json_dumps(data, JSON_COMPACT);
    json_decref(data);
    /* A "<" in a name could end the script element. */
    g_autoptr(GString) escaped = g_string_new(json);
    g_string_replace(escaped, "<", "\\u003c", 0);
    fprintf(stream,
            "<script id=\"trace\" type=\"application/json\">%s</script>\n<script>\n\"use "
            "strict\";\n%s</script>",
            escaped->str, script);
}

static void finish_page(TraceWriter *writer, Picoseconds time_ps)
{
    PageWriter *page = (PageWriter *)writer;
    g_autofree char *command = format_escaped_command(page->config);
    trace_summary_finalize(&page->summary, time_ps);
    fprintf(page->stream,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n"
            "<title>epsim: %s</title>\n<style>\n%s</style></head>\n<body><h1>epsim run "
            "<span>%s</span></h1>\n",
            command, style, command);
    write_body(&page->summary, page->config, page->stream);
    write_scripts(&page->summary, page->config, page->stream);
    fputs("</body></html>\n", page->stream);
    trace_summary_clear(&page->summary);
    g_free(page);
}

TraceWriter *page_writer_new(FILE *stream, const RunConfig *config)
{
    PageWriter *page = g_new0(PageWriter, 1);
    trace_summary_init(&page->summary, config->trace_start_ps);
    page->summary.writer.finish = finish_page;
    page->stream = stream;
    page->config = config;
    return &page->summary.writer;
}
