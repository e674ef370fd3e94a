#include "sim/runtime/libc/file_stamp.h"

#include <glib.h>
#include <string.h>
#include <time.h>

static int64_t convert_to_ns(struct timespec time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

char *file_stamp_format(const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return g_strdup("none");
    return g_strdup_printf("%jd %jd", (intmax_t)status->st_size,
                           (intmax_t)convert_to_ns(status->st_ctim));
}

char *file_stamp_read(const char *path)
{
    struct stat status;
    return file_stamp_format(stat(path, &status) == 0 ? &status : &(struct stat){ 0 });
}

int64_t file_stamp_read_clock_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME_COARSE, &time);
    return convert_to_ns(time);
}

bool file_stamp_is_since(const char *stamp, int64_t start_ns)
{
    const char *separator = strchr(stamp, ' ');
    const int64_t change_ns = separator ? g_ascii_strtoll(separator + 1, nullptr, 10) : 0;
    return change_ns >= start_ns && change_ns / 1000 <= g_get_real_time();
}
