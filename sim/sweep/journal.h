/* Stores the finished runs of a sweep in the user's cache directory until the sweep ends, so that
 * the sweep can resume after an interruption. */
#pragma once

#include "sim/results/result.h"

typedef struct SweepJournal SweepJournal;

/* `identity`, the working directory and the environment together identify the sweep. Previous
 * results are discarded if `discard_previous` is set, or if one of `argument_files` that the runs
 * did not modify has changed. If the journal file cannot be written, returns a journal that stores
 * nothing. */
SweepJournal *journal_open(const char *identity, char *const *argument_files,
                           bool discard_previous);

/* Returns the array of results from previous invocations whose "rank.stamps" are current, owned by
 * `journal`. */
const json_t *journal_get_previous_results(const SweepJournal *journal);

void journal_append_result(SweepJournal *journal, const json_t *result);

/* Frees `journal`, and deletes its file if `is_complete` is set or the file is empty. */
void journal_close(SweepJournal *journal, bool is_complete);
