#include "sim/api/fortran/arguments.h"

#include "sim/api/mpi/core/args.h"
#include "sim/mpi/topo/topology.h"

/* Callbacks receive the address of a C handle, whose low half is the Fortran handle. */
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

/* The C values of the variables in the common block /epsim_sentinels/. */
static void *const SENTINEL_VALUES[] = { MPI_BOTTOM,     MPI_IN_PLACE,      MPI_BUFFER_AUTOMATIC,
                                         MPI_UNWEIGHTED, MPI_WEIGHTS_EMPTY, MPI_ERRCODES_IGNORE,
                                         MPI_ARGV_NULL,  MPI_ARGVS_NULL };

/* The linker resolves a program's common blocks to these definitions only if they are initialized
 * data. Each sentinel then has the same address in every process. */
#define COMMON_BLOCK EXPORTED [[gnu::section(".data"), gnu::aligned(32)]]
COMMON_BLOCK MPI_Fint epsim_sentinels_[G_N_ELEMENTS(SENTINEL_VALUES)];
COMMON_BLOCK MPI_Fint epsim_ignored_status_[MPI_F_STATUS_SIZE];
COMMON_BLOCK MPI_Fint epsim_ignored_statuses_[MPI_F_STATUS_SIZE];

/* The content of an output string until the call writes it. */
static const char UNWRITTEN_STRING[] = "\xff";

void *fortran_get_address(void *argument)
{
    const uintptr_t offset = (uintptr_t)argument - (uintptr_t)epsim_sentinels_;
    if (offset < sizeof epsim_sentinels_)
        return SENTINEL_VALUES[offset / sizeof(MPI_Fint)];
    return argument == MPI_F_STATUS_IGNORE || argument == MPI_F_STATUSES_IGNORE ? nullptr
                                                                                : argument;
}

void *fortran_load_handle(const int *argument)
{
    return handle_from_int(&process_get_mpi_state(thread_current->process)->handles, *argument);
}

void fortran_store_handle(int *argument, const void *handle)
{
    if (*argument != handle_to_int(handle))
        *argument = handle_to_int(handle);
}

void *fortran_load_handles(const int *argument, MPI_Count count)
{
    void **handles = g_new(void *, MAX(count, 1));
    for (MPI_Count i = 0; i < count; i++)
        handles[i] = fortran_load_handle(&argument[i]);
    return handles;
}

void fortran_store_handles(int *argument, MPI_Count count, void *handles)
{
    for (MPI_Count i = 0; i < count; i++)
        fortran_store_handle(&argument[i], ((void **)handles)[i]);
    g_free(handles);
}

/* Returns nullptr if `handle` is invalid, which the C entry point then reports. */
static const Comm *find_comm(const int *handle)
{
    Call call = { .thread = thread_current, .mpi = process_get_mpi_state(thread_current->process) };
    const Comm *comm = check_comm(&call, fortran_load_handle(handle));
    g_free(call.error_message);
    return comm;
}

int fortran_get_peer_count(const int *comm, void *buffer)
{
    const Comm *object = find_comm(comm);
    return object && fortran_get_address(buffer) != MPI_IN_PLACE ? object->remote->size : 0;
}

int fortran_get_neighbor_count(const int *comm, bool is_send)
{
    const Comm *object = find_comm(comm);
    if (!object || !object->topology)
        return 0;
    const Neighbors neighbors = topology_get_neighbors(object->topology, object->rank);
    return is_send ? neighbors.destination_count : neighbors.source_count;
}

int fortran_get_root_count(const int *comm, int root, int count)
{
    const Comm *object = find_comm(comm);
    return object && object->rank == root ? MAX(count, 0) : 0;
}

void fortran_increment_indices(int *indices, int count, int result)
{
    if (result != MPI_SUCCESS && result != MPI_ERR_IN_STATUS)
        return;
    for (int i = 0; i < count; i++)
        indices[i] += indices[i] != MPI_UNDEFINED;
}

char *fortran_load_string(const char *argument, size_t length, bool strip_leading)
{
    while (length > 0 && argument[length - 1] == ' ')
        length--;
    size_t start = 0;
    while (strip_leading && start < length && argument[start] == ' ')
        start++;
    return g_strndup(length ? argument + start : "", length - start);
}

void fortran_free_string(char *string)
{
    g_free(string);
}

char *fortran_allocate_string(void)
{
    return memcpy(g_malloc(MPI_MAX_LIBRARY_VERSION_STRING), UNWRITTEN_STRING,
                  sizeof UNWRITTEN_STRING);
}

void fortran_store_string(char *argument, size_t length, char *string)
{
    if (!g_str_equal(string, UNWRITTEN_STRING)) {
        const size_t text_length = strnlen(string, length);
        memset(mempcpy(argument, string, text_length), ' ', length - text_length);
    }
    g_free(string);
}

/* Loads every `stride`-th string of `argument`, up to the first blank string. */
static char **load_argument_list(const char *argument, size_t length, int stride)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (int i = 0;; i++) {
        g_autofree char *string = fortran_load_string(argument + length * stride * i, length, true);
        if (!*string)
            break;
        g_strv_builder_add(builder, string);
    }
    return g_strv_builder_end(builder);
}

char **fortran_load_strings(const char *argument, size_t length, int count)
{
    char **strings = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++)
        strings[i] = fortran_load_string(argument + length * i, length, true);
    return strings;
}

char **fortran_load_argv(char *argument, size_t length, bool is_root)
{
    return is_root && fortran_get_address(argument) ? load_argument_list(argument, length, 1)
                                                    : nullptr;
}

char ***fortran_load_argvs(char *argument, size_t length, int count)
{
    if (!fortran_get_address(argument))
        return nullptr;
    char ***argvs = g_new0(char **, count + 1);
    for (int i = 0; i < count; i++)
        argvs[i] = load_argument_list(argument + length * i, length, count);
    return argvs;
}

void fortran_free_strings(char **strings)
{
    g_strfreev(strings);
}

void fortran_free_argvs(char ***argvs)
{
    for (char ***argv = argvs; argv && *argv; argv++)
        g_strfreev(*argv);
    g_free(argvs);
}
