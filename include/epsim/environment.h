/* Initialization, MPI Sessions, dynamic processes, info objects and errors. Part of <mpi.h>. */
#pragma once

EPSIM_FUNCTION(int, MPI_Abi_get_info, (MPI_Info * info));
EPSIM_FUNCTION(int, MPI_Abi_get_version, (int *abi_major, int *abi_minor));
EPSIM_FUNCTION(int, MPI_Abort, (MPI_Comm comm, int errorcode));
EPSIM_FUNCTION(int, MPI_Add_error_class, (int *errorclass));
EPSIM_FUNCTION(int, MPI_Add_error_code, (int errorclass, int *errorcode));
EPSIM_FUNCTION(int, MPI_Add_error_string, (int errorcode, const char *string));
EPSIM_FUNCTION(int, MPI_Alloc_mem, (MPI_Aint size, MPI_Info info, void *baseptr));
EPSIM_FUNCTION(int, MPI_Close_port, (const char *port_name));
EPSIM_FUNCTION(int, MPI_Comm_accept,
               (const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm));
EPSIM_FUNCTION(int, MPI_Comm_connect,
               (const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm));
EPSIM_FUNCTION(int, MPI_Comm_disconnect, (MPI_Comm * comm));
EPSIM_FUNCTION(int, MPI_Comm_get_parent, (MPI_Comm * parent));
EPSIM_FUNCTION(int, MPI_Comm_join, (int fd, MPI_Comm *intercomm));
EPSIM_FUNCTION(int, MPI_Comm_spawn,
               (const char *command, char *argv[], int maxprocs, MPI_Info info, int root,
                MPI_Comm comm, MPI_Comm *intercomm, int array_of_errcodes[]));
EPSIM_FUNCTION(int, MPI_Comm_spawn_multiple,
               (int count, char *array_of_commands[], char **array_of_argv[],
                const int array_of_maxprocs[], const MPI_Info array_of_info[], int root,
                MPI_Comm comm, MPI_Comm *intercomm, int array_of_errcodes[]));
EPSIM_FUNCTION(int, MPI_Errhandler_free, (MPI_Errhandler * errhandler));
EPSIM_FUNCTION(int, MPI_Error_class, (int errorcode, int *errorclass));
EPSIM_FUNCTION(int, MPI_Error_string, (int errorcode, char *string, int *resultlen));
EPSIM_FUNCTION(int, MPI_Finalize, (void));
EPSIM_FUNCTION(int, MPI_Finalized, (int *flag));
EPSIM_FUNCTION(int, MPI_Free_mem, (void *base));
EPSIM_FUNCTION(int, MPI_Get_hw_resource_info, (MPI_Info * hw_info));
EPSIM_FUNCTION(int, MPI_Get_library_version, (char *version, int *resultlen));
EPSIM_FUNCTION(int, MPI_Get_processor_name, (char *name, int *resultlen));
EPSIM_FUNCTION(int, MPI_Get_version, (int *version, int *subversion));
EPSIM_FUNCTION(int, MPI_Info_create, (MPI_Info * info));
EPSIM_FUNCTION(int, MPI_Info_create_env, (int argc, char *argv[], MPI_Info *info));
EPSIM_FUNCTION(int, MPI_Info_delete, (MPI_Info info, const char *key));
EPSIM_FUNCTION(int, MPI_Info_dup, (MPI_Info info, MPI_Info *newinfo));
EPSIM_FUNCTION(int, MPI_Info_free, (MPI_Info * info));
EPSIM_FUNCTION(int, MPI_Info_get,
               (MPI_Info info, const char *key, int valuelen, char *value, int *flag));
EPSIM_FUNCTION(int, MPI_Info_get_nkeys, (MPI_Info info, int *nkeys));
EPSIM_FUNCTION(int, MPI_Info_get_nthkey, (MPI_Info info, int n, char *key));
EPSIM_FUNCTION(int, MPI_Info_get_string,
               (MPI_Info info, const char *key, int *buflen, char *value, int *flag));
EPSIM_FUNCTION(int, MPI_Info_get_valuelen,
               (MPI_Info info, const char *key, int *valuelen, int *flag));
