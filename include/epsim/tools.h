/* The tool information interface. Part of <mpi.h>. */
#pragma once

typedef struct MPI_ABI_T_enum *MPI_T_enum;
typedef struct MPI_ABI_T_cvar_handle *MPI_T_cvar_handle;
typedef struct MPI_ABI_T_pvar_handle *MPI_T_pvar_handle;
typedef struct MPI_ABI_T_pvar_session *MPI_T_pvar_session;
typedef struct MPI_ABI_T_event_registration *MPI_T_event_registration;
typedef struct MPI_ABI_T_event_instance *MPI_T_event_instance;

#define MPI_T_ENUM_NULL ((MPI_T_enum)0)
#define MPI_T_CVAR_HANDLE_NULL ((MPI_T_cvar_handle)0)
#define MPI_T_PVAR_SESSION_NULL ((MPI_T_pvar_session)0)
#define MPI_T_PVAR_HANDLE_NULL ((MPI_T_pvar_handle)0)
#define MPI_T_PVAR_ALL_HANDLES ((MPI_T_pvar_handle)1)

typedef enum MPI_T_cb_safety {
    MPI_T_CB_REQUIRE_NONE = 0x00,
    MPI_T_CB_REQUIRE_MPI_RESTRICTED = 0x03,
    MPI_T_CB_REQUIRE_THREAD_SAFE = 0x0f,
    MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE = 0x3f
} MPI_T_cb_safety;

typedef enum MPI_T_source_order {
    MPI_T_SOURCE_ORDERED = 1,
    MPI_T_SOURCE_UNORDERED = 2
} MPI_T_source_order;

#define MPI_T_ERR_CANNOT_INIT 1001
#define MPI_T_ERR_NOT_ACCESSIBLE 1002
#define MPI_T_ERR_NOT_INITIALIZED 1003
#define MPI_T_ERR_NOT_SUPPORTED 1004
#define MPI_T_ERR_MEMORY 1005
#define MPI_T_ERR_INVALID 1006
#define MPI_T_ERR_INVALID_INDEX 1007
#define MPI_T_ERR_INVALID_ITEM 1008
#define MPI_T_ERR_INVALID_SESSION 1009
#define MPI_T_ERR_INVALID_HANDLE 1010
#define MPI_T_ERR_INVALID_NAME 1011
#define MPI_T_ERR_OUT_OF_HANDLES 1012
#define MPI_T_ERR_OUT_OF_SESSIONS 1013
#define MPI_T_ERR_CVAR_SET_NOT_NOW 1014
#define MPI_T_ERR_CVAR_SET_NEVER 1015
#define MPI_T_ERR_PVAR_NO_WRITE 1016
#define MPI_T_ERR_PVAR_NO_STARTSTOP 1017
#define MPI_T_ERR_PVAR_NO_ATOMIC 1018

#define MPI_T_VERBOSITY_USER_BASIC 9
#define MPI_T_VERBOSITY_USER_DETAIL 10
#define MPI_T_VERBOSITY_USER_ALL 12
#define MPI_T_VERBOSITY_TUNER_BASIC 17
#define MPI_T_VERBOSITY_TUNER_DETAIL 18
#define MPI_T_VERBOSITY_TUNER_ALL 20
#define MPI_T_VERBOSITY_MPIDEV_BASIC 33
#define MPI_T_VERBOSITY_MPIDEV_DETAIL 34
#define MPI_T_VERBOSITY_MPIDEV_ALL 36

#define MPI_T_BIND_NO_OBJECT 1
#define MPI_T_BIND_MPI_COMM 2
#define MPI_T_BIND_MPI_DATATYPE 3
#define MPI_T_BIND_MPI_ERRHANDLER 4
#define MPI_T_BIND_MPI_FILE 5
#define MPI_T_BIND_MPI_GROUP 6
#define MPI_T_BIND_MPI_OP 7
#define MPI_T_BIND_MPI_REQUEST 8
#define MPI_T_BIND_MPI_WIN 9
#define MPI_T_BIND_MPI_MESSAGE 10
#define MPI_T_BIND_MPI_INFO 11
#define MPI_T_BIND_MPI_SESSION 12

