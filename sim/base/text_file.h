/* Reads text files, accepting byte-order marks, UTF-16 and any line terminator. */
#pragma once

#include <glib.h>

/* Returns the NUL-terminated contents of the file or pipe at `path`; fails above `limit_bytes`. */
GString *text_file_read_bytes(const char *path, size_t limit_bytes, GError **error);

/* Returns the contents of `path` as UTF-8 without a byte-order mark. UTF-16 input needs the mark.
 */
char *text_file_read(const char *path, size_t limit_bytes, GError **error);

/* Like text_file_read(), but splits the text into lines without their terminators. */
char **text_file_read_lines(const char *path, size_t limit_bytes, GError **error);
