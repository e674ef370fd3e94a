#include "sim/results/result.h"

#include <math.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/base/text_file.h"
#include "sim/runtime/simulation.h"

static constexpr size_t MAX_FILE_BYTES = 256 << 20;

const char *const result_status_names[] = {
    [RUN_OK] = "ok",       [RUN_FAILED] = "failed", [RUN_DEADLOCK] = "deadlock",
    [RUN_CRASH] = "crash", [RUN_LIMIT] = "limit",   nullptr,
};

json_t *result_get_value(const json_t *result, const char *path)
{
    const size_t key_length = strcspn(path, ".");
    json_t *value = json_object_getn(result, path, key_length);
    return path[key_length] ? result_get_value(value, path + key_length + 1) : value;
}

double result_get_number(const json_t *result, const char *path)
{
    return json_number_value(result_get_value(result, path));
}

const char *result_get_string(const json_t *result, const char *path)
{
    const char *text = json_string_value(result_get_value(result, path));
    return text ? text : "";
}

bool result_get_bool(const json_t *result, const char *path)
{
    return json_is_true(result_get_value(result, path));
}

bool result_has_string(const json_t *result, const char *path, const char *expected)
{
    return strcmp(result_get_string(result, path), expected) == 0;
}

const char *result_get_string_at(const json_t *strings, size_t index)
{
    const char *text = json_string_value(json_array_get(strings, index));
    return text ? text : "";
}

bool result_is_sweep(const json_t *document)
{
    return result_has_string(document, "kind", "sweep");
}

bool result_is_projection(const json_t *document)
{
    return result_has_string(document, "kind", "projection");
}

bool result_is_ranked_by_time(const json_t *document)
{
    return result_has_string(document, "ranking.unit", "s");
}

bool result_is_ok(const json_t *result)
{
    return result_has_string(result, "status", "ok");
}

double result_get_post_startup_s(const json_t *result)
{
    /* Rounds to whole picoseconds, so that equal durations after different start-up times compare
     * equal. */
    return round(1e12 *
                 (result_get_number(result, "time_s") - result_get_number(result, "startup_s"))) /
           1e12;
}

double result_get_post_init_s(const json_t *result)
{
    return result_get_post_startup_s(result) + result_get_number(result, "wireup_s");
}

double result_get_allocated_thread_count(const json_t *result)
{
    return result_get_number(result, "ranks.processes") *
           result_get_number(result, "config.threads");
}

bool result_has_thread_mismatch(const json_t *result)
{
    return result_get_number(result, "ranks.threads") != result_get_allocated_thread_count(result);
}

double result_get_peak_bytes(const json_t *result)
{
    return result_get_number(result, "memory.node_peak_bytes");
}

bool result_has_untouched_memory(const json_t *result)
{
    const double untouched_bytes = result_get_number(result, "memory.untouched_bytes");
    return untouched_bytes > 0 && untouched_bytes >= 0.01 * result_get_peak_bytes(result);
}

double result_get_memory_part_bytes(const json_t *result, MemoryCategory part)
{
    return result_get_number(result_get_value(result, "memory.bytes"),
                             memory_category_get_name(part));
}

json_t *result_get_points(const json_t *document)
{
    json_t *points = json_object_get(document, "points");
    return points ? json_incref(points) : json_pack("[O]", document);
}

char *result_format_json(const json_t *result)
{
    /* A decimal with 15 significant digits round-trips through a double. */
    g_autofree char *text = json_dumps(result, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    return g_strconcat(text, "\n", nullptr);
}

static json_t *parse_file(const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, MAX_FILE_BYTES, error);
    if (!text)
        return nullptr;
    json_error_t parse_error;
    json_t *result = json_loads(text, 0, &parse_error);
    if (!result)
        diag_fail(error, "%s:%d: invalid JSON: %s", path, parse_error.line, parse_error.text);
    return result;
}

/* A missing value would otherwise be read as zero. */
static bool check_result(const json_t *result, GError **error)
{
    static const char *const required_paths[] = {
        "time_s",     "startup_s",      "config.nodes",
        "config.ppn", "config.threads", "memory.node_peak_bytes",
    };
    if (!g_strv_contains(result_status_names, result_get_string(result, "status")))
        return diag_fail(error, "'%.60s' is not a valid \"status\"",
                         result_get_string(result, "status"));
    for (size_t i = 0; i < G_N_ELEMENTS(required_paths) && result_is_ok(result); i++)
        if (!json_is_number(result_get_value(result, required_paths[i])) ||
            result_get_number(result, required_paths[i]) < 0)
            return diag_fail(error, "\"%s\" is missing, negative or not a number",
                             required_paths[i]);
    return true;
}

static bool check_document(const char *path, const json_t *document, GError **error)
{
    if (result_get_number(document, "schema") != RESULT_SCHEMA_VERSION)
        return diag_fail(error, "%s: not an epsim result file: missing \"schema\": %d", path,
                         RESULT_SCHEMA_VERSION);
    g_autoptr(json_t) points = result_get_points(document);
    for (size_t i = 0; i < json_array_size(points); i++) {
        if (!check_result(json_array_get(points, i), error)) {
            g_prefix_error(error, "%s: result %zu: ", path, i + 1);
            return false;
        }
    }
    return true;
}

json_t *result_load_file(const char *path, GError **error)
{
    g_autoptr(json_t) document = parse_file(path, error);
    return document && check_document(path, document, error) ? g_steal_pointer(&document) : nullptr;
}
