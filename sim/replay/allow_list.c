#include "sim/replay/allow_list.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

#define CALL(name, signature) { #name, signature, ROLE_NONE }
#define SEND(name, nonblocking_name)                                    \
    CALL(name, "b n h d i c"), CALL(nonblocking_name, "b n h d i c Q"), \
        CALL(name##_init, "b n h d i c Q")
#define COLLECTIVE(name, nonblocking_name, signature)              \
    CALL(name, signature), CALL(nonblocking_name, signature " Q"), \
        CALL(name##_init, signature " h Q")

const RecordedFunction recorded_functions[] = {
    CALL(MPI_Init, "0 0"),
    CALL(MPI_Init_thread, "0 0 i I"),
    CALL(MPI_Finalize, ""),
    CALL(MPI_Pcontrol, "i"),
    CALL(MPI_Get_processor_name, "S I"),
    CALL(MPI_Session_init, "h h H"),
    CALL(MPI_Session_finalize, "h*"),
    CALL(MPI_Group_from_session_pset, "h e H"),
    CALL(MPI_Info_create, "H"),
    CALL(MPI_Info_dup, "h H"),
    CALL(MPI_Info_set, "h s s"),
    CALL(MPI_Info_delete, "h s"),
    CALL(MPI_Info_free, "h*"),
    { "MPI_Alloc_mem", "l h P", ROLE_HEAP },
    { "MPI_Free_mem", "p", ROLE_HEAP },

    SEND(MPI_Send, MPI_Isend),
    SEND(MPI_Ssend, MPI_Issend),
    SEND(MPI_Rsend, MPI_Irsend),
    SEND(MPI_Bsend, MPI_Ibsend),
    CALL(MPI_Buffer_attach, "b n"),
    CALL(MPI_Buffer_detach, "X X"),
    CALL(MPI_Recv, "b n h r i c T"),
    CALL(MPI_Irecv, "b n h r i c Q"),
    CALL(MPI_Recv_init, "b n h r i c Q"),
    CALL(MPI_Sendrecv, "b n h d i b n h r i c T"),
    CALL(MPI_Isendrecv, "b n h d i b n h r i c Q"),
    CALL(MPI_Sendrecv_replace, "b n h d i r i c T"),
    CALL(MPI_Isendrecv_replace, "b n h d i r i c Q"),
    CALL(MPI_Probe, "r i c T"),
    CALL(MPI_Mprobe, "r i c Q T"),
    CALL(MPI_Mrecv, "b n h q* T"),
    CALL(MPI_Imrecv, "b n h q* Q"),
    CALL(MPI_Psend_init, "b i l h d i c h Q"),
    CALL(MPI_Precv_init, "b i l h r i c h Q"),
    CALL(MPI_Pready, "i q"),
    CALL(MPI_Pready_range, "i i q"),
    CALL(MPI_Pready_list, "i i0 q"),
    CALL(MPI_Start, "q*"),
    CALL(MPI_Startall, "i q0"),
    CALL(MPI_Wait, "q* T"),
    CALL(MPI_Waitall, "i q0 T0"),
    CALL(MPI_Waitany, "i q0 I T"),
    CALL(MPI_Request_free, "q*"),

    COLLECTIVE(MPI_Barrier, MPI_Ibarrier, "c"),
    COLLECTIVE(MPI_Bcast, MPI_Ibcast, "b n h i c"),
    COLLECTIVE(MPI_Gather, MPI_Igather, "b n h b n h i c"),
    COLLECTIVE(MPI_Gatherv, MPI_Igatherv, "b n h b nr nr h i c"),
    COLLECTIVE(MPI_Scatter, MPI_Iscatter, "b n h b n h i c"),
    COLLECTIVE(MPI_Scatterv, MPI_Iscatterv, "b nr nr h b n h i c"),
    COLLECTIVE(MPI_Allgather, MPI_Iallgather, "b n h b n h c"),
    COLLECTIVE(MPI_Allgatherv, MPI_Iallgatherv, "b n h b np np h c"),
    COLLECTIVE(MPI_Alltoall, MPI_Ialltoall, "b n h b n h c"),
    COLLECTIVE(MPI_Alltoallv, MPI_Ialltoallv, "b ns ns h b np np h c"),
    COLLECTIVE(MPI_Alltoallw, MPI_Ialltoallw, "b ns ns hs b np np hp c"),
    COLLECTIVE(MPI_Reduce, MPI_Ireduce, "b b n h h i c"),
    COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, "b b n h h c"),
    COLLECTIVE(MPI_Scan, MPI_Iscan, "b b n h h c"),
    COLLECTIVE(MPI_Exscan, MPI_Iexscan, "b b n h h c"),
    COLLECTIVE(MPI_Reduce_scatter, MPI_Ireduce_scatter, "b b nl h h c"),
    COLLECTIVE(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, "b b n h h c"),
    COLLECTIVE(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, "b n h b n h c"),
    COLLECTIVE(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, "b n h b ni ni h c"),
    COLLECTIVE(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, "b n h b n h c"),
    COLLECTIVE(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, "b no no h b ni ni h c"),
    COLLECTIVE(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, "b no lo ho b ni li hi c"),
    CALL(MPI_Reduce_local, "b b n h h"),
    CALL(MPI_Op_create, "f i H"),
    CALL(MPI_Op_free, "h*"),

    CALL(MPI_Type_contiguous, "n h H"),
    CALL(MPI_Type_vector, "n n n h H"),
    CALL(MPI_Type_create_hvector, "n n l h H"),
    CALL(MPI_Type_indexed, "n n0 n0 h H"),
    CALL(MPI_Type_create_hindexed, "n n0 l0 h H"),
    CALL(MPI_Type_create_indexed_block, "n n n0 h H"),
    CALL(MPI_Type_create_hindexed_block, "n n l0 h H"),
    CALL(MPI_Type_create_struct, "n n0 l0 h0 H"),
    CALL(MPI_Type_create_subarray, "i n0 n0 n0 i h H"),
    CALL(MPI_Type_create_darray, "i i i n2 i2 i2 i2 i h H"),
    CALL(MPI_Type_create_resized, "h l l H"),
    CALL(MPI_Type_match_size, "i i H"),
    CALL(MPI_Type_dup, "h H"),
    CALL(MPI_Type_commit, "h*"),
    CALL(MPI_Type_free, "h*"),
    CALL(MPI_Pack, "b n h b n n* c"),
    CALL(MPI_Unpack, "b n n* b n h c"),

    /* A thread communicator's ranks follow the order of arrival. */
    { "MPI_Comm_rank", "c I", ROLE_QUERY },
    CALL(MPI_Comm_dup, "c H"),
    CALL(MPI_Comm_dup_with_info, "c h H"),
    CALL(MPI_Comm_idup, "c H Q"),
    CALL(MPI_Comm_split, "c i i H"),
    CALL(MPI_Comm_split_type, "c y i h H"),
    CALL(MPI_Comm_create, "c h H"),
    CALL(MPI_Comm_create_group, "c h i H"),
    CALL(MPI_Comm_create_from_group, "h s h h H"),
    CALL(MPI_Comm_create_endpoints, "c i h H1"),
    CALL(MPIX_Comm_create_endpoints, "c i h H1"),
    CALL(MPIX_Threadcomm_init, "c i H"),
    CALL(MPIX_Threadcomm_start, "c"),
    CALL(MPIX_Threadcomm_finish, "c"),
    CALL(MPIX_Threadcomm_free, "h*"),
    CALL(MPI_Intercomm_create, "c i h i i H"),
    CALL(MPI_Intercomm_merge, "c i H"),
    CALL(MPI_Comm_free, "h*"),
    CALL(MPI_Comm_get_parent, "H"),
    CALL(MPI_Comm_get_attr, "c i A X"),
    CALL(MPI_Comm_set_name, "c s"),
    CALL(MPI_Comm_set_info, "c h"),
    CALL(MPI_Comm_set_errhandler, "c h"),
    CALL(MPI_Comm_group, "c H"),
    CALL(MPI_Comm_remote_group, "c H"),
    CALL(MPI_Group_incl, "h i i1 H"),
    CALL(MPI_Group_excl, "h i i1 H"),
    CALL(MPI_Group_range_incl, "h i i1x H"),
    CALL(MPI_Group_range_excl, "h i i1x H"),
    CALL(MPI_Group_union, "h h H"),
    CALL(MPI_Group_intersection, "h h H"),
    CALL(MPI_Group_difference, "h h H"),
    CALL(MPI_Group_free, "h*"),
    CALL(MPI_Cart_create, "c i i1 i1 i H"),
    CALL(MPI_Cart_sub, "c id H"),
    CALL(MPI_Dist_graph_create_adjacent, "c i i1 i1 i i4 i4 h i H"),

    CALL(GOMP_parallel, "f 0 i i"),
    CALL(GOMP_single_start, "=b"),
    { "GOMP_barrier", "", ROLE_BARRIER },
    { "GOMP_loop_end", "", ROLE_BARRIER },
    { "GOMP_critical_start", "", ROLE_ACQUIRE },
    { "GOMP_critical_end", "", ROLE_RELEASE },
    { "GOMP_critical_name_start", "k", ROLE_ACQUIRE },
    { "GOMP_critical_name_end", "k", ROLE_RELEASE },
    { "GOMP_atomic_start", "", ROLE_ACQUIRE },
    { "GOMP_atomic_end", "", ROLE_RELEASE },
    CALL(omp_init_lock, "k"),
    CALL(omp_destroy_lock, "k"),
    { "omp_set_lock", "k", ROLE_ACQUIRE },
    { "omp_unset_lock", "k", ROLE_RELEASE },
    CALL(omp_set_num_threads, "i"),
    CALL(omp_set_num_threads_, "i*"),
    CALL(omp_set_dynamic, "i"),
    CALL(omp_set_dynamic_, "i*"),
    CALL(omp_set_nested, "i"),
    CALL(omp_set_max_active_levels, "i"),
    { "omp_get_max_threads", "=i", ROLE_QUERY },
    { "omp_get_num_procs", "=i", ROLE_QUERY },

    CALL(pthread_create, "X a f 0"),
    CALL(pthread_join, "t 0"),
    CALL(pthread_once, "k f"),
    CALL(pthread_mutex_init, "m 0"),
    { "pthread_mutex_lock", "m =i", ROLE_ACQUIRE },
    { "pthread_mutex_trylock", "m =i", ROLE_ACQUIRE },
    { "pthread_mutex_unlock", "m =i", ROLE_RELEASE },
    CALL(pthread_spin_init, "k 0"),
    { "pthread_spin_lock", "k", ROLE_ACQUIRE },
    { "pthread_spin_unlock", "k", ROLE_RELEASE },
    CALL(pthread_rwlock_init, "k 0"),
    { "pthread_rwlock_rdlock", "k =i", ROLE_ACQUIRE },
    { "pthread_rwlock_wrlock", "k =i", ROLE_ACQUIRE },
    { "pthread_rwlock_unlock", "k =i", ROLE_RELEASE },
    CALL(pthread_cond_init, "k 0"),
    { "pthread_cond_wait", "k m =i", ROLE_HANDOFF },
    CALL(pthread_cond_signal, "k"),
    CALL(pthread_cond_broadcast, "k"),
    CALL(pthread_barrier_init, "k 0 i"),
    { "pthread_barrier_wait", "k =w", ROLE_BARRIER },
    CALL(sem_init, "k 0 i"),
    { "sem_wait", "k =i", ROLE_HANDOFF },
    { "sem_post", "k =i", ROLE_HANDOFF },

    CALL(sleep, "i"),
    CALL(usleep, "i"),
    CALL(nanosleep, "l# 0"),
    CALL(gethostname, "S l =i"),
    { "getenv", "v =s", ROLE_QUERY },
    { "secure_getenv", "v =s", ROLE_QUERY },
    { "sysconf", "i =l", ROLE_QUERY },
    { "get_nprocs", "=i", ROLE_QUERY },
};

const size_t recorded_function_count = G_N_ELEMENTS(recorded_functions);

#define QUERY(name) { #name, LOCAL_MPI }

const LocalCall local_calls[] = {
    { "the end of omp parallel", LOCAL_RETURN },
    { "pthread_once", LOCAL_RETURN },
    { "pthread_exit", LOCAL_RETURN },
    { "thread exit", LOCAL_RETURN },
    { "exit", LOCAL_RETURN },
    { "computation", LOCAL_TIME_SLICE },
    { "a read of shared memory", LOCAL_SHARED_READ },
    { "a write to shared memory", LOCAL_SHARED_WRITE },
    { "MPI_Wtime", LOCAL_CLOCK },
    { "omp_get_wtime", LOCAL_CLOCK },
    { "clock_gettime", LOCAL_CLOCK },
    { "gettimeofday", LOCAL_CLOCK },
    { "timespec_get", LOCAL_CLOCK },
    { "getrusage", LOCAL_CLOCK },
    { "clock", LOCAL_CLOCK },
    { "times", LOCAL_CLOCK },
    { "time", LOCAL_CLOCK },
    { "open", LOCAL_FILE },
    { "close", LOCAL_FILE },
    { "read", LOCAL_FILE },
    { "write", LOCAL_FILE },
    { "pread", LOCAL_FILE },
    { "pwrite", LOCAL_FILE },
    { "fsync", LOCAL_FILE },
    { "fopen", LOCAL_FILE },
    { "fclose", LOCAL_FILE },
    { "fread", LOCAL_FILE },
    { "fwrite", LOCAL_FILE },
    { "fflush", LOCAL_FILE },
    { "fseek", LOCAL_FILE },
    QUERY(MPI_Initialized),
    QUERY(MPI_Finalized),
    QUERY(MPI_Query_thread),
    QUERY(MPI_Is_thread_main),
    QUERY(MPI_Get_version),
    QUERY(MPI_Get_library_version),
    QUERY(MPI_Error_class),
    QUERY(MPI_Error_string),
    QUERY(MPI_Comm_size),
    QUERY(MPI_Comm_remote_size),
    QUERY(MPI_Comm_test_inter),
    QUERY(MPI_Comm_compare),
    QUERY(MPI_Comm_get_name),
    QUERY(MPI_Group_size),
    QUERY(MPI_Group_rank),
    QUERY(MPI_Group_compare),
    QUERY(MPI_Group_translate_ranks),
    QUERY(MPI_Dims_create),
    QUERY(MPI_Topo_test),
    QUERY(MPI_Cartdim_get),
    QUERY(MPI_Cart_get),
    QUERY(MPI_Cart_rank),
    QUERY(MPI_Cart_coords),
    QUERY(MPI_Cart_shift),
    QUERY(MPI_Dist_graph_neighbors),
    QUERY(MPI_Dist_graph_neighbors_count),
    QUERY(MPI_Get_address),
    QUERY(MPI_Get_count),
    QUERY(MPI_Get_count_c),
    QUERY(MPI_Get_elements),
    QUERY(MPI_Pack_size),
    QUERY(MPI_Type_size),
    QUERY(MPI_Type_size_c),
    QUERY(MPI_Type_get_extent),
    QUERY(MPI_Type_get_true_extent),
    QUERY(MPI_Type_get_envelope),
    QUERY(MPI_Type_get_name),
    QUERY(MPI_Type_set_name),
    QUERY(MPI_Op_commutative),
};

const size_t local_call_count = G_N_ELEMENTS(local_calls);

/* Extended glob patterns; the first match counts. */
static const struct {
    const char *pattern;
    ImportKind kind;
} imports[] = {
    { "__epsim_order_@(write|exchange)", IMPORT_WRITE },
    { "@(__epsim_order_*|rand|random|[dlms]rand48|s@(rand|random)|strtok)", IMPORT_SHARED },
    { "@(fopen|freopen|open|openat|creat)?(64)", IMPORT_OPEN },
    { "__open?(at)?(64)_2", IMPORT_OPEN },
    { "?(P)MPI_T_*", IMPORT_UNLISTED },
    /* An MPI function that is not listed above is rejected when it enters. */
    { "@(?(P)MPI?(X)_*|?(p)mpi?(x)_*_|epsim_*|__epsim_*)", IMPORT_INERT },
    /* A replay detects another team size, since the threads' calls then differ. */
    { "omp_@(get_@(thread_num|num_threads|level|active_level|wtime|wtick|dynamic|nested)|"
      "in_parallel)?(_)",
      IMPORT_INERT },
    { "GOMP_loop_end_nowait", IMPORT_INERT },
    { "pthread_@(self|exit|detach|key_*|[gs]etspecific|*_destroy|atfork)", IMPORT_INERT },
    { "sem_destroy", IMPORT_INERT },
    { "@(malloc|calloc|realloc?(array)|free|?(posix_)memalign|aligned_alloc|?(p)valloc|"
      "malloc_usable_size|str?(n)dup|wcsdup|?(__)?(v)asprintf?(_chk)|getline|?(__)getdelim)",
      IMPORT_INERT },
    { "@(exit|_exit|_Exit|on_exit|__cxa_*|__libc_*|__register_atfork|__tls_get_addr|"
      "_dl_find_object|dl_iterate_phdr|getpid|getrlimit?(64)|setlocale|?(__posix_)getopt*|"
      "signal|sigaction|[ejn]rand48)",
      IMPORT_INERT },
    { "@(clock?(_gettime|_getres)|gettimeofday|timespec_get|time?(s)|getrusage|asctime|ctime|"
      "gmtime|localtime)",
      IMPORT_INERT },
    { "@(fclose|fflush|fileno|fdopen|?(__)f@(read|write)|fseek?(o)|fsetpos|rewind|set?(v|line)buf|"
      "isatty|close|dup|lseek|?(__)?(p)@(read|write)?(v)|fsync|fdatasync|ftruncate|?(__)?([fl])?(x)"
      "stat|"
      "access|mkdir|rmdir|unlink|remove|rename|chdir|umask|?(__)?(v)[dw]printf|?(v)err?(x)|"
      "error?(_at_line))?(64)?(_unlocked)?(_chk)",
      IMPORT_INERT },
};

const LocalCall *allow_list_find_local_call(const char *call_name)
{
    static GHashTable *calls_by_address;
    if (!calls_by_address)
        calls_by_address = g_hash_table_new(nullptr, nullptr);
    const LocalCall *call = g_hash_table_lookup(calls_by_address, call_name);
    for (size_t i = 0; !call && i < local_call_count; i++)
        if (strcmp(local_calls[i].name, call_name) == 0)
            g_hash_table_insert(calls_by_address, (void *)call_name,
                                (void *)(call = &local_calls[i]));
    return call;
}

ImportKind allow_list_classify_import(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(imports); i++)
        if (fnmatch(imports[i].pattern, name, FNM_EXTMATCH) == 0)
            return imports[i].kind;
    return IMPORT_UNLISTED;
}
