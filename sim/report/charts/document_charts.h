/* Selects and draws the charts of a sweep or memory document. */
#pragma once

#include "sim/results/result.h"

void document_charts_append(GString *html, const json_t *document);
