#include "sim/loader/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/base/int_range.h"

/* Mapping text from its file keeps the text shared and read-only, but uses two mappings, and is
 * slower than copying a few pages. */
static constexpr int MAX_TEXT_MAPPINGS = 8192;
static constexpr int SMALL_COPY_COUNT = 1024;
static constexpr size_t SMALL_IMAGE_BYTES = 24 << 10;
static constexpr size_t LARGE_IMAGE_BYTES = 256 << 10;
static constexpr int MAX_TEMPLATE_MAPPINGS = 2048;

static int text_mapping_count;

static const Module *get_module(const ImageArena *arena, int index)
{
    return &arena->program->modules[arena->first_module + index];
}

/* Returns the offset in a copy of the arena's module `index`. */
static size_t get_module_offset(const ImageArena *arena, int index)
{
    size_t offset = 0;
    for (int i = 0; i < index; i++)
        offset = roundup(offset + get_module(arena, i)->object->span_bytes,
                         get_module(arena, i + 1)->object->alignment);
    return offset;
}

static bool is_text_segment(const ElfObject *object, const Elf64_Phdr *segment)
{
    return segment->p_vaddr < object->text_bytes;
}

/* Returns true if `segment` is copied. Otherwise a mapping provides it. The program's own data is
 * always copied, so that its page faults are not timed as computation. */
static bool is_copied(ArenaMode mode, const ElfObject *object, const Elf64_Phdr *segment)
{
    if (segment->p_type != PT_LOAD)
        return false;
    if (is_text_segment(object, segment))
        return mode == ARENA_COPY_TEXT;
    return mode != ARENA_TEMPLATE || object->is_wrapper_built;
}

static bool write_template_module(int fd, const ElfObject *object, size_t offset)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (segment->p_type == PT_LOAD && !is_copied(ARENA_TEMPLATE, object, segment) &&
            pwrite(fd, object->contents + segment->p_offset, segment->p_filesz,
                   offset + segment->p_vaddr) != (ssize_t)segment->p_filesz)
            return false;
    }
    return true;
}

/* A memfd holds several consecutive copies, and is mapped repeatedly over `arena`. */
static bool map_template(const ImageArena *arena)
{
    const int copy_count = arena->free_copy_count;
    const int copies_per_mapping = howmany(copy_count, MAX_TEMPLATE_MAPPINGS);
    const int fd = memfd_create("epsim text", MFD_CLOEXEC);
    bool succeeded = ftruncate(fd, copies_per_mapping * arena->span_bytes) == 0;
    for (int copy = 0; copy < copies_per_mapping; copy++)
        for (int i = 0; succeeded && i < arena->module_count; i++)
            succeeded =
                write_template_module(fd, get_module(arena, i)->object,
                                      copy * arena->span_bytes + get_module_offset(arena, i));
    for (int first = 0; succeeded && first < copy_count; first += copies_per_mapping)
        succeeded = mmap(arena->next_base + first * arena->span_bytes,
                         MIN(copies_per_mapping, copy_count - first) * arena->span_bytes,
                         PROT_READ | PROT_WRITE | PROT_EXEC,
                         MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, 0) != MAP_FAILED;
    close(fd);
    return succeeded;
}

/* On a read fault Linux also maps the 15 neighbouring pages of a file. For thousands of copies of a
 * large library that takes longer than the faults that it saves, and multiplies the resident set
 * size. Linux omits it in a range that is registered for write protection, even if no page is
 * protected. Where userfaultfd() is not permitted, the run is only slower. */
