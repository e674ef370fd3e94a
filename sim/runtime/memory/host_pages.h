/* Queries the host's page table. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

/* Returns the number of the first page that starts at or after `address`. */
static inline uintptr_t host_pages_round_up(uintptr_t address)
{
    return (address + getpagesize() - 1) / getpagesize();
}

/* Returns the number of the `page_count` pages from `first_page` (an address divided by the page
 * size) that need no RAM, and whose flag in `resident_flags` is 0. Pages that were only read need
 * no RAM; swapped pages do. `resident_flags` has a byte per page, or is nullptr. */
size_t host_pages_count_untouched(uintptr_t first_page, size_t page_count,
                                  const uint8_t *resident_flags);
