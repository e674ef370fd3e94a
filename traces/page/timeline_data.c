#include "traces/page/timeline_data.h"

#include <math.h>

/* A bin's time in a category is stored in these fractions of the bin's total time. */
static constexpr int BIN_SHARE_SCALE = 127;

/* Appends `value` as unsigned LEB128. */
static void append_varint(GByteArray *bytes, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_byte_array_append(bytes, &(guint8){ value | 0x80 }, 1);
    g_byte_array_append(bytes, &(guint8){ value }, 1);
}

/* Each event is the time since the previous event, then 0 for an end or the state's index + 1. */
static void append_events(GByteArray *bytes, const GArray *events)
{
    Picoseconds previous_ps = 0;
    for (guint i = 0; events && i < events->len; i++) {
        const StateEvent *event = &g_array_index(events, StateEvent, i);
        append_varint(bytes, event->time_ps - previous_ps);
        append_varint(bytes, event->state ? event->state->index + 1 : 0);
        previous_ps = event->time_ps;
    }
}

/* A bin is a bit mask of its categories, then the share of each. Shares are rounded cumulatively,
 * so that rounding leaves no gap. The shares of a single thread that ran for part of the bin sum to
 * less than BIN_SHARE_SCALE. */
static void append_bin(GByteArray *bytes, const double *time_ps, double width_ps)
{
    double total_ps = 0, sum_ps = 0;
    unsigned category_mask = 0;
    for (StateCategory category = 0; category < CATEGORY_COUNT; category++) {
        total_ps += time_ps[category];
        category_mask |= (time_ps[category] > 0) << category;
    }
    append_varint(bytes, category_mask);
    const double scale = BIN_SHARE_SCALE / MAX(total_ps, width_ps);
    for (StateCategory category = 0; category < CATEGORY_COUNT; category++) {
        const long previous_share = lround(sum_ps * scale);
        sum_ps += time_ps[category];
        if (time_ps[category] > 0)
            append_varint(bytes, lround(sum_ps * scale) - previous_share);
    }
}

static json_t *encode_row(const TraceSummary *summary, int slot)
{
    const TimelineRow *row = &summary->rows[slot];
    const Picoseconds width_ps = trace_summary_get_bin_width(summary, summary->row_bin_count);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    append_events(bytes, row->events);
    for (int bin = 0; !summary->exact && bin * width_ps < summary->offset_ps; bin++)
        append_bin(bytes, row->time_ps[bin],
                   (double)MIN(width_ps, summary->offset_ps - bin * width_ps));
    g_autofree char *label = axis_format_label(&summary->threads, slot);
    g_autofree char *base64 = g_base64_encode(bytes->data, bytes->len);
    const TraceContainer *first = summary->threads.groups[slot].first;
    return json_pack("[ssii]", label, base64, first->parent->ordinal, first->ordinal);
}

static json_t *encode_state(const TraceSummary *summary, const StateTotal *total,
                            const int *rows_by_slot)
{
    json_t *bins = json_array();
    for (int i = 0; !summary->exact && i < STATE_BIN_COUNT; i++) {
        const StateBin *bin = &total->bins[i];
        if (bin->count)
            json_array_append_new(
                bins,
                json_pack("[iIfIIi]", i, (json_int_t)bin->count, bin->total_ps,
                          (json_int_t)bin->longest_ps, (json_int_t)bin->longest_start_ps,
                          rows_by_slot[axis_get_slot(&summary->threads, bin->longest_thread)]));
    }
    return json_pack("{ss si so}", "name", total->state->name, "category", total->state->category,
                     "bins", bins);
}

static void add_rows_and_states(json_t *data, const TraceSummary *summary)
{
    g_autofree int *slots = axis_sort_slots(&summary->threads);
    g_autofree int *rows_by_slot = g_new(int, summary->threads.group_count + 1);
    json_t *rows = json_array(), *states = json_array();
    for (int row = 0; row < summary->threads.group_count; row++) {
        rows_by_slot[slots[row]] = row;
        json_array_append_new(rows, encode_row(summary, slots[row]));
    }
    for (guint i = 0; i < summary->totals->len; i++) {
        const StateTotal *total = &g_array_index(summary->totals, StateTotal, i);
        json_array_append_new(states, total->state ? encode_state(summary, total, rows_by_slot)
                                                   : json_null());
    }
    json_object_set_new(data, "rows", rows);
    json_object_set_new(data, "states", states);
}

json_t *timeline_data_encode(const TraceSummary *summary)
{
    json_t *categories = json_array(), *gaps = json_array(), *memory = json_array();
    for (StateCategory category = 0; category < CATEGORY_COUNT; category++)
        json_array_append_new(
            categories, json_pack("{ss so sb}", "name", category_styles[category].name, "colour",
                                  json_sprintf("#%06x", category_styles[category].colour), "isWait",
                                  category != CATEGORY_COMPUTE && category != CATEGORY_STARTUP));
    for (int i = 0; i < summary->gap_count; i++)
        json_array_append_new(gaps, json_pack("[II]", (json_int_t)summary->gaps[i].offset_ps,
                                              (json_int_t)summary->gaps[i].duration_ps));
    for (int bin = 0; bin <= summary->offset_ps / summary->bin_width_ps; bin++)
        json_array_append_new(memory, json_integer(summary->memory_bytes[bin]));
    json_t *data = json_pack(
        "{sI sI sb sI sI sI si so so so}", "startPs", (json_int_t)summary->start_ps, "spanPs",
        (json_int_t)summary->offset_ps, "isExact", summary->exact, "memoryBinPs",
        (json_int_t)summary->bin_width_ps, "rowBinPs",
        (json_int_t)trace_summary_get_bin_width(summary, summary->row_bin_count), "stateBinPs",
        (json_int_t)trace_summary_get_bin_width(summary, STATE_BIN_COUNT), "shareScale",
        BIN_SHARE_SCALE, "categories", categories, "gaps", gaps, "memoryBytes", memory);
    add_rows_and_states(data, summary);
    return data;
}
