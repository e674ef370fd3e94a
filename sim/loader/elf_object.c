#include "sim/loader/elf_object.h"

#include <errno.h>
#include <fcntl.h>
#include <libelf.h>
#include <unistd.h>

#include "sim/base/diag.h"

#if defined(__x86_64__)
static constexpr int HOST_MACHINE = EM_X86_64;
#elif defined(__aarch64__)
static constexpr int HOST_MACHINE = EM_AARCH64;
#else
#error "epsim runs on x86-64 and arm64"
#endif

static constexpr Elf64_Versym VERSION_HIDDEN = 0x8000;

static const char *get_linked_strings(const ElfObject *object, const Elf64_Shdr *section)
{
    return object->contents + elf64_getshdr(elf_getscn(object->elf, section->sh_link))->sh_offset;
}

static void read_dynamic_section(ElfObject *object, const Elf64_Dyn *entry, const char *names)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        const size_t value = entry->d_un.d_val;
        const bool is_init = entry->d_tag == DT_INIT || entry->d_tag == DT_INIT_ARRAY ||
                             entry->d_tag == DT_INIT_ARRAYSZ;
        InitFiniTable *table = is_init ? &object->constructors : &object->destructors;
        if (entry->d_tag == DT_NEEDED)
            g_ptr_array_add(object->needed, (char *)names + value);
        else if (entry->d_tag == DT_SONAME)
            object->soname = names + value;
        else if (entry->d_tag == DT_INIT || entry->d_tag == DT_FINI)
            table->function_offset = value;
        else if (entry->d_tag == DT_INIT_ARRAY || entry->d_tag == DT_FINI_ARRAY)
            table->array_offset = value;
        else if (entry->d_tag == DT_INIT_ARRAYSZ || entry->d_tag == DT_FINI_ARRAYSZ)
            table->array_length = value / sizeof(void *);
    }
}

static void set_version_name(ElfObject *object, guint index, const char *name)
{
    g_ptr_array_set_size(object->version_names, MAX(object->version_names->len, index + 1));
    object->version_names->pdata[index] = (char *)name;
}

static void read_version_definitions(ElfObject *object, const Elf64_Shdr *section)
{
    const char *names = get_linked_strings(object, section);
    const char *next = object->contents + section->sh_offset;
    for (size_t i = 0; i < section->sh_info; i++) {
        const Elf64_Verdef *version = (const void *)next;
        if (!(version->vd_flags & VER_FLG_BASE))
            set_version_name(object, version->vd_ndx,
                             names + ((const Elf64_Verdaux *)(next + version->vd_aux))->vda_name);
        next += version->vd_next;
    }
}

static void read_version_requirements(ElfObject *object, const Elf64_Shdr *section)
{
    const char *names = get_linked_strings(object, section);
    const char *next_file = object->contents + section->sh_offset;
    for (size_t i = 0; i < section->sh_info; i++) {
        const Elf64_Verneed *file = (const void *)next_file;
        const char *next_version = next_file + file->vn_aux;
        for (int j = 0; j < file->vn_cnt; j++) {
            const Elf64_Vernaux *version = (const void *)next_version;
            set_version_name(object, version->vna_other & ~VERSION_HIDDEN,
                             names + version->vna_name);
            next_version += version->vna_next;
        }
        next_file += file->vn_next;
    }
}

static void read_section(ElfObject *object, const Elf64_Shdr *section)
{
    const void *content = object->contents + section->sh_offset;
    if (section->sh_type == SHT_DYNSYM) {
        object->symbols = content;
        object->symbol_count = section->sh_size / sizeof(Elf64_Sym);
        object->symbol_names = get_linked_strings(object, section);
    } else if (section->sh_type == SHT_DYNAMIC) {
        read_dynamic_section(object, content, get_linked_strings(object, section));
    } else if (section->sh_type == SHT_GNU_versym) {
        object->symbol_versions = content;
    } else if (section->sh_type == SHT_GNU_verdef) {
        read_version_definitions(object, section);
    } else if (section->sh_type == SHT_GNU_verneed) {
        read_version_requirements(object, section);
    }
}

/* The section holds the offset of main(), the constructors, 0, the destructors and 0; see image.ld.
 * Relocation fills in the functions, so only the end of the section is known here. */
static void read_wrapper_section(ElfObject *object, const Elf64_Shdr *section)
{
    object->is_wrapper_built = true;
    object->main_offset = *(const uint64_t *)(object->contents + section->sh_offset);
    object->constructors = (InitFiniTable){ .array_offset = section->sh_addr + sizeof(uint64_t),
                                            .array_length = section->sh_size / sizeof(void *) - 1 };
    object->destructors = object->constructors;
}