#define MPI_T_SCOPE_CONSTANT 1
#define MPI_T_SCOPE_READONLY 2
#define MPI_T_SCOPE_LOCAL 3
#define MPI_T_SCOPE_GROUP 4
#define MPI_T_SCOPE_GROUP_EQ 5
#define MPI_T_SCOPE_ALL 6
#define MPI_T_SCOPE_ALL_EQ 7

#define MPI_T_PVAR_CLASS_STATE 1
#define MPI_T_PVAR_CLASS_LEVEL 2
#define MPI_T_PVAR_CLASS_SIZE 3
#define MPI_T_PVAR_CLASS_PERCENTAGE 4
#define MPI_T_PVAR_CLASS_HIGHWATERMARK 5
#define MPI_T_PVAR_CLASS_LOWWATERMARK 6
#define MPI_T_PVAR_CLASS_COUNTER 7
#define MPI_T_PVAR_CLASS_AGGREGATE 8
#define MPI_T_PVAR_CLASS_TIMER 9
#define MPI_T_PVAR_CLASS_GENERIC 10

typedef void MPI_T_event_cb_function(MPI_T_event_instance event_instance,
                                     MPI_T_event_registration event_registration,
                                     MPI_T_cb_safety cb_safety, void *user_data);
typedef void MPI_T_event_free_cb_function(MPI_T_event_registration event_registration,
                                          MPI_T_cb_safety cb_safety, void *user_data);
typedef void MPI_T_event_dropped_cb_function(MPI_Count count,
                                             MPI_T_event_registration event_registration,
                                             int source_index, MPI_T_cb_safety cb_safety,
                                             void *user_data);

EPSIM_FUNCTION(int, MPI_T_category_changed, (int *update_number));
EPSIM_FUNCTION(int, MPI_T_category_get_categories, (int cat_index, int len, int indices[]));
EPSIM_FUNCTION(int, MPI_T_category_get_cvars, (int cat_index, int len, int indices[]));
EPSIM_FUNCTION(int, MPI_T_category_get_events, (int cat_index, int len, int indices[]));
EPSIM_FUNCTION(int, MPI_T_category_get_index, (const char *name, int *cat_index));
EPSIM_FUNCTION(int, MPI_T_category_get_info,
               (int cat_index, char *name, int *name_len, char *desc, int *desc_len, int *num_cvars,
                int *num_pvars, int *num_categories));
EPSIM_FUNCTION(int, MPI_T_category_get_num, (int *num_cat));
EPSIM_FUNCTION(int, MPI_T_category_get_num_events, (int cat_index, int *num_events));
EPSIM_FUNCTION(int, MPI_T_category_get_pvars, (int cat_index, int len, int indices[]));
EPSIM_FUNCTION(int, MPI_T_cvar_get_index, (const char *name, int *cvar_index));
EPSIM_FUNCTION(int, MPI_T_cvar_get_info,
               (int cvar_index, char *name, int *name_len, int *verbosity, MPI_Datatype *datatype,
                MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind, int *scope));
EPSIM_FUNCTION(int, MPI_T_cvar_get_num, (int *num_cvar));
EPSIM_FUNCTION(int, MPI_T_cvar_handle_alloc,
               (int cvar_index, void *obj_handle, MPI_T_cvar_handle *handle, int *count));
EPSIM_FUNCTION(int, MPI_T_cvar_handle_free, (MPI_T_cvar_handle * handle));
EPSIM_FUNCTION(int, MPI_T_cvar_read, (MPI_T_cvar_handle handle, void *buf));
EPSIM_FUNCTION(int, MPI_T_cvar_write, (MPI_T_cvar_handle handle, const void *buf));
EPSIM_FUNCTION(int, MPI_T_enum_get_info,
               (MPI_T_enum enumtype, int *num, char *name, int *name_len));
EPSIM_FUNCTION(int, MPI_T_enum_get_item,
               (MPI_T_enum enumtype, int indx, int *value, char *name, int *name_len));
EPSIM_FUNCTION(int, MPI_T_event_callback_get_info,
               (MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
                MPI_Info *info_used));
EPSIM_FUNCTION(int, MPI_T_event_callback_set_info,
               (MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
                MPI_Info info));
