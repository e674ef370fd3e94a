/* Non-standard extensions: the endpoints draft, and MPICH's thread communicators and streams. Part
 * of <mpi.h>. */
#pragma once

#define MPI_ALIASED 205
#define MPI_ERR_ENDPOINTS 63

EPSIM_FUNCTION(int, MPI_Comm_create_endpoints,
               (MPI_Comm parent, int my_num_ep, MPI_Info info, MPI_Comm handles[]));
EPSIM_FUNCTION(int, MPIX_Comm_create_endpoints,
               (MPI_Comm parent, int my_num_ep, MPI_Info info, MPI_Comm handles[]));

/* Stores in `names` a NULL-terminated array of the names of the caller's process sets. The array
 * and the strings are one allocation, which the caller frees. */
EPSIM_FUNCTION(int, MPI_Session_get_names, (MPI_Session session, char ***names));

EPSIM_FUNCTION(int, MPIX_Threadcomm_init,
               (MPI_Comm parent, int thread_count, MPI_Comm *threadcomm));
EPSIM_FUNCTION(int, MPIX_Threadcomm_start, (MPI_Comm threadcomm));
EPSIM_FUNCTION(int, MPIX_Threadcomm_finish, (MPI_Comm threadcomm));
EPSIM_FUNCTION(int, MPIX_Threadcomm_free, (MPI_Comm * threadcomm));

/* The same C type as a communicator, as in MPICH; programs written for MPICH rely on this. */
typedef MPI_Comm MPIX_Stream;
#define MPIX_STREAM_NULL ((MPIX_Stream)0)

EPSIM_FUNCTION(int, MPIX_Stream_create, (MPI_Info info, MPIX_Stream *stream));
EPSIM_FUNCTION(int, MPIX_Stream_free, (MPIX_Stream * stream));
EPSIM_FUNCTION(int, MPIX_Stream_progress, (MPIX_Stream stream));
EPSIM_FUNCTION(int, MPIX_Stream_comm_create,
               (MPI_Comm parent, MPIX_Stream stream, MPI_Comm *newcomm));
EPSIM_FUNCTION(int, MPIX_Stream_comm_create_multiplex,
               (MPI_Comm parent, int count, MPIX_Stream streams[], MPI_Comm *newcomm));
EPSIM_FUNCTION(int, MPIX_Comm_get_stream, (MPI_Comm comm, int index, MPIX_Stream *stream));
EPSIM_FUNCTION(int, MPIX_Stream_send,
               (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                int source_index, int dest_index));
EPSIM_FUNCTION(int, MPIX_Stream_isend,
               (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                int source_index, int dest_index, MPI_Request *request));
EPSIM_FUNCTION(int, MPIX_Stream_recv,
               (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                int source_index, int dest_index, MPI_Status *status));
EPSIM_FUNCTION(int, MPIX_Stream_irecv,
               (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                int source_index, int dest_index, MPI_Request *request));
