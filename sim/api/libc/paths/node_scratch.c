#include "sim/api/libc/paths/node_scratch.h"

#include <errno.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/runtime/failure/crash.h"
#include "sim/runtime/thread.h"

#define COPIES_SUFFIX ".epsim-nodes"

/* In the directory of copies. It identifies the entry as the run left it, so that a later run can
 * tell it from a file that the user has put in its place. */
#define STAMP_SUFFIX COPIES_SUFFIX "/.owner"

/* Maps the path of each entry seen so far to the interned name of the node that has the host's
 * entry, or to nullptr if the entry is shared. */
static GHashTable *owners;

/* Subprocesses are admitted by another host thread. */
static GRecMutex mutex;
#define LOCK_ENTRIES() g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&mutex)

/* The node whose process waits in system(), or nullptr, and the entries in whose place its own
 * copies stand meanwhile. */
static const char *exchanging_node;
static GHashTable *exchanged_entries;

static const char *const roots[] = { "/tmp/", "/dev/shm/" };

/* Returns the path of the entry of a scratch directory that is or contains `path`, or nullptr. */
static char *get_entry_path(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        if (g_str_has_prefix(path, roots[i]))
            return g_strndup(path, strchrnul(path + strlen(roots[i]), '/') - path);
    return nullptr;
}

