#include "sim/mpi/init/psets.h"

#include "sim/base/diag.h"
#include "sim/base/int_list.h"
#include "sim/mpi/core/mpi_job.h"
#include "sim/platform/node/node_topology.h"
#include "sim/runtime/memory/memory_tracker.h"

/* The first two names are followed by one set per hardware level. */
static const char *const built_in_names[] = { "mpi://WORLD", "mpi://SELF", "mpix://SHARED",
                                              "hwloc://Package", "hwloc://NUMANode" };
static constexpr int BUILT_IN_COUNT = G_N_ELEMENTS(built_in_names);

/* Indexes into built_in_names. */
enum { SET_WORLD, SET_SELF, SET_FIRST_LEVEL };

typedef struct Psets {
    GHashTable *maps_by_name;  /* launch-time sets: RankMap by name */
    size_t table_bytes;        /* the total size of the launch-time definitions */
    GPtrArray **names_by_rank; /* the names of the sets that contain each rank, or nullptr */
    RankMap **built_in_maps[BUILT_IN_COUNT]; /* by set index and rank; created on first use */
} Psets;

int64_t hardware_get_domain_id(const Process *process, HardwareLevel level)
{
    const ProcessBinding *binding = &process->slot;
    const int index_in_node[LEVEL_COUNT] = { 0, binding->package, binding->numa,
                                             binding->home_core };
    return (int64_t)binding->node->index << 32 | index_in_node[level];
}

bool hardware_is_bound_within_domain(const Process *process, HardwareLevel level)
{
    const ProcessBinding *binding = &process->slot;
    const CoreLocation *first_core = &binding->node->topology->cores[binding->first_core];
    const CoreLocation *last_core = first_core + binding->core_count - 1;
    const bool confined[LEVEL_COUNT] = { true, first_core->package == last_core->package,
                                         first_core->numa == last_core->numa,
                                         first_core == last_core };
    return confined[level];
}

static int find_built_in_index(const char *name)
{
    for (int i = 0; i < BUILT_IN_COUNT; i++)
        if (g_ascii_strcasecmp(name, built_in_names[i]) == 0)
            return i;
    return -1;
}

/* Parses `definition`, of the form NAME=RANKS. Stores a new string in `*name`; returns the ranks,
 * or nullptr with `error` set. */
static GArray *parse_definition(const char *definition, int process_count, char **name,
                                GError **error)
{
    const char *equals = strrchr(definition, '=');
    *name = g_strndup(definition, equals ? equals - definition : 0);
    GArray *ranks = nullptr;
    if (!equals || !**name)
        diag_fail(error, "expected NAME=RANKS, such as app://ocean=0-3,8");
    else if (strlen(*name) >= MPI_MAX_PSET_NAME_LEN)
        diag_fail(error, "NAME exceeds the limit of %d bytes", MPI_MAX_PSET_NAME_LEN - 1);
    else if (find_built_in_index(*name) >= 0)
        diag_fail(error, "NAME is reserved for a built-in process set");
    else
        ranks = int_list_parse(equals + 1, process_count, error);
    if (!ranks)
        g_prefix_error(error, "--pset %.80s: ", definition);
    return ranks;
}

bool psets_check_config(const RunConfig *config, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (char **definition = config->psets; definition && *definition; definition++) {
        g_autofree char *name = nullptr;
        g_autoptr(GArray) ranks =
            parse_definition(*definition, config->process_count, &name, error);
        if (!ranks)
            return false;
        if (!g_hash_table_add(names, g_strdup(name)))
            return diag_fail(error, "--pset: process set '%s' is defined twice", name);
    }
    return true;
}

static size_t get_definition_bytes(const char *name, const RankMap *map)
{
    return strlen(name) + 1 + map->size * sizeof(int32_t);
}

static void add_definition(Psets *psets, const RankMap *world, const char *definition)
{
    char *name = nullptr;
    g_autoptr(GArray) ranks = parse_definition(definition, world->size, &name, nullptr);
    g_assert(ranks);
    RankMap *map = rank_map_new((int)ranks->len);
    for (int i = 0; i < map->size; i++) {
        const int rank = g_array_index(ranks, int, i);
        map->members[i] = world->members[rank];
        if (!psets->names_by_rank[rank])
            psets->names_by_rank[rank] = g_ptr_array_new();
        g_ptr_array_add(psets->names_by_rank[rank], name);
    }
    g_hash_table_insert(psets->maps_by_name, name, map);
    psets->table_bytes += get_definition_bytes(name, map);
}

