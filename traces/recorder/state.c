#include "traces/recorder/state.h"

#include <glib.h>

#include "traces/recorder/trace.h"

const CategoryStyle category_styles[CATEGORY_COUNT] = {
    [CATEGORY_COMPUTE] = { "compute", 0x5fb878 },
    [CATEGORY_POINT_TO_POINT] = { "send and receive", 0x2f7ed8 },
    [CATEGORY_COMPLETION] = { "wait, test and probe", 0xf2c14e },
    [CATEGORY_COLLECTIVE] = { "collectives", 0x9467bd },
    [CATEGORY_OTHER_MPI] = { "other MPI", 0x8fd0d6 },
    [CATEGORY_STARTUP] = { TRACE_STARTUP, 0xd9b38c },
    [CATEGORY_THREADS] = { "waiting for threads", 0xc4c4c4 },
    [CATEGORY_CONTEXT_WAIT] = { TRACE_CONTEXT_WAIT, 0xd7191c },
    [CATEGORY_CONTEXT_BUSY] = { "context held", 0x46505a },
};

/* The first matching pattern determines the category. */
static const struct {
    const char *pattern;
    StateCategory category;
} rules[] = {
    { "^" TRACE_COMPUTE "$", CATEGORY_COMPUTE },
    { "^" TRACE_STARTUP "$", CATEGORY_STARTUP },
    { "^" TRACE_CONTEXT_WAIT "$", CATEGORY_CONTEXT_WAIT },
    { "^" TRACE_CONTEXT_HELD "$", CATEGORY_CONTEXT_BUSY },
    { "^(?!MPIX?_)", CATEGORY_THREADS },
    { "wait|test|probe|parrived|fence|flush", CATEGORY_COMPLETION },
    { "send|recv|_start|pready|_r?(put|get)(_c)?$|accumulate|_and_", CATEGORY_POINT_TO_POINT },
    { "barrier|bcast|gather|scatter|alltoall|reduce|scan", CATEGORY_COLLECTIVE },
};

static StateCategory classify_state(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (g_regex_match_simple(rules[i].pattern, name, G_REGEX_CASELESS, 0))
            return rules[i].category;
    return CATEGORY_OTHER_MPI;
}

static uint32_t darken_colour(uint32_t colour, unsigned percent)
{
    uint32_t darker = 0;
    for (int shift = 0; shift < 24; shift += 8)
        darker |= (colour >> shift & 0xff) * (100 - percent) / 100 << shift;
    return darker;
}

TraceState trace_state_make(const char *name, int index)
{
    const StateCategory category = classify_state(name);
    const bool is_mpi_call = g_str_has_prefix(name, "MPI");
    const unsigned shade_percent = is_mpi_call ? g_str_hash(name) % 5 * 6 : 0;
    return (TraceState){ name,
                         index,
                         category,
                         .colour = darken_colour(category_styles[category].colour, shade_percent),
                         .is_mpi_call = is_mpi_call,
                         .is_poll =
                             g_regex_match_simple("_test|_im?probe|parrived|request_get_status",
                                                  name, G_REGEX_CASELESS, 0) };
}
