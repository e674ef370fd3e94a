/* What the run has learnt about each loop, function or uninstrumented call of the program. All
 * processes share one record per site. */
#pragma once

#include <stdint.h>

#include "models/compute/sample_set.h"

typedef struct CodeSite {
    uint64_t key;
    /* Only under --profile. The times are this site's part of those in ComputeInterval. */
    struct SourceLocation *location;
    double timed_ns, fault_ps;
    /* The running thread's use of the site since its last charge. */
    struct CodeSite *next_used;
    bool is_used;
    double work, l3_bytes, memory_bytes;

    float rate_ns; /* host time per unit of work with warm caches; 0 until it has been measured */
    float operation_ns; /* the host's speed when `samples` were taken */
    int probe_count;
    int windows_until_probe;
    int64_t
        probe_work;    /* that the last probe timed before the interval ended; 0 before the first */
    SampleSet samples; /* of rate_ns; for an uninstrumented call, of host time per unit of work */
} CodeSite;

/* Returns the site of `key`, which is created on first use and never freed. */
CodeSite *code_site_get(uint64_t key);

/* The rate of work at a site that has not been measured, or at no site. */
extern float code_site_typical_rate_ns;

static inline float code_site_get_rate_ns(const CodeSite *site)
{
    return site->rate_ns > 0 ? site->rate_ns : code_site_typical_rate_ns;
}

/* Adds a measurement, which was taken while the host needed `operation_ns` per operation. Only the
 * measurements at the host's highest speed are kept. */
void code_site_add_rate(CodeSite *site, float rate_ns, float operation_ns);

/* Counts a window that starts at `site`, and returns true if its rate is due to be measured. */
bool code_site_needs_probe(CodeSite *site);
