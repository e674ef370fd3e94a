/* Opening, closing, resizing and querying files. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "sim/api/libc/paths/host_path.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/api/mpi/io/args_file.h"

static void check_access_mode(Call *call, int amode)
{
    constexpr unsigned directions = MPI_MODE_RDONLY | MPI_MODE_RDWR | MPI_MODE_WRONLY;
    constexpr unsigned modifiers = MPI_MODE_APPEND | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE |
                                   MPI_MODE_EXCL | MPI_MODE_SEQUENTIAL | MPI_MODE_UNIQUE_OPEN;
    const char *problem = nullptr;
    if (amode & ~(directions | modifiers))
        problem = "has an unknown flag";
    else if (__builtin_popcount(amode & directions) != 1)
        problem = "needs exactly one of MPI_MODE_RDONLY, MPI_MODE_RDWR and MPI_MODE_WRONLY";
    else if (amode & MPI_MODE_RDONLY && amode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        problem = "combines MPI_MODE_RDONLY with MPI_MODE_CREATE or MPI_MODE_EXCL";
    else if (amode & MPI_MODE_RDWR && amode & MPI_MODE_SEQUENTIAL)
        problem = "combines MPI_MODE_RDWR with MPI_MODE_SEQUENTIAL";
    if (problem)
        call_fail(call, MPI_ERR_AMODE, "amode is %d, which %s", amode, problem);
}

/* Returns the absolute path of `filename` on the host. The caller frees it. */
static char *resolve_filename(const Call *call, const char *filename, PathUse use)
{
    /* ROMIO selects a driver by these prefixes. */
    static const char *const prefixes[] = { "ufs:", "nfs:", "lustre:", "gpfs:" };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(filename, prefixes[i]))
            filename += strlen(prefixes[i]);
    const char *path = host_path_resolve(filename, use);
    return g_path_is_absolute(path) || !*path
               ? g_strdup(path)
               : g_build_filename(process_get_directory(call->thread->process), path, nullptr);
}

/* A file that several nodes create together must not become local to one of them. */
static PathUse get_path_use(const RankMap *members, int amode)
{
    for (int rank = 1; rank < members->size; rank++)
        if (members->members[rank]->process->slot.node != members->members[0]->process->slot.node)
            return PATH_LOOKUP;
    return amode & MPI_MODE_CREATE ? PATH_CREATE : PATH_LOOKUP;
}

static void open_file(Call *call, MPI_Comm handle, const char *filename, int amode, MPI_Info info,
                      MPI_File *fh)
{
    call_set_error_target(call, file_get_default_error_target(call->mpi));
    Comm *comm = check_intracomm(call, handle);
    CHECK_POINTER(call, filename);
    check_access_mode(call, amode);
    const Info *hints = check_hints(call, info);
    CHECK_POINTER(call, fh);
    if (fh)
        *fh = MPI_FILE_NULL;
    if (call_has_failed(call))
        return;
    g_autofree char *host_path =
        comm->rank == 0 ? resolve_filename(call, filename, get_path_use(comm->local, amode))
                        : nullptr;
    const File *file = file_open(call, comm, filename, host_path, amode, hints);
    if (file)
        *fh = file->errors.handle;
}

static void close_file(Call *call, MPI_File *fh)
{
    File *file = check_file(call, fh ? *fh : MPI_FILE_NULL);
    check_no_split_collective(call, file);
    if (!fh || call_has_failed(call))
        return;
    file_close(call, file);
    *fh = MPI_FILE_NULL;
}

static void delete_file(Call *call, const char *filename, MPI_Info info)
{
    call_set_error_target(call, file_get_default_error_target(call->mpi));
    CHECK_POINTER(call, filename);
    check_hints(call, info);
    if (call_has_failed(call))
        return;
    g_autofree char *host_path = resolve_filename(call, filename, PATH_LOOKUP);
    file_charge_round_trip(call);
    if (unlink(host_path) != 0)
        file_report_errno(call, filename, errno);
}

static int truncate_host_file(File *file, MPI_Offset *size_bytes)
{
    return ftruncate(file->shared->fd, *size_bytes) == 0 ? 0 : errno;
}