EPSIM_FUNCTION(int, MPI_Info_set, (MPI_Info info, const char *key, const char *value));
EPSIM_FUNCTION(int, MPI_Init, (int *argc, char ***argv));
EPSIM_FUNCTION(int, MPI_Init_thread, (int *argc, char ***argv, int required, int *provided));
EPSIM_FUNCTION(int, MPI_Initialized, (int *flag));
EPSIM_FUNCTION(int, MPI_Is_thread_main, (int *flag));
EPSIM_FUNCTION(int, MPI_Lookup_name, (const char *service_name, MPI_Info info, char *port_name));
EPSIM_FUNCTION(int, MPI_Open_port, (MPI_Info info, char *port_name));
EPSIM_FUNCTION(int, MPI_Pcontrol, (const int level, ...));
EPSIM_FUNCTION(int, MPI_Publish_name,
               (const char *service_name, MPI_Info info, const char *port_name));
EPSIM_FUNCTION(int, MPI_Query_thread, (int *provided));
EPSIM_FUNCTION(int, MPI_Remove_error_class, (int errorclass));
EPSIM_FUNCTION(int, MPI_Remove_error_code, (int errorcode));
EPSIM_FUNCTION(int, MPI_Remove_error_string, (int errorcode));
EPSIM_FUNCTION(int, MPI_Session_attach_buffer, (MPI_Session session, void *buffer, int size));
EPSIM_FUNCTION(int, MPI_Session_attach_buffer_c,
               (MPI_Session session, void *buffer, MPI_Count size));
EPSIM_FUNCTION(int, MPI_Session_call_errhandler, (MPI_Session session, int errorcode));
EPSIM_FUNCTION(int, MPI_Session_create_errhandler,
               (MPI_Session_errhandler_function * session_errhandler_fn,
                MPI_Errhandler *errhandler));
EPSIM_FUNCTION(int, MPI_Session_detach_buffer, (MPI_Session session, void *buffer_addr, int *size));
EPSIM_FUNCTION(int, MPI_Session_detach_buffer_c,
               (MPI_Session session, void *buffer_addr, MPI_Count *size));
EPSIM_FUNCTION(int, MPI_Session_finalize, (MPI_Session * session));
EPSIM_FUNCTION(int, MPI_Session_flush_buffer, (MPI_Session session));
EPSIM_FUNCTION(int, MPI_Session_get_errhandler, (MPI_Session session, MPI_Errhandler *errhandler));
EPSIM_FUNCTION(int, MPI_Session_get_info, (MPI_Session session, MPI_Info *info_used));
EPSIM_FUNCTION(int, MPI_Session_get_nth_pset,
               (MPI_Session session, MPI_Info info, int n, int *pset_len, char *pset_name));
EPSIM_FUNCTION(int, MPI_Session_get_num_psets,
               (MPI_Session session, MPI_Info info, int *npset_names));
EPSIM_FUNCTION(int, MPI_Session_get_pset_info,
               (MPI_Session session, const char *pset_name, MPI_Info *info));
EPSIM_FUNCTION(int, MPI_Session_iflush_buffer, (MPI_Session session, MPI_Request *request));
EPSIM_FUNCTION(int, MPI_Session_init,
               (MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session));
EPSIM_FUNCTION(int, MPI_Session_set_errhandler, (MPI_Session session, MPI_Errhandler errhandler));
EPSIM_FUNCTION(int, MPI_Unpublish_name,
               (const char *service_name, MPI_Info info, const char *port_name));
EPSIM_FUNCTION(double, MPI_Wtick, (void));
EPSIM_FUNCTION(double, MPI_Wtime, (void));
EPSIM_FUNCTION(MPI_Errhandler, MPI_Errhandler_fromint, (int errhandler));
EPSIM_FUNCTION(int, MPI_Errhandler_toint, (MPI_Errhandler errhandler));
EPSIM_FUNCTION(MPI_Info, MPI_Info_fromint, (int info));
EPSIM_FUNCTION(int, MPI_Info_toint, (MPI_Info info));
EPSIM_FUNCTION(MPI_Session, MPI_Session_fromint, (int session));
EPSIM_FUNCTION(int, MPI_Session_toint, (MPI_Session session));
