/* The states of threads and contexts. A state has the same colour in every trace. */
#pragma once

#include <stdint.h>

#include "sim/base/source_names.h"

typedef enum {
    CATEGORY_COMPUTE,
    CATEGORY_POINT_TO_POINT,
    CATEGORY_COMPLETION,
    CATEGORY_COLLECTIVE,
    CATEGORY_OTHER_MPI,
    CATEGORY_STARTUP,
    CATEGORY_THREADS,
    CATEGORY_CONTEXT_WAIT,
    CATEGORY_CONTEXT_BUSY,
    CATEGORY_COUNT,
} StateCategory;

typedef struct {
    const char *name;
    uint32_t colour; /* 0xRRGGBB */
} CategoryStyle;

extern const CategoryStyle category_styles[CATEGORY_COUNT];

typedef struct TraceState {
    const char *name;
    int index; /* zero-based, in order of first use */
    StateCategory category;
    uint32_t colour; /* a shade of the category's colour */
    bool is_mpi_call, is_poll;
    /* A state has one variant for each call site or OpenMP region, with the same fields above. */
    const struct TraceState *base; /* the variant without a site */
    const SourceNames *site;       /* may be nullptr */
    char *site_name;               /* "FUNCTION at FILE:LINE" on one line; nullptr without `site` */
} TraceState;

TraceState trace_state_make(const char *name, int index);
