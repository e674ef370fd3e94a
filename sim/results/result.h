/* Results are JSON objects, as described in docs/results.md. Summaries, tables, verdicts and
 * reports are all generated from these objects, whether they come from a run, a child process or a
 * file. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "models/memory/usage.h"

static constexpr int RESULT_SCHEMA_VERSION = 1;

/* The prefix of a serialized result, used to locate the result after a program's output. */
#define RESULT_JSON_PREFIX "{\n  \"schema\": 1,\n"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* The values of "status", indexed by RunStatus; null-terminated. */
extern const char *const result_status_names[];

/* `path` is a sequence of keys joined by dots, such as "memory.fits". For a missing value these
 * functions return nullptr, 0, "" or false. Returned pointers are owned by `result`. */
json_t *result_get_value(const json_t *result, const char *path);
double result_get_number(const json_t *result, const char *path);
const char *result_get_string(const json_t *result, const char *path);
bool result_get_bool(const json_t *result, const char *path);
bool result_has_string(const json_t *result, const char *path, const char *expected);

/* Returns the element `index` of the array `strings`, or "" if the element is not a string. */
const char *result_get_string_at(const json_t *strings, size_t index);

bool result_is_sweep(const json_t *document);
bool result_is_projection(const json_t *document);

/* Returns true if the scores of the sweep `document` are times, not metrics printed by the program.
 */
bool result_is_ranked_by_time(const json_t *document);

/* Returns true if the "status" of `result` is "ok": a successful run or a memory prediction. */
bool result_is_ok(const json_t *result);

/* Returns the simulated time minus the start-up time. */
double result_get_post_startup_s(const json_t *result);

/* Returns the time after start-up plus the connection set-up during start-up. On-demand wiring sets
 * up its connections after start-up, so only this time is comparable between wirings. */
double result_get_post_init_s(const json_t *result);

/* Returns the product of the peak process count and the configured threads per process. */
double result_get_allocated_thread_count(const json_t *result);

/* Returns true if the peak thread count of the run `result` differs from the allocated count. */
bool result_has_thread_mismatch(const json_t *result);

/* Returns the highest peak memory of any node. */
double result_get_peak_bytes(const json_t *result);

/* Returns true if at least 1% of the peak memory is never resident. */
bool result_has_untouched_memory(const json_t *result);

/* Returns the contribution of `part` to the highest peak memory of any node. */
double result_get_memory_part_bytes(const json_t *result, MemoryCategory part);

/* Returns a new reference to the "points" of `document`, or an array of `document` alone if it has
 * no "points". */
json_t *result_get_points(const json_t *document);

/* Returns `result` as indented JSON with a final newline. The caller frees the string. */
char *result_format_json(const json_t *result);

/* Reads and validates the file `path`, written by --json. Returns nullptr and sets `error` on
 * failure.
 */
json_t *result_load_file(const char *path, GError **error);
