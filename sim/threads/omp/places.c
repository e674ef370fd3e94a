#include "sim/threads/omp/places.h"

#include <string.h>

/* The cores of a place, indexed by core number. */
typedef struct {
    bool contains[MAX_NODE_CORES];
} CoreSet;

typedef struct {
    Process *process;
    const char *cursor;
    GPtrArray *places;
} PlaceParser;

[[noreturn]] static void reject_places(const PlaceParser *parser)
{
    settings_reject_variable(
        parser->process, "OMP_PLACES",
        "threads, cores, ll_caches, numa_domains, sockets, or a list such as \"{0:4}:2:4\"");
}

static bool accept_token(PlaceParser *parser, const char *token)
{
    parser->cursor += strspn(parser->cursor, " \t\r\n");
    const bool matches = g_str_has_prefix(parser->cursor, token);
    parser->cursor += matches ? strlen(token) : 0;
    return matches;
}

static int parse_integer(PlaceParser *parser, int min_value)
{
    char *end;
    const gint64 value = g_ascii_strtoll(parser->cursor, &end, 10);
    if (end == parser->cursor || value < min_value || value > MAX_NODE_CORES)
        reject_places(parser);
    parser->cursor = end;
    return (int)value;
}

typedef struct {
    int length, stride;
} Interval;

/* Parses the optional ":LENGTH[:STRIDE]" after a core or a place. */
static Interval parse_interval(PlaceParser *parser)
{
    const int length = accept_token(parser, ":") ? parse_integer(parser, 1) : 1;
    return (Interval){ length,
                       accept_token(parser, ":") ? parse_integer(parser, -MAX_NODE_CORES) : 1 };
}

static void parse_core_interval(PlaceParser *parser, CoreSet *cores)
{
    const bool is_excluded = accept_token(parser, "!");
    const int first_core = parse_integer(parser, 0);
    const Interval interval = is_excluded ? (Interval){ 1, 1 } : parse_interval(parser);
    for (int i = 0, core = first_core; i < interval.length; i++, core += interval.stride)
        if (core >= 0 && core < MAX_NODE_CORES)
            cores->contains[core] = !is_excluded;
}

/* Parses a core number, or a list of core intervals in braces. */
static void parse_place(PlaceParser *parser, CoreSet *cores)
{
    if (!accept_token(parser, "{")) {
        const int core = parse_integer(parser, 0);
        if (core < MAX_NODE_CORES)
            cores->contains[core] = true;
        return;
    }
    do
        parse_core_interval(parser, cores);
    while (accept_token(parser, ","));
    if (!accept_token(parser, "}"))
        reject_places(parser);
}

/* Returns the cores of the process that are in `cores` shifted by `offset`. */
static GArray *create_place(const Process *process, const CoreSet *cores, int offset)
{
    GArray *place = g_array_new(false, false, sizeof(int));
    for (int i = 0, core = process->slot.first_core; i < process->slot.core_count; i++, core++)
        if (core >= offset && core - offset < MAX_NODE_CORES && cores->contains[core - offset])
            g_array_append_val(place, core);
    return place;
}

static gboolean are_places_equal(const void *first, const void *second)
{
    const GArray *a = first, *b = second;
    return a->len == b->len && memcmp(a->data, b->data, a->len * sizeof(int)) == 0;
}

/* As in libgomp, a place without any core of the process is dropped. */
static void parse_place_interval(PlaceParser *parser)
{
    const bool is_excluded = accept_token(parser, "!");
    CoreSet cores = { 0 };
    parse_place(parser, &cores);
    const Interval interval = is_excluded ? (Interval){ 1, 1 } : parse_interval(parser);
    for (int i = 0; i < interval.length; i++) {
        g_autoptr(GArray) place = create_place(parser->process, &cores, i * interval.stride);
        unsigned index;
        if (!is_excluded && place->len > 0)
            g_ptr_array_add(parser->places, g_array_ref(place));
        else if (g_ptr_array_find_with_equal_func(parser->places, place, are_places_equal, &index))
            g_ptr_array_remove_index(parser->places, index);
    }
}

/* A simulated core has one hardware thread. */
typedef enum {
    LEVEL_THREAD,
    LEVEL_CORE,
    LEVEL_CACHE,
    LEVEL_NUMA,
    LEVEL_SOCKET,
    LEVEL_COUNT
} PlaceLevel;

static int get_domain_index(const Topology *topology, PlaceLevel level, int core)
{
    const CoreLocation *location = &topology->cores[core];
    return (int[LEVEL_COUNT]){ core, core, location->l3, location->numa, location->package }[level];
}

