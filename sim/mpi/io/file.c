#include "sim/mpi/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/mpi/comm/agreement.h"
#include "sim/mpi/comm/comm_create.h"
#include "sim/runtime/libc/input_files.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/storage_time.h"

static const char *const reserved_hints[] = {
    "access_style", "cb_block_size", "cb_buffer_size",       "cb_nodes",        "chunked",
    "chunked_item", "chunked_size",  "collective_buffering", "file_perm",       "io_node_list",
    "nb_proc",      "num_io_nodes",  "striping_unit",        "striping_factor",
};

ErrorTarget *file_get_default_error_target(MpiProcess *mpi)
{
    if (!mpi->file_errors) {
        mpi->file_errors = g_new(ErrorTarget, 1);
        *mpi->file_errors =
            (ErrorTarget){ HANDLE_FILE, MPI_FILE_NULL, errhandler_find(mpi, MPI_ERRORS_RETURN) };
    }
    return mpi->file_errors;
}

void file_report_errno(Call *call, const char *name, int error_number)
{
    static const int classes[] = {
        [EACCES] = MPI_ERR_ACCESS,      [EPERM] = MPI_ERR_ACCESS,
        [EEXIST] = MPI_ERR_FILE_EXISTS, [ENOENT] = MPI_ERR_NO_SUCH_FILE,
        [EISDIR] = MPI_ERR_BAD_FILE,    [ENOTDIR] = MPI_ERR_BAD_FILE,
        [ELOOP] = MPI_ERR_BAD_FILE,     [ENAMETOOLONG] = MPI_ERR_BAD_FILE,
        [ENOSPC] = MPI_ERR_NO_SPACE,    [EDQUOT] = MPI_ERR_QUOTA,
        [EROFS] = MPI_ERR_READ_ONLY,    [ETXTBSY] = MPI_ERR_FILE_IN_USE,
        [EBUSY] = MPI_ERR_FILE_IN_USE,
    };
    const int error_class = error_number < (int)G_N_ELEMENTS(classes) ? classes[error_number] : 0;
    if (error_number)
        call_fail(call, error_class ?: MPI_ERR_IO, "'%s': %s", name, g_strerror(error_number));
}

typedef struct {
    File *file;
    FileAction *action;
    MPI_Offset value;
    bool has_mismatch;
    int error_number;
} FileActionEntry;

static void *run_action(RankMap *members, void *agreement_entries)
{
    FileActionEntry *entries = agreement_entries, *root = entries;
    for (int rank = 1; rank < members->size; rank++)
        root->has_mismatch |=
            entries[rank].value != root->value || entries[rank].action != root->action;
    if (root->action && !root->has_mismatch)
        root->error_number = root->action(root->file, &root->value);
    for (int rank = 1; rank < members->size; rank++)
        entries[rank].file->shared = root->file->shared;
    return root;
}

MPI_Offset file_run_collective_action(Call *call, File *file, FileAction *action, MPI_Offset value,
                                      const char *value_name)
{
    static const AgreementOps ops = { sizeof(FileActionEntry), 0, run_action, nullptr };
    Agreement *agreement =
        agreement_join(call, file->comm, &ops,
                       &(FileActionEntry){ .file = file, .action = action, .value = value });
    const FileActionEntry result = *(FileActionEntry *)agreement_get_result(agreement);
    agreement_release(agreement);
    if (result.has_mismatch)
        call_fail(call, MPI_ERR_NOT_SAME, "%s differs between the ranks that opened '%s'",
                  value_name, file->name);
    file_report_errno(call, file->name, result.error_number);
    return result.value;
}

void file_charge_round_trip(Call *call)
{
    storage_time_charge_access(call->thread, STORAGE_METADATA_ACCESS);
}

/* A write-only file is opened for reading too, as file_transfer_run() requires. */
static int get_open_flags(int access_mode)
{
    return O_CLOEXEC | (access_mode & MPI_MODE_RDONLY ? O_RDONLY : O_RDWR) |
           (access_mode & MPI_MODE_CREATE ? O_CREAT : 0) |
           (access_mode & MPI_MODE_EXCL ? O_EXCL : 0);
}

/* Replaces `*value` with the initial position of the file pointers. */
static int open_host_file(File *file, MPI_Offset *value)
{
    Process *process = file->comm->endpoint->process;
    const char *permissions = info_get(file->hints, "file_perm");
    const char *path = file->host_path;
    process_restore_libc_context(process); /* for its umask */
    const int fd = input_files_record(
        open(path, get_open_flags(file->access_mode),
             permissions ? (mode_t)g_ascii_strtoull(permissions, nullptr, 8) & 0777 : 0666),
        AT_FDCWD, path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode)) {
        close(fd);
        return EISDIR;
    }
    *value = file->access_mode & MPI_MODE_APPEND ? status.st_size : 0;
    file->shared = g_new(SharedFile, 1);
    *file->shared = (SharedFile){ .fd = fd,
                                  .ref_count = file->comm->local->size,
                                  .position_bytes = *value,
                                  .pending_accesses =
                                      g_hash_table_new_full(nullptr, nullptr, nullptr, g_free) };
    return 0;
}

