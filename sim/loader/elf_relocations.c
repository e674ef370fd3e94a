#include "sim/loader/elf_relocations.h"

#include <libelf.h>
#include <string.h>

#include "sim/base/diag.h"

#if defined(__x86_64__)
#define RELOCATION_TYPE(x86_64, arm64) R_X86_64_##x86_64
#else
#define RELOCATION_TYPE(x86_64, arm64) R_AARCH64_##arm64
#endif

static bool append_relocation(const ElfObject *object, Relocation relocation, GArray *relocations,
                              GError **error)
{
    if (relocation.offset < object->text_bytes || relocation.offset >= object->span_bytes)
        return diag_fail(error, "%s has text relocations; compile it with -fPIC", object->path);
    g_array_append_val(relocations, relocation);
    return true;
}

static bool read_entry(const ElfObject *object, const Elf64_Rela *entry, GArray *relocations,
                       GError **error)
{
    const size_t index = ELF64_R_SYM(entry->r_info);
    Relocation relocation = { .offset = entry->r_offset,
                              .symbol = index ? &object->symbols[index] : nullptr,
                              .addend = entry->r_addend };
    switch (ELF64_R_TYPE(entry->r_info)) {
    case RELOCATION_TYPE(NONE, NONE):
        return true;
    case RELOCATION_TYPE(RELATIVE, RELATIVE):
    case RELOCATION_TYPE(64, ABS64):
    case RELOCATION_TYPE(GLOB_DAT, GLOB_DAT):
    case RELOCATION_TYPE(JUMP_SLOT, JUMP_SLOT):
        relocation.kind = RELOCATION_ADDRESS;
        break;
    case RELOCATION_TYPE(IRELATIVE, IRELATIVE):
        relocation.kind = RELOCATION_INDIRECT;
        break;
    case RELOCATION_TYPE(DTPMOD64, TLS_DTPMOD):
        relocation.kind = RELOCATION_TLS_MODULE;
        break;
    case RELOCATION_TYPE(DTPOFF64, TLS_DTPREL):
        relocation.kind = RELOCATION_TLS_OFFSET;
        break;
    case RELOCATION_TYPE(TPOFF64, TLS_TPREL):
    case RELOCATION_TYPE(TLSDESC, TLSDESC):
        return diag_fail(error,
                         "%s has initial-exec or descriptor thread-local variables, which "
                         "simulated threads would share; compile every file with epsim-cc and "
                         "without a tls_model attribute",
                         object->path);
    default:
        return diag_fail(
            error, "%s has an unsupported relocation of type %d; compile every file with epsim-cc",
            object->path, (int)ELF64_R_TYPE(entry->r_info));
    }
    return append_relocation(object, relocation, relocations, error);
}

/* A packed relocation keeps its addend in the relocated word. */
static bool append_packed_relocation(const ElfObject *object, size_t offset, GArray *relocations,
                                     GError **error)
{
    Relocation relocation = { .kind = RELOCATION_ADDRESS, .offset = offset };
    for (size_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_filesz)
            memcpy(&relocation.addend,
                   object->contents + segment->p_offset + (offset - segment->p_vaddr),
                   sizeof relocation.addend);
    }
    return append_relocation(object, relocation, relocations, error);
}

/* An even entry is an offset, and an odd entry is a bitmap of the 63 words that follow. */
static bool read_packed_entries(const ElfObject *object, const Elf64_Relr *entries, size_t count,
                                GArray *relocations, GError **error)
{
    size_t next_offset = 0;
    for (size_t i = 0; i < count; i++) {
        const bool is_bitmap = entries[i] & 1;
        const uint64_t bitmap = is_bitmap ? entries[i] >> 1 : 1;
        if (!is_bitmap)
            next_offset = entries[i];
        for (int bit = 0; bit < (is_bitmap ? 63 : 1); bit++, next_offset += sizeof(void *))
            if (bitmap >> bit & 1 &&
                !append_packed_relocation(object, next_offset, relocations, error))
                return false;
    }
    return true;
}

GArray *elf_read_relocations(const ElfObject *object, GError **error)
{
    g_autoptr(GArray) relocations = g_array_new(false, false, sizeof(Relocation));
    for (Elf_Scn *next = nullptr; (next = elf_nextscn(object->elf, next));) {
        const Elf64_Shdr *section = elf64_getshdr(next);
        const void *entries = object->contents + section->sh_offset;
        if (section->sh_type == SHT_RELR &&
            !read_packed_entries(object, entries, section->sh_size / sizeof(Elf64_Relr),
                                 relocations, error))
            return nullptr;
        if (section->sh_type != SHT_RELA || !(section->sh_flags & SHF_ALLOC))
            continue;
        for (size_t i = 0; i < section->sh_size / sizeof(Elf64_Rela); i++)
            if (!read_entry(object, (const Elf64_Rela *)entries + i, relocations, error))
                return nullptr;
    }
    return g_steal_pointer(&relocations);
}
