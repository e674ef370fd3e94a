#include "sim/replay/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "sim/base/diag.h"

static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "the headers are written as they are in memory");

typedef struct {
    char name[8];
    /* As in PNG, these reveal a conversion of line endings or of the character set. */
    char transfer_check[4];
    uint32_t version;
} FileHeader;

static const FileHeader current_header = { { 'E', 'P', 'S', 'I', 'M', 'R', 'E', 'C' },
                                           { '\r', '\n', '\x89', '\n' },
                                           RECORDING_VERSION };

typedef struct {
    StreamId id;
    uint32_t event_bytes, stored_bytes;
    uint32_t data_crc;
    uint32_t chain_crc; /* of the fields above in this and all earlier chunks */
} ChunkHeader;

static constexpr uint32_t MANIFEST_RANK = UINT32_MAX;
/* Deflate cannot exceed this ratio. */
static constexpr uint64_t MAX_COMPRESSION_RATIO = 1032;

struct RecordingWriter {
    FILE *stream;
    z_stream deflater;
    uint32_t chain_crc;
    int64_t size_bytes;
};

struct RecordingReader {
    char *path;
    int fd;
    GHashTable *unread_offsets; /* by get_stream_key(): a non-empty GQueue of chunk offsets */
    json_t *manifest;
};

static uint32_t extend_chain_crc(uint32_t chain_crc, const ChunkHeader *header)
{
    return crc32(chain_crc, (const Bytef *)header, offsetof(ChunkHeader, chain_crc));
}

RecordingWriter *recording_writer_new(FILE *stream)
{
    RecordingWriter *writer = g_new(RecordingWriter, 1);
    *writer = (RecordingWriter){ .stream = stream, .size_bytes = sizeof current_header };
    deflateInit(&writer->deflater, Z_BEST_SPEED);
    fwrite(&current_header, sizeof current_header, 1, stream);
    return writer;
}

int64_t recording_write_chunk(RecordingWriter *writer, StreamId id, const GByteArray *events)
{
    z_stream *deflater = &writer->deflater;
    deflateReset(deflater);
    deflater->next_in = events->data;
    deflater->avail_in = events->len;
    deflater->avail_out = deflateBound(deflater, events->len);
    g_autofree Bytef *stored = deflater->next_out = g_malloc(deflater->avail_out);
    deflate(deflater, Z_FINISH);

    ChunkHeader header = { id, events->len, deflater->total_out,
                           .data_crc = crc32(0, stored, deflater->total_out) };
    writer->chain_crc = header.chain_crc = extend_chain_crc(writer->chain_crc, &header);
    fwrite(&header, sizeof header, 1, writer->stream);
    fwrite(stored, header.stored_bytes, 1, writer->stream);
    return writer->size_bytes += (int64_t)sizeof header + header.stored_bytes;
}

int64_t recording_write_manifest(RecordingWriter *writer, json_t *manifest)
{
    g_autofree char *text = json_dumps(manifest, JSON_COMPACT);
    const int64_t size_bytes = recording_write_chunk(writer, (StreamId){ .rank = MANIFEST_RANK },
                                                     &(GByteArray){ (guint8 *)text, strlen(text) });
    deflateEnd(&writer->deflater);
    g_free(writer);
    return size_bytes;
}

bool recording_has_magic(const char *path)
{
    char name[sizeof current_header.name];
    const int fd =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    const bool has_magic = read(fd, name, sizeof name) == sizeof name &&
                           memcmp(name, current_header.name, sizeof name) == 0;
    close(fd);
    return has_magic;
}

static bool report_corruption(const RecordingReader *reader, off_t offset, GError **error)
{
    return diag_fail(error, "%s: the recording is corrupt at byte %jd", reader->path,
                     (intmax_t)offset);
}

static bool read_bytes(const RecordingReader *reader, void *bytes, size_t size_bytes, off_t offset,
                       GError **error)
{
    const ssize_t read_count = pread(reader->fd, bytes, size_bytes, offset);
    return read_count == (ssize_t)size_bytes ||
           diag_fail(error, "%s: %s", reader->path,
                     read_count < 0 ? g_strerror(errno) : "the recording is truncated");
}

