#include "sim/sweep/fingerprint.h"

#include <string.h>

#include "sim/runtime/libc/file_stamp.h"

static void add_libraries(GHashTable *files, const char *program)
{
    g_autofree char *ldd_output = nullptr;
    if (!g_spawn_sync(nullptr, (char *[]){ "ldd", (char *)program, nullptr }, nullptr,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, nullptr, nullptr,
                      &ldd_output, nullptr, nullptr, nullptr))
        return;
    g_auto(GStrv) tokens = g_regex_split_simple("=> (.+) \\(0x", ldd_output, G_REGEX_RAW, 0);
    for (guint i = 1; i < g_strv_length(tokens); i += 2)
        g_hash_table_add(files, g_strdup(tokens[i]));
}

static void add_platform_files(GHashTable *files, const Platform *platform)
{
    g_hash_table_add(files, g_strdup(platform->name));
    for (guint i = 0; i < platform->node_types->len; i++) {
        const NodeType *node_type = platform->node_types->pdata[i];
        if (node_type->topology_path)
            g_hash_table_add(files, g_strdup(node_type->topology_path));
    }
}

GStrv fingerprint_list_inputs(char *const *programs, const CommandLine *command_line,
                              const SweepGrid *grid)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (; *programs; programs++) {
        add_libraries(files, *programs);
        g_hash_table_add(files, g_strdup(*programs));
    }
    for (guint i = 0; i < grid->points->len; i++)
        add_platform_files(files, ((const GridPoint *)grid->points->pdata[i])->platform);
    if (command_line->config.run.hostfile_path)
        g_hash_table_add(files, g_strdup(command_line->config.run.hostfile_path));
    g_hash_table_add(files, g_strdup("/dev/stdin"));
    g_autofree char **paths = (char **)g_hash_table_get_keys_as_array(files, nullptr);
    return g_strdupv(paths);
}

GStrv fingerprint_list_argument_files(const CommandLine *command_line)
{
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    for (char **argument = command_line->operands + 1; *argument; argument++) {
        const char *equals = strchr(*argument, '=');
        if (g_file_test(*argument, G_FILE_TEST_IS_REGULAR))
            g_strv_builder_add(files, *argument);
        if (equals && g_file_test(equals + 1, G_FILE_TEST_IS_REGULAR))
            g_strv_builder_add(files, equals + 1);
    }
    return g_strv_builder_end(files);
}

json_t *fingerprint_read_stamps(char *const *paths)
{
    json_t *stamps = json_object();
    for (; *paths; paths++) {
        g_autofree char *key = g_strescape(*paths, nullptr), *stamp = file_stamp_read(*paths);
        json_object_set_new(stamps, key, json_string(stamp));
    }
    return stamps;
}

const char *fingerprint_find_changed_file(json_t *stamps)
{
    for (void *entry = json_object_iter(stamps); entry;
         entry = json_object_iter_next(stamps, entry)) {
        g_autofree char *path = g_strcompress(json_object_iter_key(entry));
        g_autofree char *stamp = file_stamp_read(path);
        if (g_strcmp0(stamp, json_string_value(json_object_iter_value(entry))) != 0)
            return json_object_iter_key(entry);
    }
    return nullptr;
}

json_t *fingerprint_hash_inputs(const json_t *points)
{
    json_t *digests = json_object();
    for (size_t i = 0; i < json_array_size(points); i++) {
        json_t *inputs = json_object_get(json_array_get(points, i), "inputs");
        for (void *entry = json_object_iter(inputs); entry;
             entry = json_object_iter_next(inputs, entry)) {
            if (json_object_get(digests, json_object_iter_key(entry)))
                continue;
            g_autofree char *path = g_strcompress(json_object_iter_key(entry));
            g_autofree char *digest = fingerprint_compute_sha256(path);
            json_object_set_new(digests, json_object_iter_key(entry),
                                json_string(digest ? digest : ""));
        }
    }
    return digests;
}

char *fingerprint_compute_sha256(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, nullptr);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : nullptr;
    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : nullptr;
}
