/* Reads and writes, in all combinations of positioning, synchronism and coordination. */
#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/call_mode.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/api/mpi/io/args_file.h"
#include "sim/mpi/io/access.h"

/* The flags of an access. With neither AT nor SHARED, it uses the individual file pointer. */
enum { READ = 0, WRITE = 1, AT = 2, SHARED = 4, ALL = 8, ORDERED = SHARED | ALL };

typedef struct {
    int flags;
    MPI_File fh;
    MPI_Offset offset;
    const void *buf;
    MPI_Count count;
    MPI_Datatype datatype;
} AccessArguments;

/* Uses the parameters of the enclosing entry point. */
#define ARGUMENTS(flags, offset) ((AccessArguments){ flags, fh, offset, buf, count, datatype })

/* Returns the unstarted request of the access, or nullptr if the call has failed. */
static Request *create_request(Call *call, File *file, AccessArguments args)
{
    check_non_negative(call, args.offset, "offset");
    const FileAccess access = {
        .is_write = args.flags & WRITE,
        .is_collective = args.flags & ALL,
        .positioning = args.flags & AT       ? FILE_AT_OFFSET
                       : args.flags & SHARED ? FILE_AT_SHARED_POINTER
                                             : FILE_AT_INDIVIDUAL_POINTER,
        .position_bytes = check_offset(call, file, args.offset),
        .buffer = check_buffer(call, args.buf, args.count, args.datatype),
    };
    check_permission(call, file, access.is_write);
    if (!(args.flags & SHARED))
        check_random_access(call, file);
    if (call_has_failed(call))
        return nullptr;
    Request *request = file_access_create_request(call, file, access);
    if (!call_has_failed(call))
        return request;

    /* The other members of a collective access wait for this one. */
    request_free(call_start_request(call, request));
    return nullptr;
}

static void access_file(Call *call, AccessArguments args, CallMode mode)
{
    File *file = check_file(call, args.fh);
    check_call_mode(call, mode);
    Request *request = create_request(call, file, args);
    if (request)
        call_submit_request(call, mode, request);
    else if (mode.request)
        *mode.request = MPI_REQUEST_NULL;
    else if (mode.status)
        status_set_bytes(mode.status, 0);
}

static void begin_access(Call *call, AccessArguments args)
{
    File *file = check_file(call, args.fh);
    check_no_split_collective(call, file);
    Request *request = create_request(call, file, args);
    if (!request)
        return;
    file->split_request = call_start_request(call, request);
    file->split_kind = args.flags;
}

static void end_access(Call *call, int flags, MPI_File fh, MPI_Status *status)
{
    File *file = check_file(call, fh);
    if (file && (!file->split_request || file->split_kind != flags))
        call_fail(call, MPI_ERR_IO, "no matching split collective on '%s' has begun", file->name);
    if (file && !call_has_failed(call))
        call_wait_request(call, g_steal_pointer(&file->split_request), status);
}

ENTRY_PAIR(MPI_File_iread, MPI_File_iread_c,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request),
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request),
           access_file(call, ARGUMENTS(READ, 0), NONBLOCKING(request)))
ENTRY_PAIR(MPI_File_iread_all, MPI_File_iread_all_c,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request),
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request),
           access_file(call, ARGUMENTS(READ | ALL, 0), NONBLOCKING(request)))
ENTRY_PAIR(MPI_File_iread_at, MPI_File_iread_at_c,
           (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
            MPI_Request *request),
           (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request),
           access_file(call, ARGUMENTS(READ | AT, offset), NONBLOCKING(request)))
ENTRY_PAIR(MPI_File_iread_at_all, MPI_File_iread_at_all_c,
           (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
            MPI_Request *request),
           (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request),
           access_file(call, ARGUMENTS(READ | AT | ALL, offset), NONBLOCKING(request)))
ENTRY_PAIR(MPI_File_iread_shared, MPI_File_iread_shared_c,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request),
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request),
           access_file(call, ARGUMENTS(READ | SHARED, 0), NONBLOCKING(request)))
ENTRY_PAIR(MPI_File_iwrite, MPI_File_iwrite_c,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request),
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request),
           access_file(call, ARGUMENTS(WRITE, 0), NONBLOCKING(request)))
ENTRY_PAIR(MPI_File_iwrite_all, MPI_File_iwrite_all_c,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request),
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request),
           access_file(call, ARGUMENTS(WRITE | ALL, 0), NONBLOCKING(request)))
ENTRY_PAIR(MPI_File_iwrite_at, MPI_File_iwrite_at_c,
           (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
            MPI_Request *request),
           (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request),
           access_file(call, ARGUMENTS(WRITE | AT, offset), NONBLOCKING(request)))
ENTRY_PAIR(MPI_File_iwrite_at_all, MPI_File_iwrite_at_all_c,
           (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
            MPI_Request *request),
           (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request),
           access_file(call, ARGUMENTS(WRITE | AT | ALL, offset), NONBLOCKING(request)))
ENTRY_PAIR(MPI_File_iwrite_shared, MPI_File_iwrite_shared_c,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request),
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Request *request),
           access_file(call, ARGUMENTS(WRITE | SHARED, 0), NONBLOCKING(request)))
