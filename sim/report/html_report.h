/* Formats a sweep or memory document as a self-contained HTML page. */
#pragma once

#include "sim/launch/outputs.h"

/* Like outputs_commit(), and also writes the HTML page of `document` if `outputs` has a report. */
bool html_report_commit_outputs(CommandOutputs *outputs, const json_t *document, GError **error);
