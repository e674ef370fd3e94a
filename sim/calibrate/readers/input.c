#include "sim/calibrate/readers/input.h"

#include "sim/base/diag.h"
#include "sim/base/text_file.h"
#include "sim/calibrate/readers/readers.h"

static constexpr size_t MAX_FILE_BYTES = 16 << 20;

bool input_read_file(RunSet *set, const char *path, GError **error)
{
    g_auto(GStrv) lines = text_file_read_lines(path, MAX_FILE_BYTES, error);
    if (!lines)
        return false;
    /* Text copied from a web page contains no-break spaces. */
    for (char **line = lines; *line; line++) {
        g_autofree char *raw_line = *line;
        *line = g_utf8_normalize(raw_line, -1, G_NORMALIZE_NFKC);
    }
    const unsigned previous_count = set->runs->len + set->unused->len;
    if (!table_reader_read(set, path, lines, error) || !csv_reader_read(set, path, lines, error) ||
        !stream_reader_read(set, path, lines, error))
        return false;
    return set->runs->len + set->unused->len > previous_count ||
           diag_fail(error,
                     "%s has no title such as '# OSU MPI Latency Test' or '# Benchmarking "
                     "PingPong', no STREAM table, and no rows under a CSV header "
                     "benchmark,nodes,ppn,bytes,t_avg_us; pass the benchmark's complete output",
                     path);
}
