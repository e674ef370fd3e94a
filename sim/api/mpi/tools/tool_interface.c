/* The tool information interface. It exposes no variables, categories, events or sources, so every
 * index, name and handle other than a session is invalid. Its errors invoke no error handler. */
#include "sim/api/mpi/core/entry.h"

/* The parameters that would describe a variable are never used. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Defines a function that returns the last argument while the interface is initialized. */
#define TOOL_ENTRY(name, parameters, ...)                                                \
    PLAIN_ENTRY(int, name, parameters)                                                   \
    {                                                                                    \
        return get_mpi()->tool_init_count > 0 ? __VA_ARGS__ : MPI_T_ERR_NOT_INITIALIZED; \
    }

static MpiProcess *get_mpi(void)
{
    return process_get_mpi_state(thread_current->process);
}

static int store_zero(int *result)
{
    if (!result)
        return MPI_T_ERR_INVALID;
    *result = 0;
    return MPI_SUCCESS;
}

/* Returns `result` if `session` is valid. */
static int check_tool_session(MPI_T_pvar_session session, int result)
{
    return handle_find(&get_mpi()->handles, HANDLE_TOOL_SESSION, session)
               ? result
               : MPI_T_ERR_INVALID_SESSION;
}

static int apply_to_all_handles(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return check_tool_session(session, handle == MPI_T_PVAR_ALL_HANDLES ? MPI_SUCCESS
                                                                        : MPI_T_ERR_INVALID_HANDLE);
}

static int create_session(MPI_T_pvar_session *session)
{
    if (!session)
        return MPI_T_ERR_INVALID;
    *session = handle_add(&get_mpi()->handles, HANDLE_TOOL_SESSION, get_mpi());
    return MPI_SUCCESS;
}

static int free_session(MPI_T_pvar_session *session)
{
    const int error = session ? check_tool_session(*session, MPI_SUCCESS) : MPI_T_ERR_INVALID;
    if (error != MPI_SUCCESS)
        return error;
    handle_remove(&get_mpi()->handles, *session);
    *session = MPI_T_PVAR_SESSION_NULL;
    return MPI_SUCCESS;
}

static int finalize_tools(void)
{
    get_mpi()->tool_init_count--;
    return MPI_SUCCESS;
}

PLAIN_ENTRY(int, MPI_T_init_thread, (int required, int *provided))
{
    if (!provided)
        return MPI_T_ERR_INVALID;
    *provided = required;
    get_mpi()->tool_init_count++;
    return MPI_SUCCESS;
}

TOOL_ENTRY(MPI_T_category_changed, (int *update_number), store_zero(update_number))
TOOL_ENTRY(MPI_T_category_get_categories, (int cat_index, int len, int indices[]),
           MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_category_get_cvars, (int cat_index, int len, int indices[]),
           MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_category_get_events, (int cat_index, int len, int indices[]),
           MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_category_get_index, (const char *name, int *cat_index), MPI_T_ERR_INVALID_NAME)
TOOL_ENTRY(MPI_T_category_get_info,
           (int cat_index, char *name, int *name_len, char *desc, int *desc_len, int *num_cvars,
            int *num_pvars, int *num_categories),
           MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_category_get_num, (int *num_cat), store_zero(num_cat))
TOOL_ENTRY(MPI_T_category_get_num_events, (int cat_index, int *num_events), MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_category_get_pvars, (int cat_index, int len, int indices[]),
           MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_cvar_get_index, (const char *name, int *cvar_index), MPI_T_ERR_INVALID_NAME)
TOOL_ENTRY(MPI_T_cvar_get_info,
           (int cvar_index, char *name, int *name_len, int *verbosity, MPI_Datatype *datatype,
            MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind, int *scope),
           MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_cvar_get_num, (int *num_cvar), store_zero(num_cvar))
TOOL_ENTRY(MPI_T_cvar_handle_alloc,
           (int cvar_index, void *obj_handle, MPI_T_cvar_handle *handle, int *count),
           MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_cvar_handle_free, (MPI_T_cvar_handle * handle), MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_cvar_read, (MPI_T_cvar_handle handle, void *buf), MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_cvar_write, (MPI_T_cvar_handle handle, const void *buf), MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_enum_get_info, (MPI_T_enum enumtype, int *num, char *name, int *name_len),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_enum_get_item,
           (MPI_T_enum enumtype, int indx, int *value, char *name, int *name_len),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_event_callback_get_info,
           (MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
            MPI_Info *info_used),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_event_callback_set_info,
           (MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety, MPI_Info info),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_event_copy, (MPI_T_event_instance event_instance, void *buffer),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_event_get_index, (const char *name, int *event_index), MPI_T_ERR_INVALID_NAME)
