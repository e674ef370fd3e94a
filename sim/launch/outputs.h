/* The output files of a command. They are opened before the simulation starts, so that an invalid
 * path fails early. */
#pragma once

#include "sim/base/output_file.h"
#include "sim/config/options.h"
#include "sim/results/result.h"

typedef struct {
    OutputFile *json, *csv;
    OutputFile *report; /* nullptr for `epsim run`, whose report is written by the tracer */
} CommandOutputs;

/* Opens the files that `command_line` names. Also fails if an output would overwrite another output
 * or an input of the command. */
bool outputs_open(const CommandLine *command_line, CommandOutputs *outputs, GError **error);

/* Writes `document`, a result or a document of results, to the JSON and CSV files. Continues after
 * a failure. Keeps the first error, including an error that `error` already holds, and returns
 * false if there is one. */
bool outputs_commit(CommandOutputs *outputs, const json_t *document, GError **error);

/* Writes `text` to `*file`, commits the file, frees `text` and sets `*file` to nullptr. Sets
 * `error` only if `error` is not already set. */
void outputs_commit_file(OutputFile **file, char *text, GError **error);

void outputs_clear(CommandOutputs *outputs);

/* Returns the stream for tables: stderr if an output file is standard output, otherwise stdout. */
FILE *outputs_get_table_stream(const CommandLine *command_line);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommandOutputs, outputs_clear)
