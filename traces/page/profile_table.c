/* The tables of a run's profile. */
#include "sim/base/units.h"
#include "traces/page/charts.h"

static constexpr size_t MAX_ROW_COUNT = 12;

typedef struct {
    const char *title, *key; /* a `key` that ends in "_s" or "_bytes" has that unit */
} ProfileColumn;

/* The key "causes" shows the first of that list. */
static void write_cell(const json_t *row, const char *key, FILE *page)
{
    const json_t *value = json_object_get(row, key), *cause = json_array_get(value, 0);
    if (json_is_number(value)) {
        const double number = json_number_value(value);
        fprintf(page, "<td data-sort-key=\"%.9g\">", number);
        if (g_str_equal(key, "rank"))
            fprintf(page, "%.0f", number);
        else
            fputs(units_format(number, g_str_has_suffix(key, "_s") ? UNIT_TIME : UNIT_BYTES).text,
                  page);
        return;
    }
    g_autofree char *html =
        cause ? g_markup_printf_escaped("%s at %s",
                                        json_string_value(json_object_get(cause, "function")),
                                        json_string_value(json_object_get(cause, "location")))
              : g_markup_escape_text(json_string_value(value) ?: "", -1);
    fprintf(page, "<td>%s", html);
}

static void write_efficiencies(const json_t *efficiency, FILE *page)
{
    static const ProfileColumn factors[] = {
        { "Parallel efficiency", "parallel" },
        { "= load balance", "load_balance" },
        { "× serialization", "serialization" },
        { "× transfer", "transfer" },
        { "× OpenMP", "openmp" },
    };
    if (!efficiency)
        return;
    fputs("<dl id=\"efficiency\">", page);
    for (size_t i = 0; i < G_N_ELEMENTS(factors); i++)
        fprintf(page, "<div><dt>%s<dd>%.0f%%</div>", factors[i].title,
                100 * json_number_value(json_object_get(efficiency, factors[i].key)));
    fputs("</dl>\n", page);
}

/* `columns` ends with a zeroed element. */
static void write_table(const char *title, const json_t *rows, const ProfileColumn *columns,
                        FILE *page)
{
    if (json_array_size(rows) == 0)
        return;
    fprintf(page, "<h2>%s</h2>\n<table class=\"profile\"><thead><tr>", title);
    for (const ProfileColumn *column = columns; column->key; column++)
        fprintf(page, "<th><button>%s</button>", column->title);
    fputs("<tbody>", page);
    for (size_t i = 0; i < MIN(json_array_size(rows), MAX_ROW_COUNT); i++) {
        fputs("\n<tr>", page);
        for (const ProfileColumn *column = columns; column->key; column++)
            write_cell(json_array_get(rows, i), column->key, page);
    }
    fputs("</table>\n", page);
}

void chart_draw_profile(const json_t *result, FILE *page)
{
    /* clang-format off */
    static const ProfileColumn diagnosis[] = {
        { "Cause", "cause" }, { "Function", "function" }, { "Line", "location" },
        { "Call", "call" }, { "Only on rank", "rank" }, { "Gain if removed", "gain_s" }, { } };
    static const ProfileColumn critical_path[] = {
        { "Function", "function" }, { "Rank", "rank" }, { "Time", "time_s" }, { } };
    static const ProfileColumn waits[] = {
        { "Kind", "kind" }, { "Call", "call" }, { "Function", "function" }, { "Line", "location" },
        { "Time of all threads", "time_s" }, { "Mainly caused by", "causes" }, { } };
    static const ProfileColumn allocations[] = {
        { "Function", "function" }, { "Line", "location" }, { "Called from", "caller_location" },
        { "At the peak", "peak_bytes" },
        { "Shareable by threads", "shareable_bytes" }, { } };
    /* clang-format on */
    const json_t *profile = json_object_get(result, "profile");
    write_efficiencies(json_object_get(profile, "efficiency"), page);
    write_table("Diagnosis", json_object_get(profile, "diagnosis"), diagnosis, page);
    write_table("Critical path", json_object_get(result, "critical_path"), critical_path, page);
    write_table("Waiting", json_object_get(profile, "waits"), waits, page);
    write_table("Allocation sites", json_object_get(json_object_get(profile, "memory"), "sites"),
                allocations, page);
}
