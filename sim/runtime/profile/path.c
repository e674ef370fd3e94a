#include "sim/runtime/profile/path.h"

#include "sim/base/pool.h"

static constexpr size_t MIN_COMPACTED_SEGMENT_COUNT = 1 << 12;
/* The newest segments of a path stay unmerged, for the analysis of waiting. */
static constexpr int KEPT_SEGMENT_COUNT = 32;

static Pool segment_pool = POOL_INIT(PathSegment);
static size_t segment_count, compaction_threshold = MIN_COMPACTED_SEGMENT_COUNT;

static guint hash_total(gconstpointer data)
{
    const PathTotal *total = data;
    return ((guint)total->site->index * PROFILE_ACTIVITY_COUNT + total->activity) * 65599 +
           (guint)total->process->id;
}

static gboolean is_same_total(gconstpointer first, gconstpointer second)
{
    const PathTotal *a = first, *b = second;
    return a->site == b->site && a->process == b->process && a->activity == b->activity;
}

static PathSummary *create_summary(void)
{
    PathSummary *summary = g_new0(PathSummary, 1);
    summary->totals = g_hash_table_new_full(hash_total, is_same_total, g_free, nullptr);
    summary->spans = g_array_new(false, false, sizeof(PathSpan));
    return summary;
}

void path_summary_free(PathSummary *summary)
{
    g_hash_table_unref(summary->totals);
    g_array_unref(summary->spans);
    g_free(summary);
}

static void add_total(PathSummary *summary, const PathTotal *addend)
{
    PathTotal **total = &summary->cache[hash_total(addend) % G_N_ELEMENTS(summary->cache)];
    if (!*total || !is_same_total(*total, addend))
        *total = g_hash_table_lookup(summary->totals, addend);
    if (*total)
        (*total)->duration_ps += addend->duration_ps;
    else
        g_hash_table_add(summary->totals, *total = g_memdup2(addend, sizeof *addend));
}

/* Merges `span` into `last`, which precedes it, if they have one thread or `last` is shorter than
 * `resolution_ps`. The longer of the two gives its thread. */
static bool try_merge_span(PathSpan *last, PathSpan span, Picoseconds resolution_ps)
{
    const Picoseconds last_ps = last->end_ps - last->start_ps;
    if (last->thread != span.thread && last_ps >= resolution_ps)
        return false;
    if (span.end_ps - span.start_ps > last_ps)
        last->thread = span.thread;
    last->end_ps = span.end_ps;
    return true;
}

static void coarsen_spans(GArray *array, Picoseconds resolution_ps)
{
    PathSpan *spans = (PathSpan *)array->data;
    guint last = 0;
    for (guint i = 1; i < array->len; i++)
        if (!try_merge_span(&spans[last], spans[i], resolution_ps))
            spans[++last] = spans[i];
    g_array_set_size(array, last + 1);
}

static void add_span(PathSummary *summary, PathSpan span)
{
    GArray *spans = summary->spans;
    if (spans->len && try_merge_span(&g_array_index(spans, PathSpan, spans->len - 1), span, 0))
        return;
    g_array_append_val(spans, span);
    if (spans->len > MAX_PATH_SPANS)
        coarsen_spans(spans, span.end_ps / (MAX_PATH_SPANS / 2));
}

/* `segment` must start where `summary` ends, at `start_ps`. */
static void add_segment(PathSummary *summary, const PathSegment *segment, Picoseconds start_ps)
{
    if (!segment->summary) {
        add_total(summary, &(PathTotal){ segment->site, segment->thread->process, segment->activity,
                                         segment->end_ps - start_ps });
        add_span(summary, (PathSpan){ start_ps, segment->end_ps, segment->thread });
        return;
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, segment->summary->totals);
    for (gpointer total; g_hash_table_iter_next(&iterator, &total, nullptr);)
        add_total(summary, total);
    for (guint i = 0; i < segment->summary->spans->len; i++)
        add_span(summary, g_array_index(segment->summary->spans, PathSpan, i));
}

/* Adds the first `count` of `segments`, which are consecutive and newest first. */
static void add_segments(PathSummary *summary, const GPtrArray *segments, guint count)
{
    while (count-- > 0) {
        const PathSegment *segment = segments->pdata[count];
        add_segment(summary, segment, path_get_end(segment->previous));
    }
}

void path_unref(PathSegment *path)
{
    while (path && --path->reference_count == 0) {
        PathSegment *previous = path->previous;
        if (path->summary)
            path_summary_free(path->summary);
        pool_put(&segment_pool, path);
        segment_count--;
        path = previous;
    }
}

void path_extend(PathSegment **path, const Thread *thread, ProfileSite *site,
                 ProfileActivity activity, Picoseconds end_ps)
{
    PathSegment *last = *path;
    if (end_ps <= path_get_end(last))
        return;
    if (last && last->site == site && last->activity == activity && last->thread == thread &&
        last->reference_count == 1 && !last->summary) {
        last->end_ps = end_ps;
        return;
    }
    *path = pool_get(&segment_pool);
    **path =
        (PathSegment){ last, end_ps, site, thread, .activity = activity, .reference_count = 1 };
    segment_count++;
}

bool path_needs_compaction(void)
{
    return segment_count >= compaction_threshold;
}

/* Merges into `newest` the preceding segments that nothing else references. */
static void merge_unshared_segments(PathSegment *newest, GPtrArray *segments)
{
    if (!newest->previous || newest->previous->reference_count > 1)
        return;
    g_ptr_array_set_size(segments, 0);
    PathSegment *oldest = newest;
    for (; oldest->previous && oldest->previous->reference_count == 1; oldest = oldest->previous)
        g_ptr_array_add(segments, oldest);

    PathSummary *summary = g_steal_pointer(&oldest->summary);
    if (!summary) {
        summary = create_summary();
        g_ptr_array_add(segments, oldest);
    }
    add_segments(summary, segments, segments->len);
    if (newest->summary)
        path_summary_free(newest->summary);
    newest->summary = summary;
    PathSegment *merged = newest->previous;
    newest->previous = g_steal_pointer(&oldest->previous);
    path_unref(merged);
}

void path_compact_all(PathSegment *const *paths, size_t path_count)
{
    static uint32_t epoch;
    epoch++;
    g_autoptr(GPtrArray) segments = g_ptr_array_new();
    for (size_t i = 0; i < path_count; i++) {
        int depth = 0;
        for (PathSegment *segment = paths[i]; segment && segment->visit_epoch != epoch;
             segment = segment->previous) {
            segment->visit_epoch = epoch;
            if (depth++ >= KEPT_SEGMENT_COUNT)
                merge_unshared_segments(segment, segments);
        }
    }
    compaction_threshold = MAX(MIN_COMPACTED_SEGMENT_COUNT, 2 * (segment_count + path_count));
}

PathSummary *path_summarize(const PathSegment *path)
{
    g_autoptr(GPtrArray) segments = g_ptr_array_new();
    for (; path; path = path->previous)
        g_ptr_array_add(segments, (void *)path);
    PathSummary *summary = create_summary();
    add_segments(summary, segments, segments->len);
    return summary;
}
