#include "sim/placement/hostfile.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/base/text_file.h"
#include "sim/placement/hostlist.h"

static constexpr size_t MAX_FILE_BYTES = 32 << 20;
static constexpr int MAX_SLOTS = 1 << 20;
static constexpr int MAX_LINE_BYTES = 1 << 20;

typedef struct {
    const Platform *platform;
    GArray *entries;
    GArray *slot_runs;
    GHashTable *indexes;     /* host name to its index in `entries`, plus 1 */
    bool has_open_mpi_count; /* slots=4 */
    bool has_other_count;    /* NAME:4, NAME*4 or NAME 4 */
} HostfileReader;

static bool parse_slots(const char *text, int *slot_count, GError **error)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 1, MAX_SLOTS, &number, nullptr))
        return diag_fail(error, "'%.60s' is not a slot count; write a number from 1 to %d", text,
                         MAX_SLOTS);
    *slot_count = (int)number;
    return true;
}

/* Parses the `tokens` after the host list. Open MPI allows spaces around the equals sign. */
static bool parse_settings(HostfileReader *reader, char **tokens, int *slot_count, GError **error)
{
    static const char *const count_keys[] = { "slots", "cpu", "count", nullptr };
    static const char *const max_count_keys[] = { "max_slots", "max-slots", nullptr };
    static const char *const login_keys[] = { "ifhn", "user", "username", "port", nullptr };
    int max_slot_count = 0;
    for (; *tokens; tokens += 2) {
        if (tokens[1] && g_strv_contains(login_keys, *tokens))
            continue;
        const bool is_count = g_strv_contains(count_keys, *tokens);
        if (!is_count && !g_strv_contains(max_count_keys, *tokens))
            return diag_fail(error,
                             "'%.60s' is not a valid key; write one host per line, as NAME, NAME:4 "
                             "or NAME slots=4",
                             *tokens);
        if (!parse_slots(tokens[1] ? tokens[1] : "", is_count ? slot_count : &max_slot_count,
                         error))
            return false;
        reader->has_open_mpi_count = true;
    }
    if (*slot_count == 0)
        *slot_count = max_slot_count;
    return true;
}

/* Parses the `tokens` of "NAME 4". Grid Engine appends the queue, as all.q@NAME, and a binding. */
static bool parse_bare_count(HostfileReader *reader, char **tokens, int *slot_count, GError **error)
{
    reader->has_other_count = true;
    return parse_slots(tokens[0], slot_count, error) &&
           ((tokens[1] && strchr(tokens[1], '@')) ||
            parse_settings(reader, tokens + 1, slot_count, error));
}

/* The result is valid until the process exits. g_intern_string() would need memory quadratic in the
 * number of names. */
static const char *intern_name(const char *name)
{
    static GStringChunk *names;
    if (!names)
        names = g_string_chunk_new(4096);
    return g_string_chunk_insert_const(names, name);
}

