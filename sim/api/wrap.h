/* Wrappers for C library functions. If a program imports NAME and this library defines WRAP(NAME),
 * the loader binds the import to the wrapper. The simulator's own calls are not affected. */
#pragma once

#include <errno.h>

#define EXPORTED [[gnu::visibility("default")]]

/* Starts a definition: WRAP(int, rand, (void)) { ... } */
#define WRAP(result, name, parameters)        \
    EXPORTED result __wrap_##name parameters; \
    EXPORTED result __wrap_##name parameters

/* Exports the wrapper `existing`, defined in the same file, also as `name`: for example, as the
 * variant for 64-bit file offsets. */
#define WRAP_ALIAS(name, existing) \
    EXPORTED typeof(__wrap_##existing) __wrap_##name [[gnu::alias("__wrap_" #existing)]]

#define CALLER __builtin_return_address(0)

/* Follows the system call convention: returns 0 if `error_number` is 0, and otherwise stores it in
 * errno and returns -1. */
static inline int wrap_report_errno(int error_number)
{
    if (error_number)
        errno = error_number;
    return error_number ? -1 : 0;
}