static void add_domain_places(PlaceParser *parser, PlaceLevel level, unsigned max_place_count)
{
    const ProcessBinding *slot = &parser->process->slot;
    GPtrArray *places = parser->places;
    for (int i = 0, core = slot->first_core; i < slot->core_count; i++, core++) {
        if (i == 0 || get_domain_index(slot->node->topology, level, core) !=
                          get_domain_index(slot->node->topology, level, core - 1)) {
            if (places->len == max_place_count)
                return;
            g_ptr_array_add(places, g_array_new(false, false, sizeof(int)));
        }
        g_array_append_val((GArray *)places->pdata[places->len - 1], core);
    }
}

/* Parses "NAME" or "NAME(COUNT)". Returns false if the input starts with no abstract name. */
static bool parse_abstract_name(PlaceParser *parser)
{
    static const char *const names[LEVEL_COUNT] = { "threads", "cores", "ll_caches", "numa_domains",
                                                    "sockets" };
    PlaceLevel level = 0;
    while (level < LEVEL_COUNT && !accept_token(parser, names[level]))
        level++;
    if (level == LEVEL_COUNT)
        return false;
    const bool has_count = accept_token(parser, "(");
    add_domain_places(parser, level, has_count ? parse_integer(parser, 1) : MAX_NODE_CORES);
    if (has_count && !accept_token(parser, ")"))
        reject_places(parser);
    return true;
}

const GPtrArray *places_get_list(Process *process)
{
    ProcessOmp *omp = process_get_omp_settings(process);
    if (omp->places)
        return omp->places;
    omp->places = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    if (process_get_omp_binding(process, 0) == OMP_BIND_FALSE)
        return omp->places;
    g_auto(GStrv) items = settings_read_items(process, "OMP_PLACES", "");
    PlaceParser parser = { process, items[0] ? items[0] : "cores", omp->places };
    if (!parse_abstract_name(&parser)) {
        do
            parse_place_interval(&parser);
        while (accept_token(&parser, ","));
    }
    if (*parser.cursor)
        reject_places(&parser);
    return omp->places;
}

/* Divides the partition of `parent` into `team_size` subpartitions, the larger ones first. The
 * primary thread keeps its place, and gets the subpartition that contains that place. */
static PlaceAssignment assign_subpartition(PlaceAssignment parent, int team_size, int thread_num)
{
    const int size = parent.place_count / team_size, larger_count = parent.place_count % team_size;
    g_assert(size > 0);
    const int offset = parent.place_num - parent.first_place_num;
    const int primary_index = MAX(offset / (size + 1), (offset - larger_count) / size);
    const int index = (primary_index + thread_num) % team_size;
    const int first_place_num = parent.first_place_num + index * size + MIN(index, larger_count);
    return (PlaceAssignment){ thread_num == 0 ? parent.place_num : first_place_num, first_place_num,
                              size + (index < larger_count) };
}

static PlaceAssignment assign_place(PlaceAssignment parent, OmpBinding binding, int team_size,
                                    int thread_num)
{
    g_assert(parent.place_count > 0 && team_size > 0);
    if (binding == OMP_BIND_PRIMARY)
        return parent;
    if (binding == OMP_BIND_SPREAD && team_size <= parent.place_count)
        return assign_subpartition(parent, team_size, thread_num);
    /* Each place gets a block of consecutive threads, and then one of the remaining threads. */
    const int block_size = MAX(team_size / parent.place_count, 1);
    const int blocked_count = block_size * parent.place_count;
    const int distance =
        thread_num < blocked_count ? thread_num / block_size : thread_num - blocked_count;
    const int place_num =
        parent.first_place_num +
        (parent.place_num - parent.first_place_num + distance) % parent.place_count;
    return binding == OMP_BIND_SPREAD
               ? (PlaceAssignment){ place_num, place_num, 1 }
               : (PlaceAssignment){ place_num, parent.first_place_num, parent.place_count };
}

PlaceAssignment places_get_assignment(const OmpMember *member)
{
    Process *process = member->thread->process;
    const OmpTeam *team = member->team;
    const int place_count = (int)places_get_list(process)->len;
    if (place_count == 0 || !team->parent)
        return (PlaceAssignment){ place_count > 0 ? 0 : -1, 0, place_count };
    const OmpBinding binding = team->binding_clause
                                   ? team->binding_clause
                                   : process_get_omp_binding(process, team->level - 1);
    return assign_place(places_get_assignment(team->parent), binding, team->size,
                        member->thread_num);
}
