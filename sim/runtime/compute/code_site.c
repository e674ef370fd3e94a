#include "sim/runtime/compute/code_site.h"

#include <glib.h>

#include "sim/runtime/compute/compute_timer.h"

/* The host can only slow a measurement down, so the rate is a low quantile. */
static constexpr float RATE_QUANTILE = 0.3F;
/* About one instruction per cycle at 4 GHz. It applies until the first measurement. */
static constexpr float INITIAL_RATE_NS = 0.25F;
static constexpr int IMMEDIATE_PROBE_COUNT = 6;
/* Later probes are this many windows apart, times their number: their cost grows as a square root.
 */
static constexpr int PROBE_SPACING = 32;
/* A slower reference measurement means that another hardware thread shared the host core. */
static constexpr float BUSY_CORE_SLOWDOWN = 1.15F;
static constexpr int CACHE_SIZE = 256;

static SampleSet first_rates;
float code_site_typical_rate_ns = INITIAL_RATE_NS;

CodeSite *code_site_get(uint64_t key)
{
    static CodeSite *cache[CACHE_SIZE];
    static GHashTable *sites;
    CodeSite **cached = &cache[key % CACHE_SIZE];
    if (G_LIKELY(*cached && (*cached)->key == key))
        return *cached;
    if (!sites)
        sites = g_hash_table_new(g_int64_hash, g_int64_equal);
    *cached = g_hash_table_lookup(sites, &key);
    if (!*cached) {
        *cached = g_new0(CodeSite, 1);
        (*cached)->key = key;
        g_hash_table_add(sites, *cached);
    }
    return *cached;
}

static void add_first_rate(float rate_ns)
{
    sample_set_add(&first_rates, rate_ns);
    if (first_rates.count > IMMEDIATE_PROBE_COUNT)
        code_site_typical_rate_ns =
            MIN(sample_set_get_quantile(&first_rates, RATE_QUANTILE), INITIAL_RATE_NS);
}

void code_site_add_rate(CodeSite *site, float rate_ns, float operation_ns)
{
    if (site->samples.count == 0 || operation_ns * BUSY_CORE_SLOWDOWN < site->operation_ns) {
        site->samples.count = 0;
        site->operation_ns = operation_ns;
        site->probe_count /= 2;
    } else if (operation_ns > site->operation_ns * BUSY_CORE_SLOWDOWN) {
        site->windows_until_probe /= 4;
        return;
    }
    if (operation_ns > compute_get_min_operation_ns() * BUSY_CORE_SLOWDOWN)
        site->windows_until_probe /= 4;
    sample_set_add(&site->samples, rate_ns);
    site->rate_ns = sample_set_get_quantile(&site->samples, RATE_QUANTILE);
    if (site->samples.count == IMMEDIATE_PROBE_COUNT)
        add_first_rate(site->rate_ns);
}

bool code_site_needs_probe(CodeSite *site)
{
    if (site->windows_until_probe-- > 0)
        return false;
    site->probe_count++;
    site->windows_until_probe = PROBE_SPACING * MAX(0, site->probe_count - IMMEDIATE_PROBE_COUNT);
    return true;
}
