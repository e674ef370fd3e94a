/* File views, file pointers and data representations. */
#include <errno.h>
#include <stdckdint.h>

#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/api/mpi/io/args_file.h"
#include "sim/mpi/datatype/count_array.h"
#include "sim/mpi/datatype/handles.h"

/* The class MPI_ERR_IO is MPICH's. */
static void check_view_type(Call *call, const File *file, const Datatype *type, const char *name)
{
    if (!type->committed)
        call_fail(call, MPI_ERR_TYPE, "%s is not committed", name);
    else if (!file_layout_accepts_type(type, file->access_mode & MPI_MODE_RDONLY))
        call_fail(call, MPI_ERR_IO, "%s has negative, decreasing or overlapping displacements",
                  name);
}

static void check_view_types(Call *call, const File *file, const Datatype *etype,
                             const Datatype *filetype)
{
    check_view_type(call, file, etype, "etype");
    check_view_type(call, file, filetype, "filetype");
    if (etype->size_bytes && filetype->size_bytes % etype->size_bytes != 0)
        call_fail(call, MPI_ERR_TYPE,
                  "filetype has %" G_GINT64_FORMAT
                  " bytes, which is not a multiple of the %" G_GINT64_FORMAT " of etype",
                  filetype->size_bytes, etype->size_bytes);
}

static void set_view(Call *call, MPI_File fh, MPI_Offset disp, MPI_Datatype etype_handle,
                     MPI_Datatype filetype_handle, const char *datarep, MPI_Info info)
{
    File *file = check_file(call, fh);
    Datatype *etype = check_datatype(call, etype_handle);
    Datatype *filetype = check_datatype(call, filetype_handle);
    const Info *hints = check_hints(call, info);
    CHECK_POINTER(call, datarep);
    check_no_split_collective(call, file);
    if (call_has_failed(call))
        return;
    check_view_types(call, file, etype, filetype);
    if (disp != MPI_DISPLACEMENT_CURRENT || !(file->access_mode & MPI_MODE_SEQUENTIAL))
        check_non_negative(call, disp, "disp");
    const Datarep *representation = datarep_find(call->mpi, datarep);
    if (!representation)
        call_fail(call, MPI_ERR_UNSUPPORTED_DATAREP, "datarep '%s' is not registered", datarep);
    if (call_has_failed(call))
        return;
    file_set_view(call, file, disp, etype, filetype, representation);
    file_set_hints(file, hints);
}

static MPI_Datatype create_type_handle(Call *call, Datatype *type)
{
    return type->predefined ? type->handle : datatype_create_handle(call->mpi, type);
}

static void get_view(Call *call, MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype,
                     MPI_Datatype *filetype, char *datarep)
{
    const File *file = check_file(call, fh);
    CHECK_POINTER(call, disp);
    CHECK_POINTER(call, etype);
    CHECK_POINTER(call, filetype);
    CHECK_POINTER(call, datarep);
    if (call_has_failed(call))
        return;
    *disp = file->view.layout.displacement_bytes;
    *etype = create_type_handle(call, file->view.etype);
    *filetype = create_type_handle(call, file->view.filetype);
    g_strlcpy(datarep, file->view.datarep->name, MPI_MAX_DATAREP_STRING);
}

static void get_type_extent(Call *call, MPI_File fh, MPI_Datatype datatype, CountOutput extent)
{
    const File *file = check_file(call, fh);
    Datatype *type = check_datatype(call, datatype);
    check_pointer(call, extent.address, "extent");
    if (call_has_failed(call))
        return;
    Datatype *file_type = datarep_create_file_type(call, file->view.datarep, type);
    count_output_store(extent, file_type->extent);
    datatype_unref(file_type);
}

static void register_datarep(Call *call, Datarep datarep)
{
    call_set_error_target(call, file_get_default_error_target(call->mpi));
    check_pointer(call, datarep.name, "datarep");
    check_pointer(call, datarep.extent_function, "dtype_file_extent_fn");
    if (call_has_failed(call))
        return;
    if (!*datarep.name || strlen(datarep.name) >= MPI_MAX_DATAREP_STRING)
        call_fail(call, MPI_ERR_ARG, "datarep has %zu characters, but must have 1 to %d",
                  strlen(datarep.name), MPI_MAX_DATAREP_STRING - 1);
    else if (datarep_find(call->mpi, datarep.name))
        call_fail(call, MPI_ERR_DUP_DATAREP, "datarep '%s' is already registered", datarep.name);
    else
        datarep_register(call->mpi, datarep);
}

/* Returns the position of the first etype that begins at or after the end of the file. */
static MPI_Offset find_end_position(Call *call, File *file)
{
    file_charge_round_trip(call);
    const MPI_Offset size_bytes = file_get_size(file), etype_bytes = file->view.etype_bytes;
    file_report_errno(call, file->name, size_bytes < 0 ? errno : 0);
    return (file_layout_find_end(&file->view.layout, size_bytes) + etype_bytes - 1) / etype_bytes *
           etype_bytes;
}

