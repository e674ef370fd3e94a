#include "traces/writers/otf2_archive.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "sim/base/diag.h"

struct Otf2Archive {
    OTF2_Archive *handle;
    char *directory, *temporary_directory; /* absolute, since the program may change directory */
    OTF2_ErrorCode first_error;
};

/* The anchor file is last, so that it never refers to missing files. */
static const char *const member_names[] = { "traces", "traces.def", "traces.otf2" };

static OTF2_ErrorCode record_error(void *data, const char *, uint64_t, const char *,
                                   OTF2_ErrorCode code, const char *, va_list)
{
    Otf2Archive *archive = data;
    if (archive->first_error == OTF2_SUCCESS && code > OTF2_SUCCESS)
        archive->first_error = code;
    return code;
}

static OTF2_FlushType allow_flush(void *, OTF2_FileType, OTF2_LocationRef, void *, bool)
{
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes the library flush the first. */
static void *allocate_chunk(void *, OTF2_FileType, OTF2_LocationRef, void **chunk, uint64_t bytes)
{
    return *chunk ? nullptr : (*chunk = g_malloc(bytes));
}

static void free_chunk(void *, OTF2_FileType, OTF2_LocationRef, void **chunk, bool)
{
    g_clear_pointer(chunk, g_free);
}

static bool is_location_file(const char *name)
{
    return g_regex_match_simple("^[0-9]+\\.(evt|def)$", name, 0, 0);
}

/* Returns true if DIRECTORY/traces is missing, or holds only an archive's files. */
static bool is_replaceable(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, member_names[0], nullptr);
    g_autoptr(GDir) entries = g_dir_open(path, 0, nullptr);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (!is_location_file(name))
            return false;
    return entries || !g_file_test(path, G_FILE_TEST_EXISTS);
}

static void remove_members(const char *directory)
{
    g_autofree char *locations = g_build_filename(directory, member_names[0], nullptr);
    g_autoptr(GDir) entries = g_dir_open(locations, 0, nullptr);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(locations, name, nullptr);
        if (is_location_file(name))
            g_remove(path);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(member_names); i++) {
        g_autofree char *path = g_build_filename(directory, member_names[i], nullptr);
        g_remove(path);
    }
}

static void open_handle(Otf2Archive *archive)
{
    static const OTF2_FlushCallbacks flush_callbacks = { .otf2_pre_flush = allow_flush };
    static const OTF2_MemoryCallbacks memory_callbacks = { allocate_chunk, free_chunk };
    OTF2_Error_RegisterCallback(record_error, archive);
    archive->handle = OTF2_Archive_Open(
        archive->temporary_directory, member_names[0], OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
        OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive->handle, &flush_callbacks, nullptr);
    OTF2_Archive_SetMemoryCallbacks(archive->handle, &memory_callbacks, nullptr);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive->handle);
    OTF2_Archive_SetCreator(archive->handle, "epsim " EPSIM_VERSION);
}

Otf2Archive *otf2_archive_open(const char *directory, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(directory, nullptr);
    g_autofree char *temporary = g_build_filename(absolute, ".traces-XXXXXX", nullptr);
    if (!is_replaceable(absolute)) {
        diag_fail(error, "--otf2 would replace '%s/traces', which is not part of an OTF2 archive",
                  directory);
        return nullptr;
    }
    if (g_mkdir_with_parents(absolute, 0777) != 0 || !g_mkdtemp(temporary)) {
        diag_fail(error, "cannot write to the directory '%s': %s", directory, g_strerror(errno));
        return nullptr;
    }
    Otf2Archive *archive = g_new0(Otf2Archive, 1);
    archive->directory = g_steal_pointer(&absolute);
    archive->temporary_directory = g_steal_pointer(&temporary);
    open_handle(archive);
    return archive;
}

OTF2_Archive *otf2_archive_get_handle(const Otf2Archive *archive)
{
    return archive->handle;
}

/* Returns the reason for a failure, or nullptr. */
static const char *replace_members(const Otf2Archive *archive)
{
    remove_members(archive->directory);
    for (size_t i = 0; i < G_N_ELEMENTS(member_names); i++) {
        g_autofree char *from =
            g_build_filename(archive->temporary_directory, member_names[i], nullptr);
        g_autofree char *to = g_build_filename(archive->directory, member_names[i], nullptr);
        if (g_rename(from, to) != 0)
            return g_strerror(errno);
    }
    return nullptr;
}

bool otf2_archive_commit(Otf2Archive *archive, GError **error)
{
    OTF2_Archive_Close(g_steal_pointer(&archive->handle));
    const char *reason = archive->first_error ? OTF2_Error_GetDescription(archive->first_error)
                                              : replace_members(archive);
    if (reason)
        diag_fail(error, "cannot write '%s/traces.otf2': %s", archive->directory, reason);
    otf2_archive_discard(archive);
    return !reason;
}

void otf2_archive_discard(Otf2Archive *archive)
{
    if (archive->handle)
        OTF2_Archive_Close(archive->handle);
    OTF2_Error_RegisterCallback(nullptr, nullptr);
    remove_members(archive->temporary_directory);
    g_rmdir(archive->temporary_directory);
    g_free(archive->directory);
    g_free(archive->temporary_directory);
    g_free(archive);
}
