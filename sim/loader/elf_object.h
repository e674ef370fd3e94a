/* One ELF file: a program or a shared library. Offsets are relative to the load address. */
#pragma once

#include <elf.h>
#include <glib.h>

/* DT_INIT and DT_INIT_ARRAY, or their DT_FINI counterparts. */
typedef struct {
    size_t function_offset; /* 0 if there is no such function */
    size_t array_offset, array_length;
} InitFiniTable;

typedef struct {
    char *path;
    int fd;
    struct Elf *elf;
    const char *contents; /* the whole file */
    size_t file_bytes;

    bool is_wrapper_built; /* linked by a compiler wrapper; false for a prebuilt library */
    bool is_loadable;      /* a shared object for this architecture; the rest is set only if so */
    size_t main_offset;    /* 0 in a library */
    InitFiniTable constructors, destructors;
    const char *soname; /* may be nullptr */
    GPtrArray *needed;  /* DT_NEEDED library names */

    const Elf64_Sym *symbols; /* the dynamic symbol table */
    size_t symbol_count;
    const char *symbol_names;
    const Elf64_Versym *symbol_versions; /* parallel to `symbols`; may be nullptr */
    GPtrArray *version_names;            /* by version index */
    GHashTable *exports;                 /* maps a name to the index of its last definition */
    guint *previous_definitions;         /* by symbol index: another version's index, or 0 */

    const Elf64_Phdr *segments, *tls, *dynamic, *unwind_table; /* `tls` and the last are optional */
    size_t segment_count;
    bool needs_executable_stack;
    size_t span_bytes, alignment;
    size_t text_bytes;  /* the leading read-only segments, whose file offsets equal their offsets */
    size_t data_offset; /* writable segments follow, up to span_bytes */
} ElfObject;

/* Reads the file at `path` without running its code. Returns nullptr and sets `error` on failure.
 */
ElfObject *elf_object_open(const char *path, GError **error);

void elf_object_close(ElfObject *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfObject, elf_object_close)

/* Returns the version that `symbol` of `object` defines or requires, or nullptr. */
const char *elf_object_get_symbol_version(const ElfObject *object, const Elf64_Sym *symbol);

/* Returns the definition of `name` in `object` that satisfies a reference to `version`, or nullptr.
 * A null `version` selects the default version. */
const Elf64_Sym *elf_object_find_export(const ElfObject *object, const char *name,
                                        const char *version);

static inline const char *elf_object_get_symbol_name(const ElfObject *object,
                                                     const Elf64_Sym *symbol)
{
    return object->symbol_names + symbol->st_name;
}
