/* Splitting a communicator by the hardware resource or the process set that its members share. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/comm/comm_create.h"
#include "sim/mpi/init/psets.h"

#define RESOURCE_KEY "mpi_hw_resource_type"
#define HWLOC_PREFIX "hwloc://"

static const char *const level_names[LEVEL_COUNT] = {
    HWLOC_PREFIX "Machine", HWLOC_PREFIX "Package", HWLOC_PREFIX "NUMANode", HWLOC_PREFIX "Core"
};

/* Returns LEVEL_COUNT if `name` is nullptr or is not a simulated hardware level. */
static HardwareLevel parse_level(const char *name)
{
    if (!name)
        return LEVEL_COUNT;
    if (g_str_equal(name, "mpi_shared_memory"))
        return LEVEL_NODE;
    name += g_str_has_prefix(name, HWLOC_PREFIX) ? strlen(HWLOC_PREFIX) : 0;
    HardwareLevel level = 0;
    while (level < LEVEL_COUNT &&
           g_ascii_strcasecmp(name, level_names[level] + strlen(HWLOC_PREFIX)) != 0)
        level++;
    return level;
}

static bool is_level_shared(const RankMap *map, HardwareLevel level)
{
    for (int rank = 1; rank < map->size; rank++)
        if (hardware_get_domain_id(map->members[rank]->process, level) !=
            hardware_get_domain_id(map->members[0]->process, level))
            return false;
    return true;
}

/* Returns the outermost hardware level at which the members of `map` do not all share one
 * resource. */
static HardwareLevel find_split_level(RankMap *map)
{
    if (!map->split_level) {
        HardwareLevel level = 0;
        while (level < LEVEL_COUNT && is_level_shared(map, level))
            level++;
        map->split_level = (int)level + 1;
    }
    return map->split_level - 1;
}

static int64_t get_level_color(const Process *process, HardwareLevel level)
{
    return level < LEVEL_COUNT && hardware_is_bound_within_domain(process, level)
               ? hardware_get_domain_id(process, level)
               : MPI_UNDEFINED;
}

static int64_t get_pset_color(Call *call, const char *name)
{
    RankMap *pset = psets_find(call, name);
    if (!pset || rank_map_find_rank(pset, call->mpi->endpoint) == MPI_UNDEFINED)
        return MPI_UNDEFINED;
    return (int64_t)(rank_map_get_fingerprint(pset) >> 1);
}

static int64_t get_split_color(Call *call, Comm *parent, int split_type, Info *hints)
{
    const Process *process = call->thread->process;
    const char *pset_name = info_get(hints, "mpi_pset_name");
    if (split_type == MPI_COMM_TYPE_SHARED)
        return hardware_get_domain_id(process, LEVEL_NODE);
    if (split_type == MPI_COMM_TYPE_RESOURCE_GUIDED && pset_name)
        return get_pset_color(call, pset_name);
    if (split_type == MPI_COMM_TYPE_RESOURCE_GUIDED || split_type == MPI_COMM_TYPE_HW_GUIDED)
        return get_level_color(process, parse_level(info_get(hints, RESOURCE_KEY)));
    if (split_type == MPI_COMM_TYPE_HW_UNGUIDED) {
        const HardwareLevel level = find_split_level(parent->local);
        if (hints && level < LEVEL_COUNT)
            info_set(hints, RESOURCE_KEY, level_names[level]);
        return get_level_color(process, level);
    }
    if (split_type != MPI_UNDEFINED)
        call_fail(call, MPI_ERR_ARG, "split_type is %d", split_type);
    return MPI_UNDEFINED;
}

static void split_by_type(Call *call, MPI_Comm handle, int split_type, int key, MPI_Info info,
                          MPI_Comm *newcomm)
{
    Comm *parent = check_comm(call, handle);
    Info *hints = check_hints(call, info);
    CHECK_POINTER(call, newcomm);
    const int64_t color =
        call_has_failed(call) ? 0 : get_split_color(call, parent, split_type, hints);
    if (call_has_failed(call))
        return;
    Comm *comm = comm_split(call, parent, color, key);
    if (comm)
        comm_set_hints(comm, hints);
    *newcomm = comm_create_handle(call->mpi, comm);
}

static void get_hw_resource_info(Call *call, MPI_Info *hw_info)
{
    CHECK_POINTER(call, hw_info);
    if (call_has_failed(call))
        return;
    Info *info = info_new();
    for (HardwareLevel level = 0; level < LEVEL_COUNT; level++)
        info_set(info, level_names[level],
                 hardware_is_bound_within_domain(call->thread->process, level) ? "true" : "false");
    *hw_info = info_create_handle(call->mpi, info);
}

ENTRY(MPI_Comm_split_type,
      (MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm),
      split_by_type(call, comm, split_type, key, info, newcomm))
ENTRY(MPI_Get_hw_resource_info, (MPI_Info * hw_info), get_hw_resource_info(call, hw_info))