static void clear_view(FileView *view)
{
    datatype_unref(view->etype);
    datatype_unref(view->filetype);
    file_layout_clear(&view->layout);
}

static void free_file(File *file)
{
    if (file->shared && --file->shared->ref_count == 0) {
        g_hash_table_unref(file->shared->pending_accesses);
        g_free(file->shared);
    }
    clear_view(&file->view);
    errhandler_unref(file->errors.handler);
    info_free(file->hints);
    comm_unref(file->comm);
    g_free(file->name);
    g_free(file->host_path);
    g_free(file);
}

File *file_open(Call *call, Comm *parent, const char *name, const char *host_path, int access_mode,
                const Info *hints)
{
    Datatype *byte = datatype_get_predefined(MPI_BYTE);
    File *file = g_new(File, 1);
    *file = (File){
        .comm = comm_clone(call, parent),
        .name = g_strdup(name),
        .host_path = g_strdup(host_path),
        .access_mode = access_mode,
        .view = { byte, byte, datarep_find(call->mpi, "native"), 1, { .tile = byte } },
    };
    comm_set_name(file->comm, name);
    file_set_hints(file, hints);
    file->position_bytes =
        file_run_collective_action(call, file, open_host_file, access_mode, "amode");
    if (!file->shared) {
        free_file(file);
        return nullptr;
    }
    file_charge_round_trip(call);
    file->errors =
        (ErrorTarget){ HANDLE_FILE, handle_add(&call->mpi->handles, HANDLE_FILE, file),
                       errhandler_ref(file_get_default_error_target(call->mpi)->handler) };
    return file;
}

static int close_host_file(File *file, [[maybe_unused]] MPI_Offset *value)
{
    const bool has_failed =
        close(file->shared->fd) != 0 ||
        (file->access_mode & MPI_MODE_DELETE_ON_CLOSE && unlink(file->host_path) != 0);
    return has_failed ? errno : 0;
}

void file_close(Call *call, File *file)
{
    file_charge_round_trip(call);
    file_run_collective_action(call, file, close_host_file, 0, "the collective call");
    call->error_target_copy =
        (ErrorTarget){ HANDLE_FILE, MPI_FILE_NULL, errhandler_ref(file->errors.handler) };
    call->error_target = &call->error_target_copy;
    memory_tracker_add_bytes(call->thread->process, MEMORY_MPI_OBJECTS,
                             -file->collective_buffer_bytes, call->thread->clock_ps);
    handle_remove(&call->mpi->handles, file->errors.handle);
    free_file(file);
}

MPI_Offset file_get_size(const File *file)
{
    struct stat status;
    return fstat(file->shared->fd, &status) == 0 ? status.st_size : -1;
}

MPI_Offset file_get_byte_offset(File *file, MPI_Offset position_bytes)
{
    FileLayout *layout = &file->view.layout;
    return layout->tile->size_bytes ? file_layout_find_range(layout, position_bytes).offset_bytes
                                    : layout->displacement_bytes;
}

/* Replaces `*value` with the previous position. */
static int reset_shared_pointer(File *file, MPI_Offset *value)
{
    *value = file->shared->position_bytes;
    file->shared->position_bytes = 0;
    return 0;
}

void file_set_view(Call *call, File *file, MPI_Offset displacement_bytes, Datatype *etype,
                   Datatype *filetype, const Datarep *datarep)
{
    Datatype *file_etype = datarep_create_file_type(call, datarep, etype);
    FileView view = { datatype_ref(etype),
                      datatype_ref(filetype),
                      datarep,
                      MAX(file_etype->size_bytes, 1),
                      { displacement_bytes, datarep_create_file_type(call, datarep, filetype),
                        nullptr } };
    datatype_unref(file_etype);
    const MPI_Offset shared_position_bytes =
        file_run_collective_action(call, file, reset_shared_pointer, datarep->kind, "datarep");
    if (call_has_failed(call)) {
        clear_view(&view);
        return;
    }
    if (displacement_bytes == MPI_DISPLACEMENT_CURRENT)
        view.layout.displacement_bytes = file_get_byte_offset(file, shared_position_bytes);
    clear_view(&file->view);
    file->view = view;
    file->position_bytes = 0;
}

void file_set_hints(File *file, const Info *hints)
{
    for (size_t i = 0; hints && i < G_N_ELEMENTS(reserved_hints); i++) {
        const char *value = info_get(hints, reserved_hints[i]);
        if (value)
            info_set(file->hints ?: (file->hints = info_new()), reserved_hints[i], value);
    }
}

Info *file_get_hints(const File *file)
{
    Info *hints = info_new();
    if (strlen(file->name) < MPI_MAX_INFO_VAL)
        info_set(hints, "filename", file->name);
    info_set(hints, "mpi_memory_alloc_kinds", "mpi,system");
    info_merge(&hints, file->hints);
    return hints;
}
