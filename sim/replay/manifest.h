/* The manifest of a recording: what a replay needs to know about the program and the recorded job.
 */
#pragma once

#include <jansson.h>

#include "sim/replay/argument_codec.h"

/* The manifest, as this version of epsim understands it. */
typedef struct {
    bool reads_clock;
    int64_t global_bytes, tls_bytes;
    int64_t data_offset, span_bytes; /* the executable's globals, relative to its base */
    /* By their index in the recording; an entry is nullptr if this version has no equivalent. */
    GPtrArray *functions;   /* of ParsedFunction */
    GPtrArray *local_calls; /* of LocalCall */
} RecordingManifest;

/* `config` is that of the result of `simulation`. */
json_t *manifest_create(const Simulation *simulation, json_t *config, bool reads_clock,
                        bool has_opened_file);

/* Returns false and sets `error` unless the recording with the manifest `json` can be replayed with
 * `config` on `machine`. */
bool manifest_parse(const json_t *json, const RunConfig *config, const Machine *machine,
                    RecordingManifest *manifest, GError **error);
