#include "sim/runtime/memory/host_pages.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include "sim/base/diag.h"

/* The bits of an entry of /proc/self/pagemap. The shared zero page is present but not exclusive. */
static constexpr uint64_t PAGE_SWAPPED = UINT64_C(1) << 62;
static constexpr uint64_t PAGE_EXCLUSIVE = UINT64_C(1) << 56;
static constexpr size_t BATCH_PAGE_COUNT = 4096;

size_t host_pages_count_untouched(uintptr_t first_page, size_t page_count,
                                  const uint8_t *resident_flags)
{
    static uint64_t entries[BATCH_PAGE_COUNT]; /* too large for a simulated thread's stack */
    const int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    size_t untouched_count = 0;
    for (size_t offset = 0; offset < page_count; offset += BATCH_PAGE_COUNT) {
        const size_t entry_count = MIN(BATCH_PAGE_COUNT, page_count - offset);
        if (fd < 0 || pread(fd, entries, entry_count * sizeof *entries,
                            (first_page + offset) * sizeof *entries) !=
                          (ssize_t)(entry_count * sizeof *entries)) {
            diag_warn_once(
                "cannot read /proc/self/pagemap, so untouched memory counts as resident: %s",
                g_strerror(errno));
            break;
        }
        for (size_t i = 0; i < entry_count; i++)
            untouched_count += !(entries[i] & (PAGE_SWAPPED | PAGE_EXCLUSIVE)) &&
                               !(resident_flags && resident_flags[offset + i]);
    }
    if (fd >= 0)
        close(fd);
    return untouched_count;
}