static bool read_sections(ElfObject *object)
{
    size_t section_names_index;
    if (elf_getshdrstrndx(object->elf, &section_names_index) != 0)
        return false;
    const Elf64_Shdr *wrapper_section = nullptr;
    for (Elf_Scn *next = nullptr; (next = elf_nextscn(object->elf, next));) {
        const Elf64_Shdr *section = elf64_getshdr(next);
        if (!section || (section->sh_type != SHT_NOBITS &&
                         section->sh_offset + section->sh_size > object->file_bytes))
            return false;
        read_section(object, section);
        if (!g_strcmp0(elf_strptr(object->elf, section_names_index, section->sh_name), ".epsim"))
            wrapper_section = section;
    }
    if (wrapper_section)
        read_wrapper_section(object, wrapper_section);
    return true;
}

static void read_load_segment(ElfObject *object, const Elf64_Phdr *segment)
{
    const bool extends_text = object->text_bytes == object->span_bytes && !object->data_offset &&
                              !(segment->p_flags & PF_W) && segment->p_offset == segment->p_vaddr;
    if (extends_text)
        object->text_bytes = segment->p_vaddr + segment->p_filesz;
    else if (!object->data_offset)
        object->data_offset = segment->p_vaddr;
    object->span_bytes = segment->p_vaddr + segment->p_memsz;
    object->alignment = MAX(object->alignment, segment->p_align);
}

static bool read_segments(ElfObject *object)
{
    object->segments = elf64_getphdr(object->elf);
    elf_getphdrnum(object->elf, &object->segment_count);
    for (size_t i = 0; object->segments && i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (segment->p_offset + segment->p_filesz > object->file_bytes)
            return false;
        if (segment->p_type == PT_TLS)
            object->tls = segment;
        else if (segment->p_type == PT_DYNAMIC)
            object->dynamic = segment;
        else if (segment->p_type == PT_GNU_EH_FRAME)
            object->unwind_table = segment;
        else if (segment->p_type == PT_GNU_STACK)
            object->needs_executable_stack = segment->p_flags & PF_X;
        else if (segment->p_type == PT_LOAD)
            read_load_segment(object, segment);
    }
    return true;
}

static void index_exports(ElfObject *object)
{
    object->previous_definitions = g_new0(guint, object->symbol_count);
    for (size_t i = 0; i < object->symbol_count; i++) {
        const Elf64_Sym *symbol = &object->symbols[i];
        if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
            continue;
        char *name = (char *)elf_object_get_symbol_name(object, symbol);
        object->previous_definitions[i] =
            GPOINTER_TO_UINT(g_hash_table_lookup(object->exports, name));
        g_hash_table_insert(object->exports, name, GUINT_TO_POINTER(i));
    }
}

static bool read_file(ElfObject *object)
{
    elf_version(EV_CURRENT);
    object->elf = elf_begin(object->fd, ELF_C_READ_MMAP, nullptr);
    const Elf64_Ehdr *header = elf64_getehdr(object->elf);
    if (!header || header->e_type != ET_DYN || header->e_machine != HOST_MACHINE)
        return true;

    object->contents = elf_rawfile(object->elf, &object->file_bytes);
    if (header->e_shoff + (size_t)header->e_shnum * header->e_shentsize > object->file_bytes ||
        !read_sections(object) || !read_segments(object))
        return false;
    object->is_loadable = object->symbols && object->dynamic;
    if (object->is_loadable)
        index_exports(object);
    return true;
}

void elf_object_close(ElfObject *object)
{
    g_hash_table_unref(object->exports);
    g_free(object->previous_definitions);
    g_ptr_array_unref(object->version_names);
    g_ptr_array_unref(object->needed);
    elf_end(object->elf);
    close(object->fd);
    g_free(object->path);
    g_free(object);
}

ElfObject *elf_object_open(const char *path, GError **error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        diag_fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return nullptr;
    }
    ElfObject *object = g_new(ElfObject, 1);
    *object = (ElfObject){ .path = g_strdup(path),
                           .fd = fd,
                           .needed = g_ptr_array_new(),
                           .version_names = g_ptr_array_new(),
                           .exports = g_hash_table_new(g_str_hash, g_str_equal) };
    if (read_file(object))
        return object;

    diag_fail(error, "%s is corrupt or truncated", path);
    elf_object_close(object);
    return nullptr;
}

static Elf64_Versym get_version_entry(const ElfObject *object, const Elf64_Sym *symbol)
{
    return object->symbol_versions ? object->symbol_versions[symbol - object->symbols] : 0;
}

const char *elf_object_get_symbol_version(const ElfObject *object, const Elf64_Sym *symbol)
{
    const guint index = get_version_entry(object, symbol) & ~VERSION_HIDDEN;
    return index < object->version_names->len ? object->version_names->pdata[index] : nullptr;
}

const Elf64_Sym *elf_object_find_export(const ElfObject *object, const char *name,
                                        const char *version)
{
    for (guint index = GPOINTER_TO_UINT(g_hash_table_lookup(object->exports, name)); index;
         index = object->previous_definitions[index]) {
        const Elf64_Sym *symbol = &object->symbols[index];
        const char *defined_version = elf_object_get_symbol_version(object, symbol);
        if (version && defined_version ? g_str_equal(version, defined_version)
                                       : !(get_version_entry(object, symbol) & VERSION_HIDDEN))
            return symbol;
    }
    return nullptr;
}
