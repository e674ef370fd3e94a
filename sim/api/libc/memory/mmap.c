/* Wrappers for the memory mapping functions. */
#include <fcntl.h>
#include <glib.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "sim/api/wrap.h"
#include "sim/runtime/memory/mappings.h"
#include "sim/runtime/memory/residency.h"

/* Returns true if `fd` is a memory-backed file (only those support F_GET_SEALS) that is mapped at
 * `offset` for the first time. */
static bool register_memory_file_mapping(int fd, off_t offset)
{
    static GHashTable *mapped_offsets;
    struct stat status;
    if (fcntl(fd, F_GET_SEALS) < 0 || fstat(fd, &status) != 0)
        return false;
    if (!mapped_offsets)
        mapped_offsets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    return g_hash_table_add(mapped_offsets,
                            g_strdup_printf("%lx %lx %lx", status.st_dev, status.st_ino, offset));
}

static MappingKind classify_mapping(int protection, int flags, int fd, off_t offset)
{
    if (flags & MAP_ANONYMOUS)
        return protection == PROT_NONE ? MAPPING_RESERVED : MAPPING_COUNTED;
    if (!(protection & PROT_WRITE))
        return MAPPING_UNCOUNTED;
    if ((flags & MAP_TYPE) == MAP_PRIVATE)
        return MAPPING_COUNTED;
    return register_memory_file_mapping(fd, offset) ? MAPPING_SHARED_FIRST : MAPPING_SHARED;
}

WRAP(void *, mmap, (void *hint, size_t bytes, int protection, int flags, int fd, off_t offset))
{
    /* The host may have far less memory than the simulated node. */
    const int noreserve_flag = flags & MAP_HUGETLB ? 0 : MAP_NORESERVE;
    Thread *thread = flags & MAP_FIXED ? residency_begin_unmapping(hint, bytes) : nullptr;
    void *start = mmap(hint, bytes, protection, flags | noreserve_flag, fd, offset);
    if (start != MAP_FAILED && thread)
        mappings_set_range(start, bytes, MAPPING_UNCOUNTED);
    residency_end_change(thread);
    if (start != MAP_FAILED)
        mappings_set_range(start, bytes, classify_mapping(protection, flags, fd, offset));
    return start;
}
WRAP_ALIAS(mmap64, mmap);

WRAP(int, munmap, (void *start, size_t bytes))
{
    Thread *thread = residency_begin_unmapping(start, bytes);
    const int result = munmap(start, bytes);
    if (result == 0)
        mappings_set_range(start, bytes, MAPPING_UNCOUNTED);
    residency_end_change(thread);
    return result;
}

WRAP(void *, mremap, (void *old_address, size_t old_bytes, size_t bytes, int flags, ...))
{
    va_list arguments;
    va_start(arguments, flags);
    void *fixed_address = flags & MREMAP_FIXED ? va_arg(arguments, void *) : nullptr;
    va_end(arguments);

    residency_commit_writes(old_address, old_bytes);
    Thread *thread = residency_begin_unmapping(old_address, old_bytes);
    void *start = mremap(old_address, old_bytes, bytes, flags, fixed_address);
    const MappingKind kind = mappings_get_kind(old_address);
    if (start != MAP_FAILED)
        mappings_set_range(old_address, old_bytes, MAPPING_UNCOUNTED);
    residency_end_change(thread);
    if (start != MAP_FAILED)
        mappings_set_range(start, bytes, kind);
    return start;
}

WRAP(int, madvise, (void *start, size_t bytes, int advice))
{
    if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE)
        residency_save_range(start, bytes);
    return madvise(start, bytes, advice);
}

WRAP(int, mprotect, (void *start, size_t bytes, int protection))
{
    const int result = mprotect(start, bytes, protection);
    if (result == 0 && protection != PROT_NONE)
        mappings_commit_range(start, bytes);
    return result;
}