static void disable_fault_around(const ImageArena *arena)
{
    const int fd = (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    struct uffdio_register request = {
        .range = { (uintptr_t)arena->next_base, arena->span_bytes * arena->free_copy_count },
        .mode = UFFDIO_REGISTER_MODE_WP,
    };
    /* The registration lasts while `fd` is open. */
    if (ioctl(fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) != 0 ||
        ioctl(fd, UFFDIO_REGISTER, &request) != 0)
        close(fd);
}

static ArenaMode select_mode(const ImageArena *arena)
{
    const size_t page_bytes = getpagesize();
    size_t text_bytes = 0;
    bool is_mappable = true;
    for (int i = 0; i < arena->module_count; i++) {
        const ElfObject *object = get_module(arena, i)->object;
        text_bytes += object->text_bytes;
        is_mappable &= object->text_bytes <= object->data_offset / page_bytes * page_bytes;
    }
    if (arena->free_copy_count > SMALL_COPY_COUNT && arena->span_bytes <= SMALL_IMAGE_BYTES)
        return ARENA_COPY_TEXT;
    if (is_mappable && (int64_t)arena->free_copy_count * arena->module_count <=
                           MAX_TEXT_MAPPINGS - text_mapping_count)
        return ARENA_MAP_TEXT;
    return text_bytes > SMALL_IMAGE_BYTES / 2 ? ARENA_TEMPLATE : ARENA_COPY_TEXT;
}

bool arena_reserve(ImageArena *arena, Program *program, int first_module, int module_count,
                   int copy_count, GError **error)
{
    *arena = (ImageArena){ program, first_module, module_count, .free_copy_count = copy_count };
    size_t alignment = getpagesize();
    for (int i = 0; i < module_count; i++)
        alignment = MAX(alignment, get_module(arena, i)->object->alignment);
    arena->span_bytes = roundup(get_module_offset(arena, module_count - 1) +
                                    get_module(arena, module_count - 1)->object->span_bytes,
                                alignment);
    arena->mode = select_mode(arena);

    const size_t bytes = arena->span_bytes * copy_count + alignment;
    char *start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    arena->next_base = start + -(uintptr_t)start % alignment;
    if (start == MAP_FAILED || (arena->mode == ARENA_TEMPLATE && !map_template(arena))) {
        arena->free_copy_count = 0;
        return diag_fail(error, "cannot reserve address space for %d copies of %s: %s", copy_count,
                         get_module(arena, 0)->object->path, g_strerror(errno));
    }
    if (arena->mode == ARENA_MAP_TEXT)
        text_mapping_count += copy_count * module_count;
    else if (arena->span_bytes <= SMALL_IMAGE_BYTES)
        madvise(start, bytes, MADV_HUGEPAGE);
    else if (arena->mode == ARENA_TEMPLATE && arena->span_bytes > LARGE_IMAGE_BYTES)
        disable_fault_around(arena);
    return true;
}

static size_t count_written_pages(ArenaMode mode, const Module *module)
{
    const ElfObject *object = module->object;
    size_t page_count = 0;
    for (size_t i = 0; i < object->segment_count; i++)
        if (is_copied(mode, object, &object->segments[i]))
            page_count += howmany(object->segments[i].p_filesz, (size_t)getpagesize());
    if (page_count == 0)
        for (guint i = 0; i < module->relocated_pages->len; i++)
            page_count += g_array_index(module->relocated_pages, IntRange, i).count;
    return page_count;
}

size_t arena_get_copy_bytes(const ImageArena *arena)
{
    size_t page_count = 0;
    for (int i = 0; i < arena->module_count; i++)
        page_count += count_written_pages(arena->mode, get_module(arena, i));
    return page_count * getpagesize();
}

static void fill_module(ArenaMode mode, const ElfObject *object, char *base)
{
    if (mode == ARENA_MAP_TEXT && mmap(base, object->text_bytes, PROT_READ | PROT_EXEC,
                                       MAP_PRIVATE | MAP_FIXED, object->fd, 0) == MAP_FAILED)
        mode = ARENA_COPY_TEXT; /* for example, on a file system that is mounted noexec */
    for (size_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (!is_copied(mode, object, segment))
            continue;
        char *start = base + segment->p_vaddr;
        memcpy(start, object->contents + segment->p_offset, segment->p_filesz);
        if (segment->p_flags & PF_X)
            __builtin___clear_cache(start, start + segment->p_filesz);
    }
}

/* One system call is faster than a page fault for each page that relocation writes. */
static void populate_relocated_pages(const Module *module, char *base)
{
    const size_t page_bytes = getpagesize();
    for (guint i = 0; i < module->relocated_pages->len; i++) {
        const IntRange pages = g_array_index(module->relocated_pages, IntRange, i);
        if (pages.count > 1)
            madvise(base + pages.first * page_bytes, pages.count * page_bytes, MADV_POPULATE_WRITE);
    }
}

void arena_create_copy(ImageArena *arena, char **bases)
{
    g_assert(arena->free_copy_count > 0);
    for (int i = 0; i < arena->module_count; i++) {
        const Module *module = get_module(arena, i);
        char *base = bases[arena->first_module + i] =
            arena->next_base + get_module_offset(arena, i);
        if (!module->object->is_wrapper_built)
            populate_relocated_pages(module, base);
        fill_module(arena->mode, module->object, base);
    }
    arena->next_base += arena->span_bytes;
    arena->free_copy_count--;
}