ENTRY_PAIR(MPI_File_read, MPI_File_read_c,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status),
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status),
           access_file(call, ARGUMENTS(READ, 0), BLOCKING(status)))
ENTRY_PAIR(MPI_File_read_all, MPI_File_read_all_c,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status),
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status),
           access_file(call, ARGUMENTS(READ | ALL, 0), BLOCKING(status)))
ENTRY_PAIR(MPI_File_read_all_begin, MPI_File_read_all_begin_c,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype),
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype),
           begin_access(call, ARGUMENTS(READ | ALL, 0)))
ENTRY(MPI_File_read_all_end, (MPI_File fh, [[maybe_unused]] void *buf, MPI_Status *status),
      end_access(call, READ | ALL, fh, status))
ENTRY_PAIR(MPI_File_read_at, MPI_File_read_at_c,
           (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
            MPI_Status *status),
           (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status),
           access_file(call, ARGUMENTS(READ | AT, offset), BLOCKING(status)))
ENTRY_PAIR(MPI_File_read_at_all, MPI_File_read_at_all_c,
           (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
            MPI_Status *status),
           (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status),
           access_file(call, ARGUMENTS(READ | AT | ALL, offset), BLOCKING(status)))
ENTRY_PAIR(MPI_File_read_at_all_begin, MPI_File_read_at_all_begin_c,
           (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype),
           (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype),
           begin_access(call, ARGUMENTS(READ | AT | ALL, offset)))
ENTRY(MPI_File_read_at_all_end, (MPI_File fh, [[maybe_unused]] void *buf, MPI_Status *status),
      end_access(call, READ | AT | ALL, fh, status))
ENTRY_PAIR(MPI_File_read_ordered, MPI_File_read_ordered_c,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status),
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status),
           access_file(call, ARGUMENTS(READ | ORDERED, 0), BLOCKING(status)))
ENTRY_PAIR(MPI_File_read_ordered_begin, MPI_File_read_ordered_begin_c,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype),
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype),
           begin_access(call, ARGUMENTS(READ | ORDERED, 0)))
ENTRY(MPI_File_read_ordered_end, (MPI_File fh, [[maybe_unused]] void *buf, MPI_Status *status),
      end_access(call, READ | ORDERED, fh, status))
ENTRY_PAIR(MPI_File_read_shared, MPI_File_read_shared_c,
           (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status),
           (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status),
           access_file(call, ARGUMENTS(READ | SHARED, 0), BLOCKING(status)))
ENTRY_PAIR(MPI_File_write, MPI_File_write_c,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status),
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status),
           access_file(call, ARGUMENTS(WRITE, 0), BLOCKING(status)))
ENTRY_PAIR(MPI_File_write_all, MPI_File_write_all_c,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status),
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status),
           access_file(call, ARGUMENTS(WRITE | ALL, 0), BLOCKING(status)))
ENTRY_PAIR(MPI_File_write_all_begin, MPI_File_write_all_begin_c,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype),
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype),
           begin_access(call, ARGUMENTS(WRITE | ALL, 0)))
ENTRY(MPI_File_write_all_end, (MPI_File fh, [[maybe_unused]] const void *buf, MPI_Status *status),
      end_access(call, WRITE | ALL, fh, status))
ENTRY_PAIR(MPI_File_write_at, MPI_File_write_at_c,
           (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
            MPI_Status *status),
           (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status),
           access_file(call, ARGUMENTS(WRITE | AT, offset), BLOCKING(status)))
ENTRY_PAIR(MPI_File_write_at_all, MPI_File_write_at_all_c,
           (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
            MPI_Status *status),
           (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status),
           access_file(call, ARGUMENTS(WRITE | AT | ALL, offset), BLOCKING(status)))
ENTRY_PAIR(MPI_File_write_at_all_begin, MPI_File_write_at_all_begin_c,
           (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype),
           (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
            MPI_Datatype datatype),
           begin_access(call, ARGUMENTS(WRITE | AT | ALL, offset)))
ENTRY(MPI_File_write_at_all_end,
      (MPI_File fh, [[maybe_unused]] const void *buf, MPI_Status *status),
      end_access(call, WRITE | AT | ALL, fh, status))
ENTRY_PAIR(MPI_File_write_ordered, MPI_File_write_ordered_c,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status),
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status),
           access_file(call, ARGUMENTS(WRITE | ORDERED, 0), BLOCKING(status)))
ENTRY_PAIR(MPI_File_write_ordered_begin, MPI_File_write_ordered_begin_c,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype),
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype),
           begin_access(call, ARGUMENTS(WRITE | ORDERED, 0)))
ENTRY(MPI_File_write_ordered_end,
      (MPI_File fh, [[maybe_unused]] const void *buf, MPI_Status *status),
      end_access(call, WRITE | ORDERED, fh, status))
ENTRY_PAIR(MPI_File_write_shared, MPI_File_write_shared_c,
           (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status),
           (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
            MPI_Status *status),
           access_file(call, ARGUMENTS(WRITE | SHARED, 0), BLOCKING(status)))
