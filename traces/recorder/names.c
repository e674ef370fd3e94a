#include "traces/recorder/names.h"

#include "traces/writers/line_buffer.h"

char *trace_sanitize_name(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    char *sanitized =
        g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), MAX_TRACE_NAME_LENGTH));
    for (char *c = sanitized; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    return sanitized;
}

static const TraceState *intern_base_state(NameTable *table, const char *literal)
{
    TraceState *state = g_hash_table_lookup(table->states_by_address, literal);
    if (G_LIKELY(state))
        return state;
    state = g_hash_table_lookup(table->states, literal);
    if (!state) {
        state = g_new(TraceState, 1);
        *state = trace_state_make(literal, g_hash_table_size(table->states));
        state->base = state;
        g_hash_table_insert(table->states, (gpointer)literal, state);
    }
    g_hash_table_insert(table->states_by_address, (gpointer)literal, state);
    return state;
}

static guint hash_site_state(gconstpointer state)
{
    return g_direct_hash(((const TraceState *)state)->site);
}

static gboolean is_same_site_state(gconstpointer first, gconstpointer second)
{
    const TraceState *a = first, *b = second;
    return a->site == b->site && a->base == b->base;
}

static void free_site_state(gpointer state)
{
    g_free(((TraceState *)state)->site_name);
    g_free(state);
}

const TraceState *name_table_intern_state(NameTable *table, const char *literal,
                                          const SourceNames *site)
{
    TraceState key = *intern_base_state(table, literal);
    if (!site)
        return key.base;
    key.site = site;
    TraceState *state = g_hash_table_lookup(table->site_states, &key);
    if (!state) {
        g_autofree char *name = g_strconcat(site->function, " at ", site->location, nullptr);
        key.site_name = trace_sanitize_name(name);
        g_hash_table_add(table->site_states, state = g_memdup2(&key, sizeof key));
    }
    return state;
}

const char *name_table_intern_communicator(NameTable *table, const char *name)
{
    name = name && name[0] ? name : "unnamed";
    char *sanitized = g_hash_table_lookup(table->communicators, name);
    if (!sanitized) {
        sanitized = trace_sanitize_name(name);
        g_hash_table_insert(table->communicators, g_strdup(name), sanitized);
    }
    return sanitized;
}

NameTable name_table_make(void)
{
    return (NameTable){
        .states = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free),
        .states_by_address = g_hash_table_new(nullptr, nullptr),
        .site_states =
            g_hash_table_new_full(hash_site_state, is_same_site_state, free_site_state, nullptr),
        .communicators = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
}

void name_table_clear(NameTable *table)
{
    g_hash_table_unref(table->site_states);
    g_hash_table_unref(table->states);
    g_hash_table_unref(table->states_by_address);
    g_hash_table_unref(table->communicators);
}
