/* The critical paths to all threads' current times, as a tree of reference-counted segments. A path
 * covers the time from 0 to the end of its last segment without a gap. Segments that are on no path
 * are freed, and old ones are merged into summaries, so the tree does not grow with the run. */
#pragma once

#include "sim/runtime/profile/profile_site.h"
#include "sim/runtime/thread.h"

/* The time of one site, process and activity on a path. */
typedef struct {
    ProfileSite *site;
    const Process *process;
    ProfileActivity activity;
    Picoseconds duration_ps;
} PathTotal;

/* From `start_ps` to the next span's start, the path is mainly on `thread`. */
typedef struct {
    Picoseconds start_ps, end_ps;
    const Thread *thread;
} PathSpan;

typedef struct {
    GHashTable *totals;   /* a set of PathTotal */
    GArray *spans;        /* of PathSpan, in time order; at most about MAX_PATH_SPANS */
    PathTotal *cache[16]; /* of `totals`, by hash */
} PathSummary;

static constexpr int MAX_PATH_SPANS = 1024;

/* nullptr is the empty path. */
typedef struct PathSegment {
    struct PathSegment *previous;
    Picoseconds end_ps;
    ProfileSite *site;
    const Thread *thread;
    PathSummary *summary; /* if set, replaces `site`, `thread` and `activity` */
    ProfileActivity activity;
    uint32_t reference_count;
    uint32_t visit_epoch;
} PathSegment;

static inline Picoseconds path_get_end(const PathSegment *path)
{
    return path ? path->end_ps : 0;
}

static inline PathSegment *path_ref(PathSegment *path)
{
    if (path)
        path->reference_count++;
    return path;
}

void path_unref(PathSegment *path);

/* Extends `*path`, a reference that the caller owns, to `end_ps` unless it ends later. */
void path_extend(PathSegment **path, const Thread *thread, ProfileSite *site,
                 ProfileActivity activity, Picoseconds end_ps);

/* Returns true if enough segments have been added that the caller should compact every path. */
bool path_needs_compaction(void);

/* Merges the older, unshared segments of each of the `path_count` `paths`. */
void path_compact_all(PathSegment *const *paths, size_t path_count);

/* Returns the summary of the whole of `path`. The caller frees it with path_summary_free(). */
PathSummary *path_summarize(const PathSegment *path);
void path_summary_free(PathSummary *summary);
