#include "sim/runtime/libc/environment.h"

#include <string.h>
#include <unistd.h>

typedef enum {
    VARIABLE_RANK,
    VARIABLE_SIZE,
    VARIABLE_LOCAL_RANK,
    VARIABLE_LOCAL_SIZE,
    VARIABLE_NODE_RANK,
    VARIABLE_THREAD_COUNT
} LauncherVariable;

static const struct {
    const char *name;
    LauncherVariable kind;
} variables[] = {
    { "OMP_NUM_THREADS", VARIABLE_THREAD_COUNT },
    { "OMPI_COMM_WORLD_RANK", VARIABLE_RANK },
    { "OMPI_COMM_WORLD_SIZE", VARIABLE_SIZE },
    { "OMPI_COMM_WORLD_LOCAL_RANK", VARIABLE_LOCAL_RANK },
    { "OMPI_COMM_WORLD_LOCAL_SIZE", VARIABLE_LOCAL_SIZE },
    { "OMPI_COMM_WORLD_NODE_RANK", VARIABLE_NODE_RANK },
    { "MPI_LOCALRANKID", VARIABLE_LOCAL_RANK },
    { "MPI_LOCALNRANKS", VARIABLE_LOCAL_SIZE },
    { "PMI_RANK", VARIABLE_RANK },
    { "PMI_SIZE", VARIABLE_SIZE },
};

static constexpr int VARIABLE_COUNT = G_N_ELEMENTS(variables);

static GPtrArray *inherited_entries;
static GHashTable *shared_entries;                  /* all strings shared among processes */
static GPtrArray *entries_by_value[VARIABLE_COUNT]; /* per variable, indexed by value */

static char *register_shared_entry(char *entry)
{
    g_hash_table_add(shared_entries, entry);
    return entry;
}

/* An OMP_NUM_THREADS list such as "4,2" also sets the sizes of nested teams, so it is kept if its
 * first element equals `thread_count`. */
static bool is_overridden(const char *entry, int thread_count)
{
    g_autofree char *nested_prefix = g_strdup_printf("OMP_NUM_THREADS=%d,", thread_count);
    for (int i = 0; i < VARIABLE_COUNT; i++)
        if (environment_find_entry((char *[]){ (char *)entry, nullptr }, variables[i].name))
            return !g_str_has_prefix(entry, nested_prefix);
    return false;
}

static void inherit_host_environment(int thread_count)
{
    inherited_entries = g_ptr_array_new();
    shared_entries = g_hash_table_new(nullptr, nullptr);
    for (int i = 0; i < VARIABLE_COUNT; i++)
        entries_by_value[i] = g_ptr_array_new();
    for (char **entry = libc_context_get_environment(libc_context_get_host()); *entry; entry++)
        if (!is_overridden(*entry, thread_count))
            g_ptr_array_add(inherited_entries, register_shared_entry(*entry));
    g_ptr_array_add(inherited_entries, nullptr);
}

static char *get_variable_entry(int variable_index, int value)
{
    GPtrArray *entries = entries_by_value[variable_index];
    if (entries->len <= (guint)value)
        g_ptr_array_set_size(entries, value + 1);
    if (!entries->pdata[value]) {
        char text[64];
        snprintf(text, sizeof text, "%s=%d", variables[variable_index].name, value);
        entries->pdata[value] = register_shared_entry(g_strdup(text));
    }
    return entries->pdata[value];
}

char **environment_new(const Process *process)
{
    const int values[] = { [VARIABLE_RANK] = process->rank,
                           [VARIABLE_SIZE] = process->job->size,
                           [VARIABLE_LOCAL_RANK] = process->slot.local_rank,
                           [VARIABLE_LOCAL_SIZE] = process->slot.local_size,
                           [VARIABLE_NODE_RANK] = process->slot.node_rank,
                           [VARIABLE_THREAD_COUNT] = process->simulation->config->thread_count };
    static int first_variable;
    if (!inherited_entries) {
        inherit_host_environment(values[VARIABLE_THREAD_COUNT]);
        first_variable =
            environment_find_entry((char **)inherited_entries->pdata, variables[0].name) ? 1 : 0;
    }

    char **environment = g_new(char *, VARIABLE_COUNT + inherited_entries->len),
         **next = environment;
    for (int i = first_variable; i < VARIABLE_COUNT; i++)
        *next++ = get_variable_entry(i, values[variables[i].kind]);
    memcpy(next, inherited_entries->pdata, inherited_entries->len * sizeof *next);
    return environment;
}

char **environment_find_entry(char **environment, const char *name)
{
    const size_t length = strlen(name);
    for (char **entry = environment; entry && *entry; entry++)
        if (**entry == *name && strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return entry;
    return nullptr;
}

bool environment_is_shared_entry(const char *entry)
{
    return g_hash_table_contains(shared_entries, entry);
}
