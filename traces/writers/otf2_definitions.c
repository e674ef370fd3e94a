#include "traces/writers/otf2_definitions.h"

#include <string.h>

typedef struct {
    const TraceContainer *container; /* nullptr if it is not in the trace */
    uint32_t reference;
    TraceId main_thread;  /* of a process */
    uint64_t event_count; /* of a thread */
} Otf2Container;

/* A communicator, or the threads of a team. */
typedef struct {
    const TraceGroup *local, *remote;
    const char *name;
    OTF2_Paradigm paradigm;
} Otf2Comm;

typedef struct {
    const char *name;
    OTF2_CollectiveOp operation;
    OTF2_RegionRole role;
} Otf2Collective;

struct Otf2Definitions {
    OTF2_Archive *archive;
    OTF2_GlobalDefWriter *writer;
    GArray *containers; /* of Otf2Container, by id */
    uint32_t container_counts[TRACE_KIND_COUNT];
    /* Each maps a key to its reference + 1. */
    GHashTable *strings, *regions, *comm_references, *groups;
    GPtrArray *region_collectives; /* by region; an element may be nullptr */
    GArray *comms;                 /* of Otf2Comm, by reference */
};

static constexpr OTF2_SystemTreeNodeRef MACHINE = 0;

/* The groups of all locations, which the other groups index. */
enum { MPI_LOCATIONS_GROUP, OPENMP_LOCATIONS_GROUP, FIRST_COMM_GROUP };

