#include "sim/loader/library_search.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

#include "sim/base/diag.h"

/* `line` is "\tNAME => PATH (0xADDRESS)", "\tNAME => not found", or has no arrow. */
static void parse_line(char *line, GHashTable *paths)
{
    char *arrow = strstr(line, " => "), *address = g_strrstr(line, " (0x");
    if (line[0] != '\t' || (!arrow && !address))
        return;
    if (address)
        *address = 0;
    if (arrow)
        *arrow = 0;
    const char *path = arrow ? arrow + strlen(" => ") : line + 1;
    /* Without an arrow, the library was found in the working directory or has a slash. */
    g_hash_table_insert(paths, g_strdup(line + 1), address ? g_strdup(path) : nullptr);
}

GHashTable *library_search_list_paths(const char *path, const char *extra_name, GError **error)
{
    Dl_info dynamic_linker;
    dladdr((void *)getauxval(AT_BASE), &dynamic_linker);
    const char *command[] = { dynamic_linker.dli_fname, "--preload", extra_name ? extra_name : "",
                              path, nullptr };
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "LD_TRACE_LOADED_OBJECTS", "1", true);
    g_autofree char *listing = nullptr, *messages = nullptr;
    int wait_status;
    /* With G_SPAWN_LEAVE_DESCRIPTORS_OPEN, GLib does not fork the simulator's address space. */
    if (!g_spawn_sync(nullptr, (char **)command, environment, G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                      nullptr, nullptr, &listing, &messages, &wait_status, error))
        return nullptr;
    if (wait_status != 0) {
        diag_fail(error, "%s", g_strdelimit(g_strchomp(messages), "\n", ' '));
        return nullptr;
    }
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++)
        parse_line(*line, paths);
    return paths;
}