/* Returns the new position of a pointer that is at `current_bytes`. */
static MPI_Offset compute_seek_position(Call *call, File *file, MPI_Offset current_bytes,
                                        MPI_Offset offset, int whence)
{
    MPI_Offset position_bytes = whence == MPI_SEEK_SET   ? 0
                                : whence == MPI_SEEK_CUR ? current_bytes
                                                         : find_end_position(call, file);
    if (ckd_add(&position_bytes, position_bytes, check_offset(call, file, offset)) ||
        position_bytes < 0)
        call_fail(call, MPI_ERR_ARG,
                  "offset is %" G_GINT64_FORMAT ", which gives a position outside the view",
                  offset);
    return call_has_failed(call) ? current_bytes : position_bytes;
}

static File *check_seek(Call *call, MPI_File fh, int whence)
{
    File *file = check_file(call, fh);
    check_random_access(call, file);
    if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
        call_fail(call, MPI_ERR_ARG, "whence is %d", whence);
    return call_has_failed(call) ? nullptr : file;
}

static void seek_individual_pointer(Call *call, MPI_File fh, MPI_Offset offset, int whence)
{
    File *file = check_seek(call, fh, whence);
    if (file)
        file->position_bytes =
            compute_seek_position(call, file, file->position_bytes, offset, whence);
}

static int set_shared_pointer(File *file, MPI_Offset *position_bytes)
{
    file->shared->position_bytes = *position_bytes;
    return 0;
}

/* The first action waits for the earlier accesses of all members, which the position depends on. */
static void seek_shared_pointer(Call *call, MPI_File fh, MPI_Offset offset, int whence)
{
    File *file = check_seek(call, fh, whence);
    if (!file)
        return;
    file_run_collective_action(call, file, nullptr, whence, "whence");
    const MPI_Offset position_bytes =
        compute_seek_position(call, file, file->shared->position_bytes, offset, whence);
    file_run_collective_action(call, file, set_shared_pointer, position_bytes, "offset");
}

static void get_position(Call *call, MPI_File fh, bool is_shared, MPI_Offset *offset)
{
    const File *file = check_file(call, fh);
    CHECK_POINTER(call, offset);
    if (call_has_failed(call))
        return;
    if (is_shared)
        file_charge_round_trip(call);
    *offset =
        (is_shared ? file->shared->position_bytes : file->position_bytes) / file->view.etype_bytes;
}

static void get_byte_offset(Call *call, MPI_File fh, MPI_Offset offset, MPI_Offset *disp)
{
    File *file = check_file(call, fh);
    check_non_negative(call, offset, "offset");
    const MPI_Offset position_bytes = check_offset(call, file, offset);
    CHECK_POINTER(call, disp);
    if (!call_has_failed(call))
        *disp = file_get_byte_offset(file, position_bytes);
}

ENTRY(MPI_File_set_view,
      (MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep,
       MPI_Info info),
      set_view(call, fh, disp, etype, filetype, datarep, info))
ENTRY(MPI_File_get_view,
      (MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype, char *datarep),
      get_view(call, fh, disp, etype, filetype, datarep))
ENTRY_PAIR(MPI_File_get_type_extent, MPI_File_get_type_extent_c,
           (MPI_File fh, MPI_Datatype datatype, MPI_Aint *extent),
           (MPI_File fh, MPI_Datatype datatype, MPI_Count *extent),
           get_type_extent(call, fh, datatype, COUNT_OUTPUT(extent)))
ENTRY(MPI_Register_datarep,
      (const char *datarep, MPI_Datarep_conversion_function *read_conversion_fn,
       MPI_Datarep_conversion_function *write_conversion_fn,
       MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state),
      register_datarep(call,
                       (Datarep){ datarep, DATAREP_USER, read_conversion_fn, write_conversion_fn,
                                  false, call->is_fortran, dtype_file_extent_fn, extra_state }))
ENTRY(MPI_Register_datarep_c,
      (const char *datarep, MPI_Datarep_conversion_function_c *read_conversion_fn,
       MPI_Datarep_conversion_function_c *write_conversion_fn,
       MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state),
      register_datarep(call,
                       (Datarep){ datarep, DATAREP_USER, read_conversion_fn, write_conversion_fn,
                                  true, call->is_fortran, dtype_file_extent_fn, extra_state }))
ENTRY(MPI_File_seek, (MPI_File fh, MPI_Offset offset, int whence),
      seek_individual_pointer(call, fh, offset, whence))
ENTRY(MPI_File_seek_shared, (MPI_File fh, MPI_Offset offset, int whence),
      seek_shared_pointer(call, fh, offset, whence))
ENTRY(MPI_File_get_position, (MPI_File fh, MPI_Offset *offset),
      get_position(call, fh, false, offset))
ENTRY(MPI_File_get_position_shared, (MPI_File fh, MPI_Offset *offset),
      get_position(call, fh, true, offset))
ENTRY(MPI_File_get_byte_offset, (MPI_File fh, MPI_Offset offset, MPI_Offset *disp),
      get_byte_offset(call, fh, offset, disp))
