/* Wrappers for the functions that allocate from the program's heap. */
#include <glib.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "sim/api/wrap.h"
#include "sim/base/instrumentation.h"
#include "sim/runtime/compute/compute_timer.h"
#include "sim/runtime/compute/first_touch.h"
#include "sim/runtime/compute/work_sampler.h"
#include "sim/runtime/memory/heap.h"

/* Returns SIZE_MAX on overflow, so that the allocation fails. */
static size_t multiply_saturating(size_t element_count, size_t element_bytes)
{
    size_t bytes;
    return ckd_mul(&bytes, element_count, element_bytes) ? SIZE_MAX : bytes;
}

WRAP(void *, malloc, (size_t bytes))
{
    COMPUTE_TIME_AS_ALLOCATION();
    return heap_allocate(bytes);
}

WRAP(void *, calloc, (size_t element_count, size_t element_bytes))
{
    COMPUTE_TIME_AS_ALLOCATION();
    const size_t bytes = multiply_saturating(element_count, element_bytes);
    /* New pages are already zero, and cost their page faults instead. */
    const bool is_filled = bytes >= MIN_REPORTED_COPY_BYTES && first_touch_reuses_pages(bytes);
    void *block = heap_allocate_zeroed(bytes);
    if (block && is_filled)
        __epsim_count_copy(block, nullptr, bytes);
    return block;
}

WRAP(void *, realloc, (void *block, size_t bytes))
{
    return heap_resize(block, bytes);
}

WRAP(void *, reallocarray, (void *block, size_t element_count, size_t element_bytes))
{
    return heap_resize(block, multiply_saturating(element_count, element_bytes));
}

WRAP(void, free, (void *block))
{
    COMPUTE_TIME_AS_ALLOCATION();
    heap_free(block);
}

WRAP(size_t, malloc_usable_size, (void *block))
{
    return heap_get_block_size(block);
}

WRAP(void *, memalign, (size_t alignment, size_t bytes))
{
    COMPUTE_TIME_AS_ALLOCATION();
    return heap_allocate_aligned(alignment, bytes);
}

WRAP_ALIAS(aligned_alloc, memalign);

WRAP(void *, valloc, (size_t bytes))
{
    return heap_allocate_aligned(getpagesize(), bytes);
}

WRAP(void *, pvalloc, (size_t bytes))
{
    const size_t page_bytes = getpagesize();
    return heap_allocate_aligned(
        page_bytes,
        multiply_saturating(bytes / page_bytes + (bytes % page_bytes != 0), page_bytes));
}

WRAP(int, posix_memalign, (void **result, size_t alignment, size_t bytes))
{
    COMPUTE_TIME_AS_ALLOCATION();
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *block = heap_allocate_aligned(alignment, bytes);
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

static void *copy_with_terminator(const void *text, size_t bytes, size_t terminator_bytes)
{
    COMPUTE_TIME_AS_ALLOCATION();
    void *copy = heap_allocate(bytes + terminator_bytes);
    if (copy)
        memset(mempcpy(copy, text, bytes), 0, terminator_bytes);
    return copy;
}

WRAP(char *, strdup, (const char *text))
{
    return copy_with_terminator(text, strlen(text), 1);
}

WRAP(char *, strndup, (const char *text, size_t max_length))
{
    return copy_with_terminator(text, strnlen(text, max_length), 1);
}

WRAP(wchar_t *, wcsdup, (const wchar_t *text))
{
    return copy_with_terminator(text, wcslen(text) * sizeof *text, sizeof *text);
}

WRAP(int, vasprintf, (char **text, const char *format, va_list arguments))
{
    const int length = vasprintf(text, format, arguments);
    if (length >= 0)
        *text = heap_track_block(*text, length + 1UL);
    return length;
}

WRAP(int, asprintf, (char **text, const char *format, ...))
{
    va_list arguments;
    va_start(arguments, format);
    const int length = __wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

/* The _FORTIFY_SOURCE variants of vasprintf() and asprintf(). */
WRAP(int, __vasprintf_chk,
     (char **text, [[maybe_unused]] int level, const char *format, va_list arguments))
{
    return __wrap_vasprintf(text, format, arguments);
}

WRAP(int, __asprintf_chk, (char **text, [[maybe_unused]] int level, const char *format, ...))
{
    va_list arguments;
    va_start(arguments, format);
    const int length = __wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

WRAP(ssize_t, getdelim, (char **line, size_t *capacity, int delimiter, FILE *stream))
{
    if (!line || !capacity) {
        errno = EINVAL;
        return -1;
    }
    const size_t tracked_bytes = heap_untrack_block(*line);
    const ssize_t length = getdelim(line, capacity, delimiter, stream);
    *line = heap_track_block(*line, MAX(tracked_bytes, *capacity));
    return length;
}

WRAP(ssize_t, getline, (char **line, size_t *capacity, FILE *stream))
{
    return __wrap_getdelim(line, capacity, '\n', stream);
}

/* The function that the inline version of getline() calls. */
WRAP_ALIAS(__getdelim, getdelim);
