#include "sim/base/system/status_line.h"

#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

static volatile sig_atomic_t is_drawn, has_recent_output, is_line_open;

bool status_line_is_supported(void)
{
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

/* Leaves the cursor in the first column, so that another process's output overwrites the line. */
static void write_line(const char *text, size_t length)
{
    const struct iovec parts[] = { { "\r\033[K", 4 }, { (char *)text, length }, { "\r", 1 } };
    [[maybe_unused]] const ssize_t written_bytes = writev(STDERR_FILENO, parts, length ? 3 : 1);
}

void status_line_draw(const char *text)
{
    const pid_t foreground_group = tcgetpgrp(STDERR_FILENO);
    const bool must_skip = has_recent_output || is_line_open ||
                           (foreground_group > 0 && foreground_group != getpgrp());
    has_recent_output = false;
    if (must_skip)
        return;
    struct winsize size = { 0 };
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    write_line(text, size.ws_col ? MIN(strlen(text), size.ws_col - 1U) : strlen(text));
    is_drawn = true;
}

void status_line_erase(void)
{
    has_recent_output = true;
    if (is_drawn)
        write_line("", 0);
    is_drawn = false;
}

void status_line_set_line_open(bool is_open)
{
    is_line_open = is_open;
}
