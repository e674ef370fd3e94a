#include "sim/runtime/libc/input_files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>

#include "sim/runtime/libc/file_stamp.h"

/* A set of these says who has used a file. */
enum { BY_PROGRAM = 1, BY_SUBPROCESS = 2 };

typedef struct {
    char *stamp;
    bool is_program_input; /* the program has read it, before anything wrote it */
    int writers;
    int updaters; /* opened it for update, and so are writers if it has changed */
} OpenedFile;

static GRecMutex mutex;     /* the file observer has a thread of its own */
static GTree *opened_files; /* by absolute path */
static char *unobserved_reason;

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return strcmp(a, b);
}

static char *format_inode(const struct stat *status)
{
    return g_strdup_printf("%lx %lx", status->st_dev, status->st_ino);
}

/* Keeps symbolic links, since replacing one changes the input. */
static char *build_absolute_path(int directory_fd, const char *path)
{
    if (g_path_is_absolute(path))
        return g_strdup(path);
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", directory_fd);
    g_autofree char *directory =
        directory_fd == AT_FDCWD ? g_get_current_dir() : g_file_read_link(link, nullptr);
    return g_build_filename(directory, path, nullptr);
}

static bool has_any_prefix(const char *path, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(path, *prefixes))
            return true;
    return false;
}

static bool is_kernel_file(const char *path)
{
    return has_any_prefix(path,
                          (const char *[]){ "/proc/", "/sys/", "/dev/std", "/dev/fd/", nullptr });
}

/* Every subprocess reads these, and they differ among the hosts of a launcher or of shards. */
static bool is_operating_system_file(const char *path)
{
    return has_any_prefix(path, (const char *[]){ "/bin/", "/etc/", "/lib/", "/lib64/", "/run/",
                                                  "/sbin/", "/usr/", nullptr }) &&
           !g_str_has_prefix(path, "/usr/local/");
}

/* `status` is zeroed for a file that does not exist. */
static void record_file(const char *path, const struct stat *status, int flags, int user)
{
    if ((status->st_mode && !S_ISREG(status->st_mode)) || is_kernel_file(path))
        return;
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&mutex);
    if (!opened_files)
        opened_files = g_tree_new(compare_paths);
    OpenedFile *file = g_tree_lookup(opened_files, path);
    if (!file) {
        file = g_new(OpenedFile, 1);
        *file = (OpenedFile){ .stamp = file_stamp_format(status) };
        g_tree_insert(opened_files, g_strdup(path), file);
    }
    const int access_mode = flags & O_ACCMODE;
    file->is_program_input |=
        user == BY_PROGRAM && status->st_mode && !file->writers && !file->updaters;
    file->writers |= access_mode == O_WRONLY ? user : 0;
    file->updaters |= access_mode == O_RDWR ? user : 0;
}

int input_files_record(int fd, int directory_fd, const char *path)
{
    const int saved_errno = errno;
    struct stat status = { 0 };
    if (fd >= 0 ? fstat(fd, &status) == 0 : errno == ENOENT && *path) {
        g_autofree char *absolute_path = build_absolute_path(directory_fd, path);
        record_file(absolute_path, &status, fd >= 0 ? fcntl(fd, F_GETFL) : O_RDONLY, BY_PROGRAM);
    }
    errno = saved_errno;
    return fd;
}

FILE *input_files_record_stream(FILE *stream, const char *path)
{
    if (path)
        input_files_record(stream ? fileno(stream) : -1, AT_FDCWD, path);
    return stream;
}

void input_files_record_output(int directory_fd, const char *path)
{
    g_autofree char *absolute_path = build_absolute_path(directory_fd, path);
    record_file(absolute_path, &(struct stat){ 0 }, O_WRONLY, BY_PROGRAM);
}

void input_files_record_subprocess(const char *path, int flags)
{
    struct stat status = { 0 };
    if (!is_operating_system_file(path) && (stat(path, &status) == 0 || errno == ENOENT))
        record_file(path, &status, flags, BY_SUBPROCESS);
}

void input_files_record_unobserved(const char *cause, int error_number)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&mutex);
    if (!unobserved_reason)
        unobserved_reason = g_strdup_printf("%s: %s", cause, g_strerror(error_number));
}

/* Returns who has written the file `path`, under that name. Stores its current inode, or nullptr,
 * in
 * `*inode`. */
static int get_writers(const char *path, const OpenedFile *file, char **inode)
{
    struct stat status = { 0 };
    *inode = stat(path, &status) == 0 ? format_inode(&status) : nullptr;
    g_autofree char *stamp = file_stamp_format(&status);
    return file->writers | (g_str_equal(stamp, file->stamp) ? 0 : file->updaters);
}

/* A file may be read under one name and written under another. */
static gboolean add_inode_writers(void *path, void *file, void *writers_by_inode)
{
    char *inode;
    const int writers = get_writers(path, file, &inode);
    if (inode)
        g_hash_table_replace(writers_by_inode, inode,
                             GINT_TO_POINTER(writers | GPOINTER_TO_INT(g_hash_table_lookup(
                                                           writers_by_inode, inode))));
    return false;
}

/* A subprocess that edits what the program has read changes the input of the next run. */
static bool is_input(const char *path, const OpenedFile *file, GHashTable *writers_by_inode)
{
    g_autofree char *inode = nullptr;
    int writers = get_writers(path, file, &inode);
    if (inode)
        writers |= GPOINTER_TO_INT(g_hash_table_lookup(writers_by_inode, inode));
    return !writers || (writers == BY_SUBPROCESS && file->is_program_input);
}

const char *input_files_visit(void (*visit)(const char *path, const char *stamp, void *data),
                              void *data)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&mutex);
    if (!opened_files)
        return unobserved_reason;
    g_autoptr(GHashTable) writers_by_inode =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_tree_foreach(opened_files, add_inode_writers, writers_by_inode);
    for (GTreeNode *node = g_tree_node_first(opened_files); node; node = g_tree_node_next(node)) {
        const OpenedFile *file = g_tree_node_value(node);
        if (is_input(g_tree_node_key(node), file, writers_by_inode))
            visit(g_tree_node_key(node), file->stamp, data);
    }
    return unobserved_reason;
}