static bool read_chunk_at(const RecordingReader *reader, off_t offset, GByteArray *events,
                          GError **error)
{
    ChunkHeader header;
    if (!read_bytes(reader, &header, sizeof header, offset, error))
        return false;
    if (header.event_bytes == 0 || header.event_bytes > header.stored_bytes * MAX_COMPRESSION_RATIO)
        return report_corruption(reader, offset, error);
    g_autofree Bytef *stored = g_malloc(header.stored_bytes);
    if (!read_bytes(reader, stored, header.stored_bytes, offset + (off_t)sizeof header, error))
        return false;
    uLongf event_bytes = g_byte_array_set_size(events, header.event_bytes)->len;
    return (crc32(0, stored, header.stored_bytes) == header.data_crc &&
            uncompress(events->data, &event_bytes, stored, header.stored_bytes) == Z_OK &&
            event_bytes == header.event_bytes) ||
           report_corruption(reader, offset, error);
}

static bool check_file_header(const RecordingReader *reader, GError **error)
{
    FileHeader header;
    if (!read_bytes(reader, &header, sizeof header, 0, error))
        return false;
    if (memcmp(&header, &current_header, offsetof(FileHeader, version)) != 0)
        return diag_fail(error, "%s: the recording is a binary file, but was converted as text",
                         reader->path);
    return header.version == RECORDING_VERSION ||
           diag_fail(error,
                     "%s: the recording has format version %u, but this epsim reads version %u; "
                     "record the program again",
                     reader->path, header.version, RECORDING_VERSION);
}

static void *get_stream_key(StreamId id)
{
    return GSIZE_TO_POINTER((uint64_t)id.thread_index << 32 | (id.rank ^ id.thread_index << 20));
}

static void add_unread_chunk(RecordingReader *reader, StreamId id, off_t offset)
{
    GQueue *offsets = g_hash_table_lookup(reader->unread_offsets, get_stream_key(id));
    if (!offsets)
        g_hash_table_insert(reader->unread_offsets, get_stream_key(id), offsets = g_queue_new());
    g_queue_push_tail(offsets, GSIZE_TO_POINTER(offset));
}

static bool read_manifest(RecordingReader *reader, off_t offset, off_t end_offset, GError **error)
{
    g_autoptr(GByteArray) text = g_byte_array_new();
    if (!read_chunk_at(reader, offset, text, error))
        return false;
    if (lseek(reader->fd, 0, SEEK_END) != end_offset)
        return diag_fail(error, "%s: the recording is followed by other data", reader->path);
    reader->manifest = json_loadb((const char *)text->data, text->len, 0, nullptr);
    return json_is_object(reader->manifest) || report_corruption(reader, offset, error);
}

static bool index_chunks(RecordingReader *reader, GError **error)
{
    uint32_t chain_crc = 0;
    ChunkHeader header;
    for (off_t offset = sizeof current_header;
         read_bytes(reader, &header, sizeof header, offset, error);) {
        chain_crc = extend_chain_crc(chain_crc, &header);
        if (chain_crc != header.chain_crc)
            return report_corruption(reader, offset, error);
        const off_t end_offset = offset + (off_t)sizeof header + header.stored_bytes;
        if (header.id.rank == MANIFEST_RANK)
            return read_manifest(reader, offset, end_offset, error);
        add_unread_chunk(reader, header.id, offset);
        offset = end_offset;
    }
    return false;
}

RecordingReader *recording_open(const char *path, GError **error)
{
    g_autoptr(RecordingReader) reader = g_new(RecordingReader, 1);
    *reader = (RecordingReader){
        .path = g_strdup(path),
        .unread_offsets =
            g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_queue_free),
        .fd = open(path, O_RDONLY | O_CLOEXEC),
    };
    if (reader->fd < 0) {
        diag_fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return nullptr;
    }
    return check_file_header(reader, error) && index_chunks(reader, error)
               ? g_steal_pointer(&reader)
               : nullptr;
}

void recording_close(RecordingReader *reader)
{
    if (reader->fd >= 0)
        close(reader->fd);
    g_hash_table_unref(reader->unread_offsets);
    json_decref(reader->manifest);
    g_free(reader->path);
    g_free(reader);
}

const json_t *recording_get_manifest(const RecordingReader *reader)
{
    return reader->manifest;
}

bool recording_has_chunk(const RecordingReader *reader, StreamId id)
{
    return g_hash_table_contains(reader->unread_offsets, get_stream_key(id));
}

bool recording_read_chunk(RecordingReader *reader, StreamId id, GByteArray *events, GError **error)
{
    GQueue *offsets = g_hash_table_lookup(reader->unread_offsets, get_stream_key(id));
    const off_t offset = (off_t)GPOINTER_TO_SIZE(g_queue_pop_head(offsets));
    if (g_queue_is_empty(offsets))
        g_hash_table_remove(reader->unread_offsets, get_stream_key(id));
    return read_chunk_at(reader, offset, events, error);
}

bool recording_is_exhausted(const RecordingReader *reader)
{
    return g_hash_table_size(reader->unread_offsets) == 0;
}