TOOL_ENTRY(MPI_T_event_get_info,
           (int event_index, char *name, int *name_len, int *verbosity,
            MPI_Datatype array_of_datatypes[], MPI_Aint array_of_displacements[], int *num_elements,
            MPI_T_enum *enumtype, MPI_Info *info, char *desc, int *desc_len, int *bind),
           MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_event_get_num, (int *num_events), store_zero(num_events))
TOOL_ENTRY(MPI_T_event_get_source, (MPI_T_event_instance event_instance, int *source_index),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_event_get_timestamp,
           (MPI_T_event_instance event_instance, MPI_Count *event_timestamp),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_event_handle_alloc,
           (int event_index, void *obj_handle, MPI_Info info,
            MPI_T_event_registration *event_registration),
           MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_event_handle_free,
           (MPI_T_event_registration event_registration, void *user_data,
            MPI_T_event_free_cb_function free_cb_function),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_event_handle_get_info,
           (MPI_T_event_registration event_registration, MPI_Info *info_used),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_event_handle_set_info,
           (MPI_T_event_registration event_registration, MPI_Info info), MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_event_read, (MPI_T_event_instance event_instance, int element_index, void *buffer),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_event_register_callback,
           (MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety, MPI_Info info,
            void *user_data, MPI_T_event_cb_function event_cb_function),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_event_set_dropped_handler,
           (MPI_T_event_registration event_registration,
            MPI_T_event_dropped_cb_function dropped_cb_function),
           MPI_T_ERR_INVALID_HANDLE)
TOOL_ENTRY(MPI_T_finalize, (void), finalize_tools())
TOOL_ENTRY(MPI_T_pvar_get_index, (const char *name, int var_class, int *pvar_index),
           MPI_T_ERR_INVALID_NAME)
TOOL_ENTRY(MPI_T_pvar_get_info,
           (int pvar_index, char *name, int *name_len, int *verbosity, int *var_class,
            MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind,
            int *readonly, int *continuous, int *atomic),
           MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_pvar_get_num, (int *num_pvar), store_zero(num_pvar))
TOOL_ENTRY(MPI_T_pvar_handle_alloc,
           (MPI_T_pvar_session session, int pvar_index, void *obj_handle, MPI_T_pvar_handle *handle,
            int *count),
           check_tool_session(session, MPI_T_ERR_INVALID_INDEX))
TOOL_ENTRY(MPI_T_pvar_handle_free, (MPI_T_pvar_session session, MPI_T_pvar_handle *handle),
           check_tool_session(session, MPI_T_ERR_INVALID_HANDLE))
TOOL_ENTRY(MPI_T_pvar_read, (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf),
           check_tool_session(session, MPI_T_ERR_INVALID_HANDLE))
TOOL_ENTRY(MPI_T_pvar_readreset, (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf),
           check_tool_session(session, MPI_T_ERR_INVALID_HANDLE))
TOOL_ENTRY(MPI_T_pvar_reset, (MPI_T_pvar_session session, MPI_T_pvar_handle handle),
           apply_to_all_handles(session, handle))
TOOL_ENTRY(MPI_T_pvar_session_create, (MPI_T_pvar_session * session), create_session(session))
TOOL_ENTRY(MPI_T_pvar_session_free, (MPI_T_pvar_session * session), free_session(session))
TOOL_ENTRY(MPI_T_pvar_start, (MPI_T_pvar_session session, MPI_T_pvar_handle handle),
           apply_to_all_handles(session, handle))
TOOL_ENTRY(MPI_T_pvar_stop, (MPI_T_pvar_session session, MPI_T_pvar_handle handle),
           apply_to_all_handles(session, handle))
TOOL_ENTRY(MPI_T_pvar_write,
           (MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf),
           check_tool_session(session, MPI_T_ERR_INVALID_HANDLE))
TOOL_ENTRY(MPI_T_source_get_info,
           (int source_index, char *name, int *name_len, char *desc, int *desc_len,
            MPI_T_source_order *ordering, MPI_Count *ticks_per_second, MPI_Count *max_ticks,
            MPI_Info *info),
           MPI_T_ERR_INVALID_INDEX)
TOOL_ENTRY(MPI_T_source_get_num, (int *num_sources), store_zero(num_sources))
TOOL_ENTRY(MPI_T_source_get_timestamp, (int source_index, MPI_Count *timestamp),
           MPI_T_ERR_INVALID_INDEX)