static Psets *get_job_psets(Job *job)
{
    MpiJob *mpi = job_get_mpi_state(job);
    if (!mpi->psets) {
        mpi->psets = g_new0(Psets, 1);
        mpi->psets->maps_by_name = g_hash_table_new(g_str_hash, g_str_equal);
        mpi->psets->names_by_rank = g_new0(GPtrArray *, job->size);
        for (char **definition = job->simulation->config->psets;
             job->index == 0 && definition && *definition; definition++)
            add_definition(mpi->psets, mpi->world, *definition);
    }
    return mpi->psets;
}

static void wait_for_lookup(Thread *thread, size_t size_bytes)
{
    const NodeParams *params = thread->process->slot.node->params;
    const double bytes_per_s = curve_evaluate(&params->nic.bandwidth, size_bytes);
    const Picoseconds duration_ps =
        params->mpi.lookup_time_ps +
        (bytes_per_s > 0 ? seconds_to_ps((double)size_bytes / bytes_per_s) : 0);
    thread_advance_clock(thread, TIME_STARTUP, thread->clock_ps + duration_ps);
    thread->process->startup_ps += duration_ps;
}

void psets_account_definitions(Thread *thread, int sign)
{
    Process *process = thread->process;
    const RunConfig *config = process->simulation->config;
    if (!config->psets || config->pset_storage != PSETS_REPLICATED)
        return;
    const size_t size_bytes = get_job_psets(process->job)->table_bytes;
    if (sign > 0 && size_bytes > 0)
        wait_for_lookup(thread, size_bytes);
    memory_tracker_add_bytes(process, MEMORY_MPI_OBJECTS, sign * (int64_t)size_bytes,
                             thread->clock_ps);
}

int psets_get_count(Process *process)
{
    const GPtrArray *names = get_job_psets(process->job)->names_by_rank[process->rank];
    return BUILT_IN_COUNT + (names ? (int)names->len : 0);
}

const char *psets_get_name(Process *process, int index)
{
    if (index < BUILT_IN_COUNT)
        return built_in_names[index];
    return get_job_psets(process->job)->names_by_rank[process->rank]->pdata[index - BUILT_IN_COUNT];
}

/* Returns, for each rank of `world`, the map of the ranks in the same domain of the built-in set
 * `set_index`. */
static RankMap **partition_by_domain(const RankMap *world, int set_index)
{
    RankMap **maps = g_new(RankMap *, world->size);
    g_autoptr(GHashTable) ranks_by_domain =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref);
    g_autofree GArray **domain_ranks = g_new(GArray *, world->size);
    for (int rank = 0; rank < world->size; rank++) {
        const Process *process = world->members[rank]->process;
        void *key = (void *)(set_index == SET_SELF
                                 ? rank
                                 : hardware_get_domain_id(process, set_index - SET_FIRST_LEVEL));
        if (!g_hash_table_contains(ranks_by_domain, key))
            g_hash_table_insert(ranks_by_domain, key, g_array_new(false, false, sizeof(int)));
        domain_ranks[rank] = g_array_append_val(g_hash_table_lookup(ranks_by_domain, key), rank);
    }
    for (int rank = 0; rank < world->size; rank++) {
        const int *ranks = (const int *)domain_ranks[rank]->data;
        if (ranks[0] != rank)
            continue;
        RankMap *map = rank_map_new((int)domain_ranks[rank]->len);
        for (int i = 0; i < map->size; i++) {
            map->members[i] = world->members[ranks[i]];
            maps[ranks[i]] = map;
        }
    }
    return maps;
}

RankMap *psets_find(Call *call, const char *name)
{
    Process *process = call->thread->process;
    Psets *psets = get_job_psets(process->job);
    RankMap *world = job_find_mpi(process->job)->world;
    const int set_index = find_built_in_index(name);
    if (set_index == SET_WORLD)
        return world;
    if (set_index >= 0) {
        if (!psets->built_in_maps[set_index])
            psets->built_in_maps[set_index] = partition_by_domain(world, set_index);
        return psets->built_in_maps[set_index][process->rank];
    }

    RankMap *map = g_hash_table_lookup(psets->maps_by_name, name);
    if (process->simulation->config->pset_storage == PSETS_LOOKED_UP)
        wait_for_lookup(call->thread, map ? get_definition_bytes(name, map) : 0);
    return map;
}
