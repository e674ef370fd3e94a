#include "sim/sweep/split.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/config/option_value.h"

/* Each split uses every core and has the same number of threads on each endpoint. */
static void add_balanced_splits(int core_count, bool leave_endpoints_unset, GArray *splits)
{
    for (int ppn = 1; ppn <= core_count; ppn++) {
        if (core_count % ppn != 0)
            continue;
        NodeSplit split = { .ppn = ppn, .thread_count = core_count / ppn };
        for (split.endpoint_count = 1;
             !leave_endpoints_unset && split.endpoint_count < split.thread_count &&
             split.thread_count % split.endpoint_count == 0;
             split.endpoint_count *= 2)
            g_array_append_val(splits, split);
        split.endpoint_count = leave_endpoints_unset ? 0 : split.thread_count;
        g_array_append_val(splits, split);
    }
}

static bool parse_explicit_splits(const char *text, GArray *splits)
{
    g_auto(GStrv) parts = g_regex_split_simple("[xX]|\xc3\x97", text, G_REGEX_RAW, 0);
    const guint part_count = g_strv_length(parts);
    Config parsed = { 0 };
    if (part_count < 2 || part_count > 3 ||
        !option_apply_value(option_find("ppn"), parts[0], &parsed, nullptr) ||
        !option_apply_value(option_find("threads"), parts[1], &parsed, nullptr))
        return false;

    g_auto(GStrv) endpoint_counts = g_strsplit(part_count == 3 ? parts[2] : "", "/", -1);
    for (guint i = 0; i < MAX(1, g_strv_length(endpoint_counts)); i++) {
        if (endpoint_counts[i] &&
            !option_apply_value(option_find("endpoints"), endpoint_counts[i], &parsed, nullptr))
            return false;
        const NodeSplit split = { parsed.run.ppn, parsed.run.thread_count,
                                  parsed.run.endpoint_count };
        g_array_append_val(splits, split);
    }
    return true;
}

bool split_parse(const char *text, int core_count, bool leave_endpoints_unset, GArray *splits,
                 GError **error)
{
    if (strcmp(text, "all") == 0)
        add_balanced_splits(core_count, leave_endpoints_unset, splits);
    else if (!parse_explicit_splits(text, splits))
        return diag_fail(error,
                         "--split: '%s' is not processes x threads, as in 2x8, or processes x "
                         "threads x endpoints, as in 1x16x4 or 1x16x1/2/4",
                         text);
    return true;
}
