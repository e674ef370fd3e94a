#include "sim/api/mpi/io/args_file.h"

#include <stdckdint.h>

File *check_file(Call *call, MPI_File handle)
{
    File *file = handle_find(&call->mpi->handles, HANDLE_FILE, handle);
    call_set_error_target(call, file ? &file->errors : file_get_default_error_target(call->mpi));
    if (!file)
        call_fail(call, MPI_ERR_FILE, "fh is %s",
                  handle == MPI_FILE_NULL ? "MPI_FILE_NULL" : "closed or not a file");
    return file;
}

void check_random_access(Call *call, const File *file)
{
    if (file && file->access_mode & MPI_MODE_SEQUENTIAL)
        call_fail(call, MPI_ERR_UNSUPPORTED_OPERATION, "'%s' was opened with MPI_MODE_SEQUENTIAL",
                  file->name);
}

void check_permission(Call *call, const File *file, bool is_write)
{
    if (file && file->access_mode & (is_write ? MPI_MODE_RDONLY : MPI_MODE_WRONLY))
        call_fail(call, is_write ? MPI_ERR_READ_ONLY : MPI_ERR_ACCESS, "'%s' was opened with %s",
                  file->name, is_write ? "MPI_MODE_RDONLY" : "MPI_MODE_WRONLY");
}

void check_no_split_collective(Call *call, const File *file)
{
    if (file && file->split_request)
        call_fail(call, MPI_ERR_IO, "a split collective on '%s' has not ended", file->name);
}

MPI_Offset check_offset(Call *call, const File *file, MPI_Offset offset)
{
    MPI_Offset position_bytes = 0;
    if (file && ckd_mul(&position_bytes, offset, file->view.etype_bytes))
        call_fail(call, MPI_ERR_ARG, "offset is %" G_GINT64_FORMAT ", which overflows in bytes",
                  offset);
    return call_has_failed(call) ? 0 : position_bytes;
}