static bool is_own_directory(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

static char *format_version(const char *entry)
{
    struct stat status = { 0 };
    lstat(entry, &status);
    return g_strdup_printf("%ju %jd.%09ld ", (uintmax_t)status.st_ino,
                           (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

static const char *read_earlier_owner(const char *entry)
{
    g_autofree char *copies = g_strconcat(entry, COPIES_SUFFIX, nullptr);
    g_autofree char *stamp_path = g_strconcat(entry, STAMP_SUFFIX, nullptr), *stamp = nullptr;
    if (!is_own_directory(copies) || !g_file_get_contents(stamp_path, &stamp, nullptr, nullptr))
        return nullptr;
    g_autofree char *version = format_version(entry);
    return g_str_has_prefix(stamp, version) ? g_intern_string(stamp + strlen(version)) : nullptr;
}

/* Removes the directory of copies if the program has deleted them all, and otherwise stamps it. */
static void finish_entry(void *entry, void *owner, [[maybe_unused]] void *data)
{
    g_autofree char *copies = g_strconcat(entry, COPIES_SUFFIX, nullptr);
    g_autofree char *stamp_path = g_strconcat(entry, STAMP_SUFFIX, nullptr);
    if (!owner || !is_own_directory(copies))
        return;
    unlink(stamp_path);
    if (rmdir(copies) == 0)
        return;
    g_autofree char *version = format_version(entry), *stamp = g_strconcat(version, owner, nullptr);
    g_file_set_contents_full(stamp_path, stamp, -1, G_FILE_SET_CONTENTS_NONE, 0600, nullptr);
}

void node_scratch_finish_run(void)
{
    LOCK_ENTRIES();
    if (owners)
        g_hash_table_foreach(owners, finish_entry, nullptr);
}

static const char *find_owner(const char *entry)
{
    if (!owners)
        owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    if (!g_hash_table_contains(owners, entry))
        g_hash_table_insert(owners, g_strdup(entry), (void *)read_earlier_owner(entry));
    return g_hash_table_lookup(owners, entry);
}

static bool is_created_by(const char *entry, PathUse use)
{
    struct stat status;
    if (use == PATH_LOOKUP || use == PATH_CREATED)
        return use == PATH_CREATED;
    return lstat(entry, &status) != 0 || (use == PATH_REPLACE && S_ISREG(status.st_mode));
}

static int remove_file(const char *path, [[maybe_unused]] const struct stat *status,
                       [[maybe_unused]] int type, [[maybe_unused]] struct FTW *position)
{
    return remove(path);
}

/* Copies that an earlier run has left belong to an entry that has since been deleted or changed. */
static void claim_entry(const char *entry, const char *copies, const char *node_name)
{
    g_autofree char *stamp_path = g_strconcat(entry, STAMP_SUFFIX, nullptr);
    if (is_own_directory(copies) && access(stamp_path, F_OK) == 0)
        nftw(copies, remove_file, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    g_hash_table_insert(owners, g_strdup(entry), (void *)g_intern_string(node_name));
}

static char *format_copy_path(const char *copies, const char *node_name, const char *inner_path)
{
    g_autofree char *directory_name = g_strdelimit(g_strdup(node_name), "/", '_');
    return g_strconcat(copies, "/", directory_name, inner_path, nullptr);
}

char *node_scratch_translate(const char *path, PathUse use)
{
    const Process *process = thread_current->process;
    const char *node_name = process->slot.node->name;
    g_autofree char *entry =
        process->simulation->machine->node_count > 1 ? get_entry_path(path) : nullptr;
    if (!entry)
        return nullptr;
    LOCK_ENTRIES();
    const char *owner = find_owner(entry), *inner_path = path + strlen(entry);
    g_autofree char *copies = g_strconcat(entry, COPIES_SUFFIX, nullptr);
    if (!owner && !*inner_path && is_created_by(entry, use))
        claim_entry(entry, copies, node_name);
    if (!owner || g_str_equal(owner, node_name))
        return nullptr;

    if (use != PATH_LOOKUP)
        mkdir(copies, 0700);
    if (g_file_test(copies, G_FILE_TEST_EXISTS) && !is_own_directory(copies))
        crash_reject_call("open", nullptr,
                          g_strdup_printf("%s must be a directory that the user owns", copies));
    diag_warn_once("%s is local to %s, which created it; the other nodes' copies are in %s", entry,
                   owner, copies);
    return format_copy_path(copies, node_name, inner_path);
}

const char *node_scratch_find_root(int directory_fd, const char *path)
{
    const int saved_errno = errno;
    const char *root = nullptr;
    struct stat status, root_status;
    if (thread_current->process->simulation->machine->node_count > 1 &&
        fstatat(directory_fd, path, &status, AT_EMPTY_PATH) == 0)
        for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
            if (stat(roots[i], &root_status) == 0 && root_status.st_dev == status.st_dev &&
                root_status.st_ino == status.st_ino)
                root = roots[i];
    errno = saved_errno;
    return root;
}

static bool translate_listing(const char *root, struct dirent *listed)
{
    const char *node_name = thread_current->process->slot.node->name;
    const bool holds_copies = g_str_has_suffix(listed->d_name, COPIES_SUFFIX);
    const size_t name_length = strlen(listed->d_name) - (holds_copies ? strlen(COPIES_SUFFIX) : 0);
    g_autofree char *path = g_strconcat(root, listed->d_name, nullptr);
    g_autofree char *entry = g_strndup(path, strlen(root) + name_length);
    const char *owner = find_owner(entry);
    if (!owner || !holds_copies)
        return !owner || g_str_equal(owner, node_name);

    g_autofree char *copy_path = format_copy_path(path, node_name, "");
    struct stat status;
    if (g_str_equal(owner, node_name) || lstat(copy_path, &status) != 0)
        return false;
    listed->d_name[name_length] = '\0';
    listed->d_ino = status.st_ino;
    listed->d_type = IFTODT(status.st_mode);
    return true;
}

bool node_scratch_translate_listing(const char *root, struct dirent *listed)
{
    const int saved_errno = errno;
    LOCK_ENTRIES();
    const bool is_visible = translate_listing(root, listed);
    errno = saved_errno;
    return is_visible;
}

static gboolean is_foreign_entry([[maybe_unused]] void *entry, void *owner, void *node_name)
{
    return owner && !g_str_equal(owner, node_name);
}

bool node_scratch_has_foreign_entries(const char *node_name)
{
    LOCK_ENTRIES();
    return owners && g_hash_table_find(owners, is_foreign_entry, (void *)node_name);
}

/* Moves the host's `entry` among the copies, as that of `old_node`, and the copy of `new_node` into
 * its place. Either may be missing. */
static bool exchange_entry(const char *entry, const char *old_node, const char *new_node)
{
    g_autofree char *copies = g_strconcat(entry, COPIES_SUFFIX, nullptr);
    g_autofree char *old_path = format_copy_path(copies, old_node, "");
    g_autofree char *new_path = format_copy_path(copies, new_node, "");
    mkdir(copies, 0700);
    const bool is_exchanged = is_own_directory(copies) &&
                              (rename(entry, old_path) == 0 || errno == ENOENT) &&
                              (rename(new_path, entry) == 0 || errno == ENOENT);
    rmdir(copies); /* only if it is empty */
    return is_exchanged;
}

void node_scratch_begin_exchanges(const char *node_name)
{
    LOCK_ENTRIES();
    exchanging_node = node_name;
    exchanged_entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
}

static void restore_entry(void *entry, void *owner, [[maybe_unused]] void *data)
{
    exchange_entry(entry, exchanging_node, owner);
}

void node_scratch_end_exchanges(void)
{
    LOCK_ENTRIES();
    if (exchanged_entries)
        g_hash_table_foreach(exchanged_entries, restore_entry, nullptr);
    g_clear_pointer(&exchanged_entries, g_hash_table_unref);
    exchanging_node = nullptr;
}

/* Makes the host's `entry` that of `node_name`, or stops the run and returns false. */
static bool provide_entry(const char *node_name, const char *entry, const char *owner)
{
    const bool is_exchanged = exchanged_entries && g_hash_table_contains(exchanged_entries, entry);
    if (!owner || g_str_equal(is_exchanged ? exchanging_node : owner, node_name))
        return true;
    if (g_strcmp0(exchanging_node, node_name) == 0 && exchange_entry(entry, owner, node_name))
        return g_hash_table_insert(exchanged_entries, g_strdup(entry), (void *)owner);
    crash_request_stop(g_strdup_printf(
        "a subprocess on %s that uses %s: each node has its own, which a subprocess can reach only "
        "while its process waits in system()",
        node_name, entry));
    return false;
}

static bool provide_all_entries(const char *node_name, const char *root)
{
    g_autoptr(GList) entries = owners ? g_hash_table_get_keys(owners) : nullptr;
    for (const GList *entry = entries; entry; entry = entry->next)
        if (g_str_has_prefix(entry->data, root) &&
            !provide_entry(node_name, entry->data, find_owner(entry->data)))
            return false;
    return true;
}

/* A shell pattern such as NAME* also matches the directory of the other nodes' copies. */
static bool is_foreign_copy(const char *node_name, const char *entry, const char *path)
{
    g_autofree char *own_copy = format_copy_path(entry, node_name, "/");
    g_autofree char *directory = g_strconcat(path, "/", nullptr);
    return g_str_has_suffix(entry, COPIES_SUFFIX) && !g_str_has_prefix(directory, own_copy);
}

int node_scratch_admit_subprocess(const char *node_name, const char *path, PathUse use, int flags)
{
    LOCK_ENTRIES();
    g_autofree char *entry = get_entry_path(path), *root = g_strconcat(path, "/", nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        if (g_str_equal(root, roots[i]) &&
            (flags & (O_DIRECTORY | O_PATH | O_ACCMODE)) == O_DIRECTORY)
            return provide_all_entries(node_name, root) ? 0 : EPERM;
    if (!entry)
        return 0;
    if (is_foreign_copy(node_name, entry, path))
        return flags & O_PATH ? 0 : ENOENT;
    g_autofree char *copies = g_strconcat(entry, COPIES_SUFFIX, nullptr);
    if (!find_owner(entry) && g_str_equal(entry, path) && is_created_by(entry, use))
        claim_entry(entry, copies, node_name);
    return provide_entry(node_name, entry, find_owner(entry)) ? 0 : EPERM;
}
