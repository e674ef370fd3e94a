#include "sim/base/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/base/units.h"

GString *text_file_read_bytes(const char *path, size_t limit_bytes, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        diag_fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return nullptr;
    }

    g_autoptr(GString) bytes = g_string_new(nullptr);
    char block[16384];
    while (bytes->len <= limit_bytes && !feof(file) && !ferror(file))
        g_string_append_len(bytes, block, (gssize)fread(block, 1, sizeof block, file));
    const int read_errno = ferror(file) ? errno : 0;
    fclose(file);

    if (read_errno)
        diag_fail(error, "cannot read %s: %s", path, g_strerror(read_errno));
    else if (bytes->len > limit_bytes)
        diag_fail(error, "%s is larger than the limit of %s for this file type", path,
                  units_format((double)limit_bytes, UNIT_BYTES).text);
    else
        return g_steal_pointer(&bytes);
    return nullptr;
}

/* Returns `bytes` as UTF-8, or nullptr if `bytes` is not text. */
static char *decode_text(const GString *bytes)
{
    if (g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff"))
        return g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", nullptr, nullptr,
                         nullptr);
    if (strlen(bytes->str) < bytes->len)
        return nullptr;
    return g_utf8_make_valid(bytes->str + (g_str_has_prefix(bytes->str, "\xef\xbb\xbf") ? 3 : 0),
                             -1);
}

char *text_file_read(const char *path, size_t limit_bytes, GError **error)
{
    g_autoptr(GString) bytes = text_file_read_bytes(path, limit_bytes, error);
    char *text = bytes ? decode_text(bytes) : nullptr;
    if (bytes && !text)
        diag_fail(error, "%s is not a text file; save it as UTF-8", path);
    return text;
}

char **text_file_read_lines(const char *path, size_t limit_bytes, GError **error)
{
    g_autofree char *text = text_file_read(path, limit_bytes, error);
    if (!text)
        return nullptr;

    char *end = text;
    for (const char *cursor = text; *cursor; cursor++)
        if (cursor[0] != '\r' || cursor[1] != '\n')
            *end++ = *cursor;
    *end = '\0';
    return g_strsplit_set(text, "\r\n", -1);
}