EPSIM_FUNCTION(int, MPI_T_event_copy, (MPI_T_event_instance event_instance, void *buffer));
EPSIM_FUNCTION(int, MPI_T_event_get_index, (const char *name, int *event_index));
EPSIM_FUNCTION(int, MPI_T_event_get_info,
               (int event_index, char *name, int *name_len, int *verbosity,
                MPI_Datatype array_of_datatypes[], MPI_Aint array_of_displacements[],
                int *num_elements, MPI_T_enum *enumtype, MPI_Info *info, char *desc, int *desc_len,
                int *bind));
EPSIM_FUNCTION(int, MPI_T_event_get_num, (int *num_events));
EPSIM_FUNCTION(int, MPI_T_event_get_source,
               (MPI_T_event_instance event_instance, int *source_index));
EPSIM_FUNCTION(int, MPI_T_event_get_timestamp,
               (MPI_T_event_instance event_instance, MPI_Count *event_timestamp));
EPSIM_FUNCTION(int, MPI_T_event_handle_alloc,
               (int event_index, void *obj_handle, MPI_Info info,
                MPI_T_event_registration *event_registration));
EPSIM_FUNCTION(int, MPI_T_event_handle_free,
               (MPI_T_event_registration event_registration, void *user_data,
                MPI_T_event_free_cb_function free_cb_function));
EPSIM_FUNCTION(int, MPI_T_event_handle_get_info,
               (MPI_T_event_registration event_registration, MPI_Info *info_used));
EPSIM_FUNCTION(int, MPI_T_event_handle_set_info,
               (MPI_T_event_registration event_registration, MPI_Info info));
EPSIM_FUNCTION(int, MPI_T_event_read,
               (MPI_T_event_instance event_instance, int element_index, void *buffer));
EPSIM_FUNCTION(int, MPI_T_event_register_callback,
               (MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
                MPI_Info info, void *user_data, MPI_T_event_cb_function event_cb_function));
EPSIM_FUNCTION(int, MPI_T_event_set_dropped_handler,
               (MPI_T_event_registration event_registration,
                MPI_T_event_dropped_cb_function dropped_cb_function));
EPSIM_FUNCTION(int, MPI_T_finalize, (void));
EPSIM_FUNCTION(int, MPI_T_init_thread, (int required, int *provided));
EPSIM_FUNCTION(int, MPI_T_pvar_get_index, (const char *name, int var_class, int *pvar_index));
EPSIM_FUNCTION(int, MPI_T_pvar_get_info,
               (int pvar_index, char *name, int *name_len, int *verbosity, int *var_class,
                MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind,
                int *readonly, int *continuous, int *atomic));
EPSIM_FUNCTION(int, MPI_T_pvar_get_num, (int *num_pvar));
EPSIM_FUNCTION(int, MPI_T_pvar_handle_alloc,
               (MPI_T_pvar_session session, int pvar_index, void *obj_handle,
                MPI_T_pvar_handle *handle, int *count));
EPSIM_FUNCTION(int, MPI_T_pvar_handle_free,
               (MPI_T_pvar_session session, MPI_T_pvar_handle *handle));
EPSIM_FUNCTION(int, MPI_T_pvar_read,
               (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf));
EPSIM_FUNCTION(int, MPI_T_pvar_readreset,
               (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf));
EPSIM_FUNCTION(int, MPI_T_pvar_reset, (MPI_T_pvar_session session, MPI_T_pvar_handle handle));
EPSIM_FUNCTION(int, MPI_T_pvar_session_create, (MPI_T_pvar_session * session));
EPSIM_FUNCTION(int, MPI_T_pvar_session_free, (MPI_T_pvar_session * session));
EPSIM_FUNCTION(int, MPI_T_pvar_start, (MPI_T_pvar_session session, MPI_T_pvar_handle handle));
EPSIM_FUNCTION(int, MPI_T_pvar_stop, (MPI_T_pvar_session session, MPI_T_pvar_handle handle));
EPSIM_FUNCTION(int, MPI_T_pvar_write,
               (MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf));
EPSIM_FUNCTION(int, MPI_T_source_get_info,
               (int source_index, char *name, int *name_len, char *desc, int *desc_len,
                MPI_T_source_order *ordering, MPI_Count *ticks_per_second, MPI_Count *max_ticks,
                MPI_Info *info));
EPSIM_FUNCTION(int, MPI_T_source_get_num, (int *num_sources));
EPSIM_FUNCTION(int, MPI_T_source_get_timestamp, (int source_index, MPI_Count *timestamp));