/* The hosts of a single growing cluster are identical, so any `name` is accepted as an alias. */
static bool find_host(const HostfileReader *reader, const char *name, HostEntry *entry,
                      GError **error)
{
    const PlatformGraph *graph = reader->platform->graph;
    if (reader->platform->is_growable && graph->groups->len == 1) {
        *entry = (HostEntry){ graph->groups->pdata[0], (int)reader->entries->len,
                              .alias = intern_name(name) };
        return (*name && !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_@")]) ||
               diag_fail(error, "'%.100s' is not a host name; write one host per line", name);
    }

    const NetPoint point = platform_graph_find_point(graph, name);
    if (!point.zone_element || !point.zone_element->hosts || point.host_index < 0) {
        g_autofree char *example = host_group_format_name(graph->groups->pdata[0], 0);
        return diag_fail(
            error, "platform %s has no host '%.100s'; use the platform's host names, such as %s",
            reader->platform->name, name, example);
    }
    *entry = (HostEntry){ .group = point.zone_element->hosts, .host_index = point.host_index };
    return true;
}

static bool add_host(HostfileReader *reader, const char *name, int slot_count, GError **error)
{
    const int index = GPOINTER_TO_INT(g_hash_table_lookup(reader->indexes, name)) - 1;
    const SlotRun run = { index >= 0 ? index : (int)reader->entries->len, MAX(1, slot_count) };
    g_array_append_val(reader->slot_runs, run);
    if (index >= 0) {
        int *total_slot_count = &g_array_index(reader->entries, HostEntry, index).slot_count;
        *total_slot_count = MAX(1, *total_slot_count) + run.slot_count;
        return *total_slot_count <= MAX_SLOTS ||
               diag_fail(error, "'%s' has more than the limit of %d slots", name, MAX_SLOTS);
    }

    HostEntry entry;
    if (!find_host(reader, name, &entry, error))
        return false;
    entry.slot_count = slot_count;
    g_array_append_val(reader->entries, entry);
    g_hash_table_insert(reader->indexes, g_strdup(name), GUINT_TO_POINTER(reader->entries->len));
    return true;
}

/* Adds `item`, which is a host name with an optional ":COUNT" or "*COUNT". The line's
 * `line_slot_count` takes precedence unless it is 0. */
static bool add_item(HostfileReader *reader, char *item, int line_slot_count, GError **error)
{
    int slot_count = 0;
    char *separator = strpbrk(item, ":*");
    if (separator) {
        *separator = '\0';
        reader->has_other_count = true;
        if (!parse_slots(separator + 1, &slot_count, error))
            return false;
    }
    return add_host(reader, item, line_slot_count ? line_slot_count : slot_count, error);
}

static char **split_tokens(const char *line)
{
    char **tokens = g_strsplit_set(line, " \t=", -1);
    char **output = tokens;
    for (char **token = tokens; *token; token++)
        if (**token)
            *output++ = *token;
        else
            g_free(*token);
    *output = nullptr;
    return tokens;
}

/* Removes the blanks next to each comma and colon of `line`. */
static void remove_separator_blanks(char *line)
{
    char *output = line;
    for (const char *cursor = line; *cursor; cursor++) {
        const size_t blank_length = strspn(cursor, " \t");
        if (blank_length == 0) {
            *output++ = *cursor;
            continue;
        }
        cursor += blank_length - 1;
        if (output > line && !strchr(",:", output[-1]) && !strchr(",:", cursor[1]))
            *output++ = ' ';
    }
    *output = '\0';
}

static bool read_line(HostfileReader *reader, char *line, GError **error)
{
    line[strcspn(line, "#")] = '\0';
    if (strlen(line) > MAX_LINE_BYTES)
        return diag_fail(error,
                         "the line is longer than the limit of %d bytes; write one host per line",
                         MAX_LINE_BYTES);
    remove_separator_blanks(line);
    g_auto(GStrv) tokens = split_tokens(line);
    if (!tokens[0])
        return true;

    int slot_count = 0;
    const bool has_bare_count = tokens[1] && g_ascii_isdigit(*tokens[1]);
    if (!(has_bare_count ? parse_bare_count : parse_settings)(reader, tokens + 1, &slot_count,
                                                              error))
        return false;
    g_autoptr(GPtrArray) items =
        hostlist_expand(tokens[0], HOSTLIST_MAX_HOSTS - reader->slot_runs->len, error);
    for (guint i = 0; items && i < items->len; i++)
        if (!add_item(reader, items->pdata[i], slot_count, error))
            return false;
    return items != nullptr;
}

/* Returns true if the file lists ranks in order, as those of MPICH, Slurm and PBS do. */
static bool has_rank_order(const HostfileReader *reader)
{
    return !reader->has_open_mpi_count &&
           (reader->has_other_count || reader->slot_runs->len > reader->entries->len);
}

GArray *hostfile_read(const char *path, const Platform *platform, GArray **slot_runs,
                      GError **error)
{
    g_auto(GStrv) lines = text_file_read_lines(path, MAX_FILE_BYTES, error);
    if (!lines)
        return nullptr;

    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(HostEntry));
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(SlotRun));
    g_autoptr(GHashTable) indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    HostfileReader reader = {
        .platform = platform, .entries = entries, .slot_runs = runs, .indexes = indexes
    };
    for (int i = 0; lines[i]; i++)
        if (!read_line(&reader, lines[i], error)) {
            g_prefix_error(error, "%s:%d: ", path, i + 1);
            return nullptr;
        }
    if (entries->len == 0) {
        diag_fail(error,
                  "%s lists no host; write one host per line, as NAME, NAME:4 or NAME slots=4",
                  path);
        return nullptr;
    }
    *slot_runs = has_rank_order(&reader) ? g_steal_pointer(&runs) : nullptr;
    for (guint i = 0; *slot_runs && i < entries->len; i++) {
        HostEntry *entry = &g_array_index(entries, HostEntry, i);
        entry->slot_count = MAX(1, entry->slot_count);
    }
    return g_steal_pointer(&entries);
}
