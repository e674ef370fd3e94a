/* Support for the _FORTIFY_SOURCE variants of wrapped functions. */
#pragma once

#include <stddef.h>

[[noreturn]] void __chk_fail(void);

/* Aborts the process, as glibc does, if `size` exceeds the `capacity` of the caller's buffer. */
static inline void fortify_check_size(size_t size, size_t capacity)
{
    if (size > capacity)
        __chk_fail();
}
