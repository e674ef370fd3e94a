#include "sim/loader/debugger.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns the dynamic section of `object`, reduced to the entries that ld.so requires. */
static GArray *reduce_dynamic_section(const ElfObject *object)
{
    GArray *entries = g_array_new(true, false, sizeof(Elf64_Dyn));
    for (const Elf64_Dyn *entry = (const void *)(object->contents + object->dynamic->p_offset);
         entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_SYMTAB || entry->d_tag == DT_STRTAB)
            g_array_append_val(entries, *entry);
    return entries;
}

/* Returns a memfd with the contents of `object` and a reduced dynamic section, or -1. */
static int create_inert_file(const ElfObject *object)
{
    g_autoptr(GArray) entries = reduce_dynamic_section(object);
    const ssize_t dynamic_bytes = (entries->len + 1) * sizeof(Elf64_Dyn);
    const int fd = memfd_create("epsim module", MFD_CLOEXEC);
    if (write(fd, object->contents, object->file_bytes) == (ssize_t)object->file_bytes &&
        pwrite(fd, entries->data, dynamic_bytes, object->dynamic->p_offset) == dynamic_bytes)
        return fd;
    close(fd);
    return -1;
}

char *debugger_map_object(const ElfObject *object)
{
    /* The file stays open, since the debugger reads it through this path. */
    const int fd = create_inert_file(object);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
    void *handle = dlopen(path, RTLD_NOW);
    struct link_map *map;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) {
        close(fd);
        return nullptr;
    }
    char *base = (char *)map->l_addr;
    const size_t start = object->data_offset / getpagesize() * getpagesize();
    /* ld.so has made the PT_GNU_RELRO segment read-only. */
    mprotect(base + start, object->span_bytes - start, PROT_READ | PROT_WRITE);
    return base;
}
