/* MPI Sessions and their process sets. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/init/psets.h"
#include "sim/mpi/init/session.h"
#include "sim/runtime/memory/heap.h"

static const struct {
    const char *name;
    int level;
} thread_levels[] = {
    { "MPI_THREAD_SINGLE", MPI_THREAD_SINGLE },
    { "MPI_THREAD_FUNNELED", MPI_THREAD_FUNNELED },
    { "MPI_THREAD_SERIALIZED", MPI_THREAD_SERIALIZED },
    { "MPI_THREAD_MULTIPLE", MPI_THREAD_MULTIPLE },
};

static const char *const thread_level_keys[] = { "thread_level", "mpi_thread_support_level" };

static int check_thread_level(Call *call, const Info *hints)
{
    const char *name = info_get(hints, thread_level_keys[0]);
    name = name ? name : info_get(hints, thread_level_keys[1]);
    for (size_t i = 0; name && i < G_N_ELEMENTS(thread_levels); i++)
        if (g_str_equal(name, thread_levels[i].name))
            return thread_levels[i].level;
    if (name)
        call_fail(call, MPI_ERR_ARG,
                  "the thread level is '%s', expected a name such as MPI_THREAD_MULTIPLE", name);
    return MPI_THREAD_MULTIPLE;
}

static void init_session(Call *call, MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session)
{
    Errhandler *handler =
        check_initial_errhandler(call, errhandler, HANDLE_SESSION, MPI_SESSION_NULL);
    const int level = check_thread_level(call, check_hints(call, info));
    CHECK_POINTER(call, session);
    if (call_has_failed(call))
        return;
    Session *new_session = session_open(call, level, handler);
    *session = new_session->errors.handle =
        handle_add(&call->mpi->handles, HANDLE_SESSION, new_session);
}

static void finalize_session(Call *call, MPI_Session *session)
{
    CHECK_POINTER(call, session);
    Session *object = session ? check_session(call, *session) : nullptr;
    if (call_has_failed(call))
        return;
    handle_remove(&call->mpi->handles, *session);
    *session = MPI_SESSION_NULL;
    session_close(call, object);
}

static void get_info(Call *call, MPI_Session handle, MPI_Info *info)
{
    const Session *session = check_session(call, handle);
    CHECK_POINTER(call, info);
    if (call_has_failed(call))
        return;
    Info *info_used = info_new();
    for (size_t i = 0; i < G_N_ELEMENTS(thread_levels); i++)
        for (size_t k = 0;
             thread_levels[i].level == session->thread_level && k < G_N_ELEMENTS(thread_level_keys);
             k++)
            info_set(info_used, thread_level_keys[k], thread_levels[i].name);
    info_set(info_used, "mpi_memory_alloc_kinds", "mpi,system");
    *info = info_create_handle(call->mpi, info_used);
}

static void get_pset_count(Call *call, MPI_Session session, MPI_Info info, int *count)
{
    check_session(call, session);
    check_hints(call, info);
    store_int(call, count, psets_get_count(call->thread->process));
}

static void get_pset_name(Call *call, MPI_Session session, MPI_Info info, int n, int *pset_len,
                          char *pset_name)
{
    check_session(call, session);
    check_hints(call, info);
    CHECK_POINTER(call, pset_len);
    if (n < 0 || n >= psets_get_count(call->thread->process))
        call_fail(call, MPI_ERR_ARG, "n is %d, but the caller is in %d process sets", n,
                  psets_get_count(call->thread->process));
    if (pset_len && *pset_len < 0)
        call_fail(call, MPI_ERR_ARG, "pset_len is %d", *pset_len);
    if (pset_len && *pset_len > 0)
        CHECK_POINTER(call, pset_name);
    if (call_has_failed(call))
        return;
    const char *name = psets_get_name(call->thread->process, n);
    if (*pset_len > 0)
        g_strlcpy(pset_name, name, *pset_len);
    *pset_len = (int)strlen(name) + 1;
}

static void get_all_pset_names(Call *call, MPI_Session session, char ***names)
{
    check_session(call, session);
    CHECK_POINTER(call, names);
    if (call_has_failed(call))
        return;
    Process *process = call->thread->process;
    const int pset_count = psets_get_count(process);
    size_t size_bytes = (pset_count + 1) * sizeof(char *);
    for (int i = 0; i < pset_count; i++)
        size_bytes += strlen(psets_get_name(process, i)) + 1;

    *names = heap_allocate(size_bytes);
    char *text = (char *)(*names + pset_count + 1);
    for (int i = 0; i < pset_count; i++) {
        (*names)[i] = text;
        text = g_stpcpy(text, psets_get_name(process, i)) + 1;
    }
    (*names)[pset_count] = nullptr;
}

static RankMap *check_pset(Call *call, const char *pset_name)
{
    CHECK_POINTER(call, pset_name);
    if (call_has_failed(call))
        return nullptr;
    RankMap *map = psets_find(call, pset_name);
    if (!map)
        call_fail(call, MPI_ERR_ARG, "there is no process set named '%s'; define it with --pset",
                  pset_name);
    else if (call->thread->process->simulation->config->own_psets_only &&
             rank_map_find_rank(map, call->mpi->endpoint) == MPI_UNDEFINED)
        call_fail(call, MPI_ERR_ARG,
                  "the caller is not in the process set '%s', as --own-psets-only requires",
                  pset_name);
    if (map && call->thread->process->simulation->tracer)
        map->pset_name = g_intern_string(pset_name);
    return map;
}

static void get_pset_info(Call *call, MPI_Session session, const char *name, MPI_Info *info)
{
    check_session(call, session);
    CHECK_POINTER(call, info);
    const RankMap *map = check_pset(call, name);
    if (call_has_failed(call))
        return;
    Info *pset_info = info_new();
    g_autofree char *size = g_strdup_printf("%d", map->size);
    info_set(pset_info, "mpi_size", size);
    *info = info_create_handle(call->mpi, pset_info);
}

static void create_pset_group(Call *call, MPI_Session handle, const char *name, MPI_Group *newgroup)
{
    Session *session = check_session(call, handle);
    CHECK_POINTER(call, newgroup);
    RankMap *map = check_pset(call, name);
    if (!call_has_failed(call))
        *newgroup = group_create_handle(call->mpi, map, call->mpi->endpoint, session);
}

ENTRY_ANY_TIME(MPI_Session_init, (MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session),
               init_session(call, info, errhandler, session))
ENTRY(MPI_Session_finalize, (MPI_Session * session), finalize_session(call, session))
ENTRY(MPI_Session_get_info, (MPI_Session session, MPI_Info *info_used),
      get_info(call, session, info_used))
ENTRY(MPI_Session_get_num_psets, (MPI_Session session, MPI_Info info, int *npset_names),
      get_pset_count(call, session, info, npset_names))
ENTRY(MPI_Session_get_nth_pset,
      (MPI_Session session, MPI_Info info, int n, int *pset_len, char *pset_name),
      get_pset_name(call, session, info, n, pset_len, pset_name))
ENTRY(MPI_Session_get_names, (MPI_Session session, char ***names),
      get_all_pset_names(call, session, names))
ENTRY(MPI_Session_get_pset_info, (MPI_Session session, const char *pset_name, MPI_Info *info),
      get_pset_info(call, session, pset_name, info))
ENTRY(MPI_Group_from_session_pset,
      (MPI_Session session, const char *pset_name, MPI_Group *newgroup),
      create_pset_group(call, session, pset_name, newgroup))