static const Otf2Collective collectives[] = {
    { "MPI_Barrier", OTF2_COLLECTIVE_OP_BARRIER, OTF2_REGION_ROLE_BARRIER },
    { "MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST, OTF2_REGION_ROLE_COLL_ONE2ALL },
    { "MPI_Scatter", OTF2_COLLECTIVE_OP_SCATTER, OTF2_REGION_ROLE_COLL_ONE2ALL },
    { "MPI_Scatterv", OTF2_COLLECTIVE_OP_SCATTERV, OTF2_REGION_ROLE_COLL_ONE2ALL },
    { "MPI_Gather", OTF2_COLLECTIVE_OP_GATHER, OTF2_REGION_ROLE_COLL_ALL2ONE },
    { "MPI_Gatherv", OTF2_COLLECTIVE_OP_GATHERV, OTF2_REGION_ROLE_COLL_ALL2ONE },
    { "MPI_Reduce", OTF2_COLLECTIVE_OP_REDUCE, OTF2_REGION_ROLE_COLL_ALL2ONE },
    { "MPI_Allgather", OTF2_COLLECTIVE_OP_ALLGATHER, OTF2_REGION_ROLE_COLL_ALL2ALL },
    { "MPI_Allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV, OTF2_REGION_ROLE_COLL_ALL2ALL },
    { "MPI_Alltoall", OTF2_COLLECTIVE_OP_ALLTOALL, OTF2_REGION_ROLE_COLL_ALL2ALL },
    { "MPI_Alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV, OTF2_REGION_ROLE_COLL_ALL2ALL },
    { "MPI_Alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW, OTF2_REGION_ROLE_COLL_ALL2ALL },
    { "MPI_Allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE, OTF2_REGION_ROLE_COLL_ALL2ALL },
    { "MPI_Reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER, OTF2_REGION_ROLE_COLL_ALL2ALL },
    { "MPI_Reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK,
      OTF2_REGION_ROLE_COLL_ALL2ALL },
    { "MPI_Scan", OTF2_COLLECTIVE_OP_SCAN, OTF2_REGION_ROLE_COLL_OTHER },
    { "MPI_Exscan", OTF2_COLLECTIVE_OP_EXSCAN, OTF2_REGION_ROLE_COLL_OTHER },
};

/* Stores the reference of `key` in `reference`. Returns true if `key` is new to `table`. */
static bool assign_reference(GHashTable *table, const void *key, uint32_t *reference)
{
    const guint value = GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
    *reference = value ? value - 1 : g_hash_table_size(table);
    return !value && g_hash_table_insert(table, (void *)key, GUINT_TO_POINTER(*reference + 1));
}

static OTF2_StringRef define_string(Otf2Definitions *definitions, const char *text)
{
    OTF2_StringRef reference;
    if (assign_reference(definitions->strings, g_intern_string(text), &reference))
        OTF2_GlobalDefWriter_WriteString(definitions->writer, reference, text);
    return reference;
}

static Otf2Container *get_container(const Otf2Definitions *definitions, TraceId id)
{
    return &g_array_index(definitions->containers, Otf2Container, id);
}

uint32_t otf2_get_reference(const Otf2Definitions *definitions, TraceId id)
{
    return id < definitions->containers->len && get_container(definitions, id)->container
               ? get_container(definitions, id)->reference
               : OTF2_UNDEFINED_UINT32;
}

TraceId otf2_get_main_thread(const Otf2Definitions *definitions, TraceId id)
{
    return get_container(definitions, id)->main_thread;
}

void otf2_set_event_count(Otf2Definitions *definitions, TraceId thread, uint64_t event_count)
{
    get_container(definitions, thread)->event_count = event_count;
}

uint32_t otf2_define_container(Otf2Definitions *definitions, const TraceContainer *container)
{
    g_array_set_size(definitions->containers, MAX(definitions->containers->len, container->id + 1));
    const uint32_t reference = definitions->container_counts[container->kind]++;
    *get_container(definitions, container->id) =
        (Otf2Container){ container, .reference = reference };
    Otf2Container *parent =
        get_container(definitions, container->parent ? container->parent->id : 0);
    if (container->kind == TRACE_NODE)
        OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions->writer, reference + 1,
                                                 define_string(definitions, container->name),
                                                 define_string(definitions, "node"), MACHINE);
    else if (container->kind == TRACE_PROCESS)
        OTF2_GlobalDefWriter_WriteLocationGroup(
            definitions->writer, reference, define_string(definitions, container->name),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, parent->reference + 1, OTF2_UNDEFINED_LOCATION_GROUP);
    else if (container->kind == TRACE_THREAD && !parent->main_thread)
        parent->main_thread = container->id;
    return reference;
}

/* Also finds the large-count form of a collective. */
static const Otf2Collective *find_collective(const char *call_name)
{
    g_autofree char *name =
        g_strndup(call_name, strlen(call_name) - (g_str_has_suffix(call_name, "_c") ? 2 : 0));
    for (size_t i = 0; i < G_N_ELEMENTS(collectives); i++)
        if (g_str_equal(name, collectives[i].name))
            return &collectives[i];
    return nullptr;
}

static OTF2_RegionRole get_region_role(const TraceState *state, const Otf2Collective *collective)
{
    static const OTF2_RegionRole roles[CATEGORY_COUNT] = {
        [CATEGORY_COMPUTE] = OTF2_REGION_ROLE_CODE,
        [CATEGORY_POINT_TO_POINT] = OTF2_REGION_ROLE_POINT2POINT,
        [CATEGORY_COLLECTIVE] = OTF2_REGION_ROLE_COLL_OTHER,
        [CATEGORY_THREADS] = OTF2_REGION_ROLE_BARRIER,
    };
    if (g_str_equal(state->name, TRACE_PARALLEL))
        return OTF2_REGION_ROLE_PARALLEL;
    return collective ? collective->role : roles[state->category] ?: OTF2_REGION_ROLE_FUNCTION;
}

OTF2_RegionRef otf2_define_region(Otf2Definitions *definitions, const TraceState *state)
{
    OTF2_RegionRef reference;
    if (!assign_reference(definitions->regions, state, &reference))
        return reference;
    const Otf2Collective *collective = find_collective(state->name);
    g_ptr_array_add(definitions->region_collectives, (void *)collective);
    const OTF2_RegionRole role = get_region_role(state, collective);
    const bool is_parallel = role == OTF2_REGION_ROLE_PARALLEL;
    const OTF2_Paradigm paradigm = g_str_has_prefix(state->name, "MPI") ? OTF2_PARADIGM_MPI
                                   : is_parallel || g_str_has_prefix(state->name, "OpenMP")
                                       ? OTF2_PARADIGM_OPENMP
                                       : OTF2_PARADIGM_USER;
    g_autofree char *text =
        is_parallel ? g_strconcat(TRACE_PARALLEL " in ", state->site_name, nullptr)
                    : g_strdup(state->site && role == OTF2_REGION_ROLE_CODE ? state->site_name
                                                                            : state->name);
    const OTF2_StringRef name = define_string(definitions, text);
    const uint32_t line = state->site ? state->site->line : 0;
    OTF2_GlobalDefWriter_WriteRegion(
        definitions->writer, reference, name, name,
        define_string(definitions, state->site_name ?: ""), role, paradigm, OTF2_REGION_FLAG_NONE,
        define_string(definitions, state->site ? state->site->file : ""), line, line);
    return reference;
}

bool otf2_get_collective_operation(const Otf2Definitions *definitions, OTF2_RegionRef region,
                                   OTF2_CollectiveOp *operation)
{
    const Otf2Collective *collective = definitions->region_collectives->pdata[region];
    if (collective)
        *operation = collective->operation;
    return collective != nullptr;
}

static OTF2_CommRef add_comm(Otf2Definitions *definitions, const void *key, Otf2Comm comm)
{
    OTF2_CommRef reference;
    if (assign_reference(definitions->comm_references, key, &reference))
        g_array_set_size(definitions->comms, reference + 1);
    g_array_index(definitions->comms, Otf2Comm, reference) = comm;
    return reference;
}

OTF2_CommRef otf2_define_comm(Otf2Definitions *definitions, const TraceComm *comm, const char *name)
{
    return add_comm(definitions, comm,
                    (Otf2Comm){ comm->local, comm->remote, name, OTF2_PARADIGM_MPI });
}

OTF2_CommRef otf2_define_team(Otf2Definitions *definitions, const TraceTeam *team)
{
    return add_comm(definitions, team->threads,
                    (Otf2Comm){ team->threads, nullptr, "thread team", OTF2_PARADIGM_OPENMP });
}

/* Events name a peer by its process, because a process may have several ranks. */
static OTF2_GroupRef define_group(Otf2Definitions *definitions, const TraceGroup *group,
                                  OTF2_Paradigm paradigm)
{
    OTF2_GroupRef index;
    if (!assign_reference(definitions->groups, group, &index))
        return FIRST_COMM_GROUP + index;
    g_autofree uint64_t *members = g_new(uint64_t, group->size);
    uint32_t count = 0;
    for (uint32_t i = 0; i < group->size; i++) {
        members[count] = otf2_get_reference(definitions, group->members[i]);
        count += members[count] != OTF2_UNDEFINED_UINT32;
    }
    OTF2_GlobalDefWriter_WriteGroup(
        definitions->writer, FIRST_COMM_GROUP + index, define_string(definitions, ""),
        OTF2_GROUP_TYPE_COMM_GROUP, paradigm,
        paradigm == OTF2_PARADIGM_MPI ? OTF2_GROUP_FLAG_GLOBAL_MEMBERS : OTF2_GROUP_FLAG_NONE,
        count, members);
    return FIRST_COMM_GROUP + index;
}

static void write_comm(Otf2Definitions *definitions, OTF2_CommRef reference)
{
    const Otf2Comm *comm = &g_array_index(definitions->comms, Otf2Comm, reference);
    const OTF2_StringRef name = define_string(definitions, comm->name);
    const OTF2_GroupRef local = define_group(definitions, comm->local, comm->paradigm);
    if (comm->remote)
        OTF2_GlobalDefWriter_WriteInterComm(definitions->writer, reference, name, local,
                                            define_group(definitions, comm->remote, comm->paradigm),
                                            OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    else
        OTF2_GlobalDefWriter_WriteComm(definitions->writer, reference, name, local,
                                       OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

/* Returns the ids of the containers of `kind`, by reference. The caller frees them. */
static TraceId *list_containers(const Otf2Definitions *definitions, TraceKind kind)
{
    TraceId *ids = g_new0(TraceId, definitions->container_counts[kind]);
    for (TraceId id = 0; id < definitions->containers->len; id++) {
        const Otf2Container *own = get_container(definitions, id);
        if (own->container && own->container->kind == kind)
            ids[own->reference] = id;
    }
    return ids;
}

/* Lists every thread, or the main thread of every process. */
static void write_locations_group(Otf2Definitions *definitions, OTF2_GroupRef reference,
                                  OTF2_Paradigm paradigm, TraceKind kind)
{
    const uint32_t count = definitions->container_counts[kind];
    g_autofree TraceId *ids = list_containers(definitions, kind);
    g_autofree uint64_t *locations = g_new(uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        locations[i] =
            get_container(definitions, otf2_get_main_thread(definitions, ids[i]) ?: ids[i])
                ->reference;
    OTF2_GlobalDefWriter_WriteGroup(definitions->writer, reference, define_string(definitions, ""),
                                    OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm, OTF2_GROUP_FLAG_NONE,
                                    count, locations);
}

/* Readers expect a file of local definitions for each location, even if it is empty. */
static void write_locations(Otf2Definitions *definitions)
{
    OTF2_Archive *archive = definitions->archive;
    g_autofree TraceId *ids = list_containers(definitions, TRACE_THREAD);
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t i = 0; i < definitions->container_counts[TRACE_THREAD]; i++) {
        const Otf2Container *thread = get_container(definitions, ids[i]);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, i));
        OTF2_GlobalDefWriter_WriteLocation(
            definitions->writer, i, define_string(definitions, thread->container->name),
            OTF2_LOCATION_TYPE_CPU_THREAD, thread->event_count,
            otf2_get_reference(definitions, thread->container->parent->id));
    }
    OTF2_Archive_CloseDefFiles(archive);
}

void otf2_definitions_finish(Otf2Definitions *definitions, Picoseconds start_ps, Picoseconds end_ps)
{
    write_locations(definitions);
    write_locations_group(definitions, MPI_LOCATIONS_GROUP, OTF2_PARADIGM_MPI, TRACE_PROCESS);
    write_locations_group(definitions, OPENMP_LOCATIONS_GROUP, OTF2_PARADIGM_OPENMP, TRACE_THREAD);
    for (guint i = 0; i < definitions->comms->len; i++)
        write_comm(definitions, i);
    OTF2_GlobalDefWriter_WriteClockProperties(definitions->writer, SECOND, start_ps,
                                              MAX(0, end_ps - start_ps), OTF2_UNDEFINED_TIMESTAMP);
    g_array_unref(definitions->containers);
    g_hash_table_unref(definitions->strings);
    g_hash_table_unref(definitions->regions);
    g_hash_table_unref(definitions->comm_references);
    g_hash_table_unref(definitions->groups);
    g_ptr_array_unref(definitions->region_collectives);
    g_array_unref(definitions->comms);
    g_free(definitions);
}

Otf2Definitions *otf2_definitions_new(OTF2_Archive *archive)
{
    Otf2Definitions *definitions = g_new(Otf2Definitions, 1);
    *definitions = (Otf2Definitions){
        .archive = archive,
        .writer = OTF2_Archive_GetGlobalDefWriter(archive),
        .containers = g_array_new(false, true, sizeof(Otf2Container)),
        .strings = g_hash_table_new(nullptr, nullptr),
        .regions = g_hash_table_new(nullptr, nullptr),
        .comm_references = g_hash_table_new(nullptr, nullptr),
        .groups = g_hash_table_new(nullptr, nullptr),
        .region_collectives = g_ptr_array_new(),
        .comms = g_array_new(false, false, sizeof(Otf2Comm)),
    };
    const OTF2_StringRef name = define_string(definitions, "machine");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions->writer, MACHINE, name, name,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    return definitions;
}
