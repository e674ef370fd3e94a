#include "sim/cli/merge_command.h"

#include "sim/base/diag.h"
#include "sim/config/option_value.h"
#include "sim/launch/outputs.h"
#include "sim/report/html_report.h"
#include "sim/report/terminal_report.h"
#include "sim/report/verdict.h"
#include "sim/sweep/run_collection.h"

static bool is_single_run(const json_t *document)
{
    return !json_object_get(document, "points") && json_object_get(document, "exit_status");
}

static json_t *load_results(const char *path, GError **error)
{
    g_autoptr(json_t) document = result_load_file(path, error);
    if (!document)
        return nullptr;
    const double planned_count = result_get_number(document, "planned");
    if (!is_single_run(document) &&
        (!result_is_sweep(document) || planned_count < 1 || planned_count > MAX_SWEEP_POINTS)) {
        diag_fail(error,
                  "%s: the file does not contain the results of 'epsim sweep' or 'epsim run'",
                  path);
        return nullptr;
    }
    return g_steal_pointer(&document);
}

/* Adds the input digests of `other` to those of `first`, so that later shards are compared with
 * both. */
static bool merge_input_digests(const json_t *first, const json_t *other, GError **error)
{
    json_t *known = json_object_get(first, "input_sha256"),
           *digests = json_object_get(other, "input_sha256");
    for (void *entry = json_object_iter(digests); entry;
         entry = json_object_iter_next(digests, entry)) {
        const json_t *known_digest = json_object_get(known, json_object_iter_key(entry));
        if (known_digest && !json_equal(known_digest, json_object_iter_value(entry)))
            return diag_fail(error, "the file is from another sweep: its input %s differs",
                             json_object_iter_key(entry));
    }
    json_object_update(known, digests);
    return true;
}

static bool check_same_sweep(const json_t *first, const json_t *other, GError **error)
{
    static const char *const keys[] = { "command", "program_sha256", "version", "planned" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!json_equal(json_object_get(first, keys[i]), json_object_get(other, keys[i])))
            return diag_fail(error, "the file is from another sweep: its \"%s\" differs", keys[i]);
    return merge_input_digests(first, other, error);
}

/* Stores each point and skipped point of `shard` in `entries` at its "index". */
static bool insert_shard_entries(const json_t *shard, json_t *entries, GError **error)
{
    static const char *const list_keys[] = { "points", "skipped" };
    for (size_t key_index = 0; key_index < G_N_ELEMENTS(list_keys); key_index++) {
        const json_t *array = json_object_get(shard, list_keys[key_index]);
        for (size_t i = 0; i < json_array_size(array); i++) {
            json_t *entry = json_array_get(array, i);
            const double index = result_get_number(entry, "index");
            if (!result_get_value(entry, "index") || index < 0 ||
                index >= (double)json_array_size(entries))
                return diag_fail(error, "the point '%s' has a missing or out-of-range index",
                                 result_get_string(entry, "label"));
            if (!json_is_null(json_array_get(entries, (size_t)index)))
                return diag_fail(error, "the point '%s' is given twice",
                                 result_get_string(entry, "label"));
            json_array_set(entries, (size_t)index, entry);
        }
    }
    return true;
}

static bool partition_entries(const json_t *entries, json_t *merged, GError **error)
{
    g_autoptr(json_t) points = json_array();
    g_autoptr(json_t) skipped = json_array();
    size_t missing_count = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        missing_count += json_is_null(entry);
        json_array_append(json_object_get(entry, "reason") ? skipped : points, entry);
    }
    if (missing_count)
        return diag_fail(
            error,
            "%zu of the sweep's %zu points are missing; pass every shard, each run to completion",
            missing_count, json_array_size(entries));
    json_object_set(merged, "points", points);
    json_object_set(merged, "skipped", skipped);
    json_object_del(merged, "input_sha256");
    json_object_set_new(merged, "complete", json_true());
    return true;
}

static json_t *merge_shards(const json_t *shards, char *const *paths, GError **error)
{
    json_t *merged = json_array_get(shards, 0);
    g_autoptr(json_t) entries = json_array();
    while (json_array_size(entries) < (size_t)result_get_number(merged, "planned"))
        json_array_append_new(entries, json_null());
    for (size_t i = 0; paths[i]; i++) {
        const json_t *shard = json_array_get(shards, i);
        if ((i > 0 && !check_same_sweep(merged, shard, error)) ||
            !insert_shard_entries(shard, entries, error)) {
            g_prefix_error(error, "%s: ", paths[i]);
            return nullptr;
        }
    }
    return partition_entries(entries, merged, error) ? json_incref(merged) : nullptr;
}

static json_t *merge_files(const CommandLine *command_line, GError **error)
{
    g_autoptr(json_t) documents = json_array();
    g_autoptr(json_t) runs = json_array();
    bool has_single_run = false;
    for (char **path = command_line->operands; *path; path++) {
        json_t *document = load_results(*path, error);
        if (!document)
            return nullptr;
        g_autoptr(json_t) points = result_get_points(document);
        json_array_extend(runs, points);
        json_array_append_new(documents, document);
        has_single_run |= is_single_run(document);
    }
    if (json_array_size(documents) == 0) {
        diag_fail(error, "no results given; specify the files that 'epsim sweep --json' or 'epsim "
                         "run --json' wrote");
        return nullptr;
    }
    return has_single_run ? run_collection_build_document(command_line, runs)
                          : merge_shards(documents, command_line->operands, error);
}

int merge_command_execute(CommandLine *command_line, GError **error)
{
    g_auto(CommandOutputs) outputs = { 0 };
    g_autoptr(json_t) document = merge_files(command_line, error);
    if (!document || !outputs_open(command_line, &outputs, error))
        return EXIT_BAD_INPUT;
    verdict_add_to_document(document);
    const int exit_status = terminal_report_print_failures(document);
    if (!command_line->config.run.quiet)
        terminal_report_print(document, outputs_get_table_stream(command_line));
    return html_report_commit_outputs(&outputs, document, error) ? exit_status : EXIT_BAD_INPUT;
}
