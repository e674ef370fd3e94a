/* The container of a recording: a header with the format's version, the compressed and checksummed
 * chunks of each thread's event stream in the order in which they filled, and a JSON manifest. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* Increment whenever the events or the manifest change incompatibly. */
static constexpr uint32_t RECORDING_VERSION = 1;

typedef struct {
    uint32_t rank, thread_index;
} StreamId;

typedef struct RecordingWriter RecordingWriter;
typedef struct RecordingReader RecordingReader;

/* Writes the header to `stream`, which the caller closes and checks for errors. */
RecordingWriter *recording_writer_new(FILE *stream);

/* Appends `events` to the stream `id`. Returns the size of the file so far, in bytes. */
int64_t recording_write_chunk(RecordingWriter *writer, StreamId id, const GByteArray *events);

/* Writes `manifest` and frees `writer`. Returns the size of the file in bytes. */
int64_t recording_write_manifest(RecordingWriter *writer, json_t *manifest);

/* Returns true if `path` is a regular file that starts like a recording of any version. */
bool recording_has_magic(const char *path);

/* Checks the version and that no chunk is missing. Returns nullptr and sets `error` otherwise. */
RecordingReader *recording_open(const char *path, GError **error);
void recording_close(RecordingReader *reader);

const json_t *recording_get_manifest(const RecordingReader *reader);

/* Returns true if the stream `id` has a chunk that has not been read. */
bool recording_has_chunk(const RecordingReader *reader, StreamId id);

/* Replaces `events` with the next chunk of the stream `id`, which must have one. Returns false and
 * sets `error` if the chunk is corrupt. */
bool recording_read_chunk(RecordingReader *reader, StreamId id, GByteArray *events, GError **error);

/* Returns true if every chunk has been read. */
bool recording_is_exhausted(const RecordingReader *reader);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordingReader, recording_close)
