#include "sim/base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/diag.h"

static constexpr int MAX_SYMLINK_DEPTH = 40;
static constexpr size_t COPY_BLOCK_BYTES = 1 << 16;

struct OutputFile {
    char *path; /* as given by the user */
    FILE *stream;
    char *target_path;     /* the regular file to replace, or nullptr */
    FILE *standard_stream; /* the standard stream to append to, or nullptr */
};

void output_file_reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* Returns an absolute path, since a simulated program may change the working directory. */
static char *resolve_symlinks(const char *path)
{
    g_autofree char *working_directory = g_get_current_dir();
    char *target = g_path_is_absolute(path) ? g_strdup(path)
                                            : g_build_filename(working_directory, path, nullptr);
    for (int i = 0; i < MAX_SYMLINK_DEPTH; i++) {
        g_autofree char *link = g_file_read_link(target, nullptr);
        if (!link)
            break;
        g_autofree char *directory = g_path_get_dirname(target);
        g_free(target);
        target = link[0] == '/' ? g_strdup(link) : g_build_filename(directory, link, nullptr);
    }
    return target;
}

static int open_anonymous_file(const char *directory)
{
    int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (fd >= 0 || errno != EOPNOTSUPP)
        return fd;

    /* NFS and some other file systems do not support O_TMPFILE. */
    g_autofree char *path = g_build_filename(directory, ".epsim-XXXXXX", nullptr);
    fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        unlink(path);
    return fd;
}

/* Replacing a file that a standard stream is redirected to would lose what the program printed. */
static FILE *find_standard_stream(const struct stat *target)
{
    FILE *const streams[] = { stdout, stderr };
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        struct stat status;
        if (fstat(fileno(streams[i]), &status) == 0 && status.st_dev == target->st_dev &&
            status.st_ino == target->st_ino)
            return streams[i];
    }
    return nullptr;
}

static int open_descriptor(OutputFile *file)
{
    struct stat status;
    if (strcmp(file->path, "-") == 0) {
        file->standard_stream = stdout;
    } else if (stat(file->path, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return open(file->path, O_WRONLY | O_CLOEXEC);
        if (access(file->path, W_OK) != 0)
            return -1;
        file->standard_stream = find_standard_stream(&status);
    } else if (errno != ENOENT || !file->path[0]) {
        return -1;
    }
    if (file->standard_stream)
        return open_anonymous_file(g_get_tmp_dir());

    file->target_path = resolve_symlinks(file->path);
    g_autofree char *directory = g_path_get_dirname(file->target_path);
    return open_anonymous_file(directory);
}

static bool set_write_error(const OutputFile *file, GError **error)
{
    return diag_fail(error, "cannot write '%s': %s", file->path, g_strerror(errno));
}

OutputFile *output_file_open(const char *path, GError **error)
{
    OutputFile *file = g_new0(OutputFile, 1);
    file->path = g_strdup(path);
    const int fd = open_descriptor(file);
    if (fd >= 0)
        file->stream = fdopen(fd, "w");
    if (file->stream)
        return file;
    set_write_error(file, error);
    output_file_discard(file);
    return nullptr;
}

FILE *output_file_get_stream(const OutputFile *file)
{
    return file->stream;
}

static bool copy_contents(const OutputFile *file, FILE *destination)
{
    g_autofree char *block = g_malloc(COPY_BLOCK_BYTES);
    off_t offset = 0;
    ssize_t byte_count;
    while ((byte_count = pread(fileno(file->stream), block, COPY_BLOCK_BYTES, offset)) > 0) {
        if (fwrite(block, 1, byte_count, destination) != (size_t)byte_count)
            return false;
        offset += byte_count;
    }
    return byte_count == 0 && fflush(destination) == 0;
}

static bool link_or_copy_file(const OutputFile *file, const char *path)
{
    g_autofree char *fd_path = g_strdup_printf("/proc/self/fd/%d", fileno(file->stream));
    if (linkat(AT_FDCWD, fd_path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return true;

    FILE *copy = fopen(path, "wxe");
    if (!copy)
        return false;
    const bool copied = copy_contents(file, copy);
    return fclose(copy) == 0 && copied;
}

/* Linux cannot link over an existing file, so the file is linked to a temporary path and renamed.
 */
static bool replace_target(const OutputFile *file)
{
    g_autofree char *directory = g_path_get_dirname(file->target_path);
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *temporary_path = g_strdup_printf("%s/.epsim-%s", directory, uuid);
    sigset_t all_signals, saved_mask;
    sigfillset(&all_signals);
    sigprocmask(SIG_BLOCK, &all_signals, &saved_mask);

    struct stat old_status;
    bool replaced = link_or_copy_file(file, temporary_path);
    if (replaced && stat(file->target_path, &old_status) == 0)
        chmod(temporary_path, old_status.st_mode & ACCESSPERMS);
    replaced = replaced && rename(temporary_path, file->target_path) == 0;
    if (!replaced) {
        const int saved_errno = errno;
        unlink(temporary_path);
        errno = saved_errno;
    }
    sigprocmask(SIG_SETMASK, &saved_mask, nullptr);
    return replaced;
}

bool output_file_commit(OutputFile *file, GError **error)
{
    errno = ENOSPC; /* the likely cause, if only an earlier write failed */
    bool succeeded = fflush(file->stream) == 0 && !ferror(file->stream);
    if (succeeded && file->standard_stream)
        succeeded = copy_contents(file, file->standard_stream);
    if (succeeded && file->target_path)
        succeeded = replace_target(file);
    if (!succeeded)
        set_write_error(file, error);
    output_file_discard(file);
    return succeeded;
}

void output_file_discard(OutputFile *file)
{
    if (!file)
        return;
    if (file->stream)
        fclose(file->stream);
    g_free(file->path);
    g_free(file->target_path);
    g_free(file);
}

bool output_file_write(const char *path, const char *text, GError **error)
{
    OutputFile *file = output_file_open(path, error);
    if (!file)
        return false;
    fputs(text, file->stream);
    return output_file_commit(file, error);
}

bool output_file_would_replace(const char *path, const char *other_path)
{
    struct stat status, other_status;
    if (stat(path, &status) == 0 && stat(other_path, &other_status) == 0)
        return S_ISREG(status.st_mode) && status.st_dev == other_status.st_dev &&
               status.st_ino == other_status.st_ino;
    g_autofree char *full_path = g_canonicalize_filename(path, nullptr);
    g_autofree char *full_other_path = g_canonicalize_filename(other_path, nullptr);
    return strcmp(full_path, full_other_path) == 0;
}
