/* Directory listings, which show only the current node's entries of /tmp and /dev/shm. */
#include <dirent.h>
#include <fts.h>
#include <ftw.h>
#include <glib.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "sim/api/libc/paths/node_scratch.h"
#include "sim/api/wrap.h"
#include "sim/runtime/failure/crash.h"

typedef int DirectoryFilter(const struct dirent *);
typedef int DirectoryOrder(const struct dirent **, const struct dirent **);

WRAP(DIR *, opendir, (const char *path))
{
    return opendir(host_path_resolve(path, PATH_LOOKUP));
}

WRAP(struct dirent *, readdir, (DIR * directory))
{
    const char *root = node_scratch_find_root(dirfd(directory), "");
    struct dirent *entry;
    while ((entry = readdir(directory)) && root && !node_scratch_translate_listing(root, entry))
        continue;
    return entry;
}
WRAP_ALIAS(readdir64, readdir);

WRAP(int, scandirat,
     (int fd, const char *path, struct dirent ***entries, DirectoryFilter *filter,
      DirectoryOrder *compare))
{
    path = host_path_resolve_at(fd, path, PATH_LOOKUP);
    const char *root = node_scratch_find_root(fd, path);
    if (!root)
        return scandirat(fd, path, entries, filter, compare);
    const int host_count = scandirat(fd, path, entries, nullptr, nullptr);
    int entry_count = 0;
    for (int i = 0; i < host_count; i++) {
        struct dirent *entry = (*entries)[i];
        if (node_scratch_translate_listing(root, entry) && (!filter || filter(entry)))
            (*entries)[entry_count++] = entry;
        else
            free(entry);
    }
    if (compare && entry_count > 1)
        qsort((void *)*entries, entry_count, sizeof **entries, (__compar_fn_t)compare);
    return host_count < 0 ? host_count : entry_count;
}
WRAP_ALIAS(scandirat64, scandirat);

WRAP(int, scandir,
     (const char *path, struct dirent ***entries, DirectoryFilter *filter, DirectoryOrder *compare))
{
    return __wrap_scandirat(AT_FDCWD, path, entries, filter, compare);
}
WRAP_ALIAS(scandir64, scandir);

static void *open_glob_directory(const char *path)
{
    return __wrap_opendir(path);
}

static struct dirent *read_glob_directory(void *directory)
{
    return __wrap_readdir(directory);
}

static void close_glob_directory(void *directory)
{
    closedir(directory);
}

static int get_glob_status(const char *path, struct stat *status)
{
    return stat(host_path_resolve(path, PATH_LOOKUP), status);
}

static int get_glob_link_status(const char *path, struct stat *status)
{
    return lstat(host_path_resolve(path, PATH_LOOKUP), status);
}

WRAP(int, glob,
     (const char *pattern, int flags, int (*handle_error)(const char *, int), glob_t *matches))
{
    if (flags & GLOB_ALTDIRFUNC)
        return glob(pattern, flags, handle_error, matches);
    matches->gl_opendir = open_glob_directory;
    matches->gl_readdir = read_glob_directory;
    matches->gl_closedir = close_glob_directory;
    matches->gl_stat = get_glob_status;
    matches->gl_lstat = get_glob_link_status;
    const int result = glob(pattern, flags | GLOB_ALTDIRFUNC, handle_error, matches);
    matches->gl_flags &= ~GLOB_ALTDIRFUNC;
    return result;
}
WRAP_ALIAS(glob64, glob);

/* The C library's tree walks list directories without the wrappers above. The caller frees the
 * result. */
static char *resolve_walk_root(const char *path, const char *call_name, const void *call_site)
{
    path = host_path_resolve(path, PATH_LOOKUP);
    if (*path && node_scratch_find_root(AT_FDCWD, path))
        crash_reject_call(call_name, call_site,
                          "a walk of all of /tmp or /dev/shm would visit other nodes' files; walk "
                          "a subdirectory, or use readdir()");
    return g_strdup(path);
}

WRAP(int, nftw, (const char *path, __nftw_func_t visit, int fd_count, int flags))
{
    g_autofree char *root = resolve_walk_root(path, "nftw", CALLER);
    return nftw(root, visit, fd_count, flags);
}
WRAP_ALIAS(nftw64, nftw);

WRAP(int, ftw, (const char *path, __ftw_func_t visit, int fd_count))
{
    g_autofree char *root = resolve_walk_root(path, "ftw", CALLER);
    return ftw(root, visit, fd_count);
}
WRAP_ALIAS(ftw64, ftw);

WRAP(FTS *, fts_open,
     (char *const *paths, int options, int (*compare)(const FTSENT **, const FTSENT **)))
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new_null_terminated(1, g_free, true);
    for (; *paths; paths++)
        g_ptr_array_add(roots, resolve_walk_root(*paths, "fts_open", CALLER));
    return fts_open((char **)roots->pdata, options, compare);
}
WRAP_ALIAS(fts64_open, fts_open);
