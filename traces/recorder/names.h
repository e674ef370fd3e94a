/* The states and communicator names of a trace, each stored once. */
#pragma once

#include <glib.h>

#include "traces/recorder/state.h"

typedef struct {
    GHashTable *states;            /* by name */
    GHashTable *states_by_address; /* by the name's address */
    GHashTable *site_states;       /* a set of the variants of states */
    GHashTable *communicators;     /* sanitized names, by original name */
} NameTable;

NameTable name_table_make(void);
void name_table_clear(NameTable *table);

/* Returns a copy of `name` as valid UTF-8 on one line, truncated to MAX_TRACE_NAME_LENGTH. */
char *trace_sanitize_name(const char *name);

/* `literal` must be a string literal, and `site` may be nullptr. */
const TraceState *name_table_intern_state(NameTable *table, const char *literal,
                                          const SourceNames *site);

/* Returns the sanitized `name`, or "unnamed" if it is nullptr or empty. */
const char *name_table_intern_communicator(NameTable *table, const char *name);
