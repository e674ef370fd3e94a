/* Reads a platform from the text inside its <platform> element. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "sim/platform/platform.h"

/* Writes `text` to an in-memory file. Returns its path, which is valid until the next call. */
static inline char *write_temporary_file(const char *text)
{
    static int fd = -1;
    static char path[32];
    if (fd >= 0)
        close(fd);
    fd = memfd_create("text", 0);
    dprintf(fd, "%s", text);
    g_snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

static inline Platform *parse_platform_body(const char *body, GError **error)
{
    g_autofree char *text = g_strconcat("<platform version='4.1'>", body, "</platform>", nullptr);
    return platform_read(&(RunConfig){ .platform = write_temporary_file(text) }, error);
}