static int allocate_host_file(File *file, MPI_Offset *size_bytes)
{
    return *size_bytes ? posix_fallocate(file->shared->fd, 0, *size_bytes) : 0;
}

static void resize_file(Call *call, MPI_File fh, MPI_Offset size, FileAction *action)
{
    File *file = check_file(call, fh);
    check_non_negative(call, size, "size");
    check_random_access(call, file);
    check_permission(call, file, true);
    check_no_split_collective(call, file);
    if (call_has_failed(call))
        return;
    if (file->comm->rank == 0)
        file_charge_round_trip(call);
    file_run_collective_action(call, file, action, size, "size");
}

static void get_size(Call *call, MPI_File fh, MPI_Offset *size)
{
    const File *file = check_file(call, fh);
    CHECK_POINTER(call, size);
    if (call_has_failed(call))
        return;
    file_charge_round_trip(call);
    if ((*size = file_get_size(file)) < 0)
        file_report_errno(call, file->name, errno);
}

/* The host's page cache already makes every write visible to all processes. */
static void sync_file(Call *call, MPI_File fh)
{
    const File *file = check_file(call, fh);
    check_no_split_collective(call, file);
    if (!call_has_failed(call))
        file_charge_round_trip(call);
}

static void get_group(Call *call, MPI_File fh, MPI_Group *group)
{
    const File *file = check_file(call, fh);
    CHECK_POINTER(call, group);
    if (!call_has_failed(call))
        *group = group_create_handle(call->mpi, file->comm->local, file->comm->endpoint,
                                     file->comm->session);
}

static void set_info(Call *call, MPI_File fh, MPI_Info info)
{
    File *file = check_file(call, fh);
    const Info *hints = check_hints(call, info);
    if (!call_has_failed(call))
        file_set_hints(file, hints);
}

static void get_info(Call *call, MPI_File fh, MPI_Info *info_used)
{
    const File *file = check_file(call, fh);
    CHECK_POINTER(call, info_used);
    if (!call_has_failed(call))
        *info_used = info_create_handle(call->mpi, file_get_hints(file));
}

/* Every access is atomic, because the host performs it in one step. */
static void set_atomicity(Call *call, MPI_File fh, bool flag)
{
    File *file = check_file(call, fh);
    if (!call_has_failed(call))
        file_run_collective_action(call, file, nullptr, flag, "flag");
    if (!call_has_failed(call))
        file->is_atomic = flag;
}

ENTRY(MPI_File_open, (MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh),
      open_file(call, comm, filename, amode, info, fh))
ENTRY(MPI_File_close, (MPI_File * fh), close_file(call, fh))
ENTRY(MPI_File_delete, (const char *filename, MPI_Info info), delete_file(call, filename, info))
ENTRY(MPI_File_set_size, (MPI_File fh, MPI_Offset size),
      resize_file(call, fh, size, truncate_host_file))
ENTRY(MPI_File_preallocate, (MPI_File fh, MPI_Offset size),
      resize_file(call, fh, size, allocate_host_file))
ENTRY(MPI_File_get_size, (MPI_File fh, MPI_Offset *size), get_size(call, fh, size))
ENTRY(MPI_File_sync, (MPI_File fh), sync_file(call, fh))
ENTRY(MPI_File_get_group, (MPI_File fh, MPI_Group *group), get_group(call, fh, group))
ENTRY(MPI_File_get_amode, (MPI_File fh, int *amode), {
    const File *file = check_file(call, fh);
    store_int(call, amode, file ? file->access_mode : 0);
})
ENTRY(MPI_File_set_info, (MPI_File fh, MPI_Info info), set_info(call, fh, info))
ENTRY(MPI_File_get_info, (MPI_File fh, MPI_Info *info_used), get_info(call, fh, info_used))
ENTRY(MPI_File_set_atomicity, (MPI_File fh, int flag), set_atomicity(call, fh, flag))
ENTRY(MPI_File_get_atomicity, (MPI_File fh, int *flag), {
    const File *file = check_file(call, fh);
    store_int(call, flag, file && file->is_atomic);
})
