/* The buffers for buffered sends, of a process, a communicator or a session. */
#include "sim/api/mpi/core/call_mode.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/datatype/count_array.h"
#include "sim/mpi/init/session.h"
#include "sim/mpi/pt2pt/bsend.h"

static BsendBuffer **get_comm_buffer_slot(Call *call, MPI_Comm handle)
{
    Comm *comm = check_comm(call, handle);
    return comm ? &comm->bsend_buffer : nullptr;
}

static BsendBuffer **get_session_buffer_slot(Call *call, MPI_Session handle)
{
    Session *session = check_session(call, handle);
    return session ? &session->bsend_buffer : nullptr;
}

static void attach_buffer(Call *call, BsendBuffer **slot, void *buffer, MPI_Count size_bytes)
{
    if (buffer != MPI_BUFFER_AUTOMATIC && size_bytes < 0)
        call_fail(call, MPI_ERR_ARG, "size is %" G_GINT64_FORMAT, size_bytes);
    if (!buffer && size_bytes > 0)
        call_fail(call, MPI_ERR_BUFFER, "buffer is NULL");
    if (!call_has_failed(call) && *slot)
        call_fail(call, MPI_ERR_BUFFER, "a buffer is already attached");
    if (!call_has_failed(call))
        *slot = bsend_attach_buffer(buffer, size_bytes);
}

static void flush_buffer(Call *call, BsendBuffer **slot, CallMode mode)
{
    check_call_mode(call, mode);
    if (!call_has_failed(call))
        call_submit_request(call, mode, bsend_create_flush_request(*slot));
}

/* If no buffer is attached, stores nullptr in `buffer_addr` and 0 in `size`, as MPICH does. */
static void detach_buffer(Call *call, BsendBuffer **slot, void *buffer_addr, CountOutput size)
{
    CHECK_POINTER(call, buffer_addr);
    check_pointer(call, size.address, "size");
    flush_buffer(call, slot, BLOCKING(MPI_STATUS_IGNORE));
    if (call_has_failed(call))
        return;
    MPI_Count size_bytes = 0;
    *(void **)buffer_addr = nullptr;
    if (*slot)
        bsend_detach_buffer(g_steal_pointer(slot), buffer_addr, &size_bytes);
    count_output_store(size, size_bytes);
}

ENTRY_PAIR(MPI_Buffer_attach, MPI_Buffer_attach_c, (void *buffer, int size),
           (void *buffer, MPI_Count size),
           attach_buffer(call, &call->mpi->bsend_buffer, buffer, size))
ENTRY_PAIR(MPI_Comm_attach_buffer, MPI_Comm_attach_buffer_c,
           (MPI_Comm comm, void *buffer, int size), (MPI_Comm comm, void *buffer, MPI_Count size),
           attach_buffer(call, get_comm_buffer_slot(call, comm), buffer, size))
ENTRY_PAIR(MPI_Session_attach_buffer, MPI_Session_attach_buffer_c,
           (MPI_Session session, void *buffer, int size),
           (MPI_Session session, void *buffer, MPI_Count size),
           attach_buffer(call, get_session_buffer_slot(call, session), buffer, size))

ENTRY_PAIR(MPI_Buffer_detach, MPI_Buffer_detach_c, (void *buffer_addr, int *size),
           (void *buffer_addr, MPI_Count *size),
           detach_buffer(call, &call->mpi->bsend_buffer, buffer_addr, COUNT_OUTPUT(size)))
ENTRY_PAIR(MPI_Comm_detach_buffer, MPI_Comm_detach_buffer_c,
           (MPI_Comm comm, void *buffer_addr, int *size),
           (MPI_Comm comm, void *buffer_addr, MPI_Count *size),
           detach_buffer(call, get_comm_buffer_slot(call, comm), buffer_addr, COUNT_OUTPUT(size)))
ENTRY_PAIR(MPI_Session_detach_buffer, MPI_Session_detach_buffer_c,
           (MPI_Session session, void *buffer_addr, int *size),
           (MPI_Session session, void *buffer_addr, MPI_Count *size),
           detach_buffer(call, get_session_buffer_slot(call, session), buffer_addr,
                         COUNT_OUTPUT(size)))

ENTRY(MPI_Buffer_flush, (void),
      flush_buffer(call, &call->mpi->bsend_buffer, BLOCKING(MPI_STATUS_IGNORE)))
ENTRY(MPI_Comm_flush_buffer, (MPI_Comm comm),
      flush_buffer(call, get_comm_buffer_slot(call, comm), BLOCKING(MPI_STATUS_IGNORE)))
ENTRY(MPI_Session_flush_buffer, (MPI_Session session),
      flush_buffer(call, get_session_buffer_slot(call, session), BLOCKING(MPI_STATUS_IGNORE)))
ENTRY(MPI_Buffer_iflush, (MPI_Request * request),
      flush_buffer(call, &call->mpi->bsend_buffer, NONBLOCKING(request)))
ENTRY(MPI_Comm_iflush_buffer, (MPI_Comm comm, MPI_Request *request),
      flush_buffer(call, get_comm_buffer_slot(call, comm), NONBLOCKING(request)))
ENTRY(MPI_Session_iflush_buffer, (MPI_Session session, MPI_Request *request),
      flush_buffer(call, get_session_buffer_slot(call, session), NONBLOCKING(request)))
