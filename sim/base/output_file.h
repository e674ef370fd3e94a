/* An output file that atomically replaces its target on commit. The file is anonymous until then,
 * so no termination of the host process leaves a partial file. "-" is standard output, which also
 * receives the whole text on commit. Pipes and devices are written incrementally. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct OutputFile OutputFile;

/* Occupies each closed standard descriptor with one on which reads or writes fail, so that no file
 * opened later receives the output meant for it. Must be called before any file is opened. */
void output_file_reserve_standard_descriptors(void);

/* Returns nullptr with `error` set if `path` is not writable. An existing file is not modified. */
OutputFile *output_file_open(const char *path, GError **error);

/* Returns the stream of `file`, which the caller must not close. Writes need no error checks:
 * output_file_commit() reports failures. */
FILE *output_file_get_stream(const OutputFile *file);

/* Replaces the target with the written text and frees `file`. After a failure, such as a full disk,
 * the target is unchanged. */
bool output_file_commit(OutputFile *file, GError **error);

/* Frees `file`, which may be nullptr, and leaves the target unchanged. */
void output_file_discard(OutputFile *file);

/* Opens `path`, writes `text` and commits. */
bool output_file_write(const char *path, const char *text, GError **error);

/* Returns true if writing `path` would replace the file at `other_path`, which need not exist yet.
 */
bool output_file_would_replace(const char *path, const char *other_path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_discard)
