#include "traces/writers/gzip_stream.h"

#include <glib.h>
#define ZLIB_CONST
#include <zlib.h>

/* Added to the window size, selects the gzip header. */
static constexpr int GZIP_HEADER_BITS = 16;
static constexpr int COMPRESSION_LEVEL = 3;

typedef struct {
    z_stream deflater;
    FILE *target;
    unsigned char output[1 << 16];
} GzipStream;

static void deflate_input(GzipStream *gzip, int flush_mode)
{
    do {
        gzip->deflater.next_out = gzip->output;
        gzip->deflater.avail_out = sizeof gzip->output;
        deflate(&gzip->deflater, flush_mode);
        fwrite(gzip->output, 1, sizeof gzip->output - gzip->deflater.avail_out, gzip->target);
    } while (gzip->deflater.avail_out == 0);
}

static ssize_t write_data(void *cookie, const char *data, size_t size_bytes)
{
    GzipStream *gzip = cookie;
    gzip->deflater.next_in = (const unsigned char *)data;
    gzip->deflater.avail_in = (unsigned)size_bytes;
    deflate_input(gzip, Z_NO_FLUSH);
    return (ssize_t)size_bytes;
}

static int close_stream(void *cookie)
{
    GzipStream *gzip = cookie;
    deflate_input(gzip, Z_FINISH);
    deflateEnd(&gzip->deflater);
    g_free(gzip);
    return 0;
}

FILE *gzip_stream_open(FILE *target)
{
    GzipStream *gzip = g_new0(GzipStream, 1);
    gzip->target = target;
    if (deflateInit2(&gzip->deflater, COMPRESSION_LEVEL, Z_DEFLATED, MAX_WBITS + GZIP_HEADER_BITS,
                     MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("zlib could not allocate its state");
    return fopencookie(gzip, "w",
                       (cookie_io_functions_t){ .write = write_data, .close = close_stream });
}
