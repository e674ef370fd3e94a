/* The points of a sweep or memory document as a table, for a terminal or an HTML page. */
#pragma once

#include <stdio.h>

#include "sim/results/result.h"

typedef struct {
    char *text;
    double sort_key; /* NAN for a non-numeric cell */
} TableCell;

typedef struct {
    const char *heading;
    TableCell *cells; /* indexed by point */
} TableColumn;

typedef struct {
    const json_t *points;
    GArray *columns; /* the first column holds the labels; empty columns are omitted */
} ResultTable;

/* `is_wide` adds columns that do not fit on a terminal. `document` must outlive the table. */
ResultTable *table_new(const json_t *document, bool is_wide);
void table_free(ResultTable *table);

/* Prints `table` to `stream`, with an asterisk before the best points. */
void table_print(const ResultTable *table, FILE *stream);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultTable, table_free)
