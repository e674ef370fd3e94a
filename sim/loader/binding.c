#include "sim/loader/binding.h"

#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/base/int_range.h"
#include "sim/loader/elf_relocations.h"
#include "sim/loader/system_symbols.h"

typedef struct {
    bool is_resolved;
    int module_index;        /* NO_MODULE for a system symbol, or an undefined weak symbol */
    const Elf64_Sym *symbol; /* in that module; nullptr denotes the module's base */
    void *system_address;
} Definition;

typedef struct {
    Program *program;
    int index; /* of the module being bound */
    const GArray *scope;
    Definition *definitions; /* by symbol index */
} Binder;

static bool search_module(const Program *program, int index, const char *name, const char *version,
                          Definition *definition)
{
    const ElfObject *object = program->modules[index].object;
    const Elf64_Sym *symbol = elf_object_find_export(object, name, version);
    void *wrapper = symbol && ELF64_ST_BIND(symbol->st_info) == STB_WEAK
                        ? system_find_library_wrapper(object, name)
                        : nullptr;
    *definition = symbol && !wrapper ? (Definition){ true, index, symbol, nullptr }
                                     : (Definition){ true, NO_MODULE, nullptr, wrapper };
    return symbol;
}

static bool search_scopes(const Binder *binder, const char *name, const char *version,
                          Definition *definition)
{
    const Program *program = binder->program;
    for (int i = 0; i < program->direct_module_count; i++)
        if (search_module(program, i, name, version, definition))
            return true;
    definition->system_address =
        system_find_symbol(program->modules[binder->index].object, name, version);
    if (definition->system_address)
        return true;
    for (int i = program->direct_module_count; i < program->module_count; i++)
        if (program->modules[i].is_global && search_module(program, i, name, version, definition))
            return true;
    for (guint i = 0; i < binder->scope->len; i++)
        if (search_module(program, g_array_index(binder->scope, int, i), name, version, definition))
            return true;
    return false;
}

static bool report_undefined(const ElfObject *object, const char *name, const char *version,
                             GError **error)
{
    if (system_is_openmp_symbol(name) || system_is_mpi_symbol(name))
        return diag_fail(error, "%s calls %s, which epsim does not implement%s", object->path, name,
                         name[0] == '_' ? ": only GCC's OpenMP can be simulated" : "");
    return diag_fail(error, "%s: undefined symbol: %s%s%s", object->path, name,
                     version ? ", version " : "", version ? version : "");
}

/* A process must load the module that defines a symbol, even if DT_NEEDED does not name it. */
static void add_implicit_dependency(const Binder *binder, int index)
{
    GArray *dependencies = binder->program->modules[binder->index].dependencies;
    if (index < binder->program->startup_module_count || index == binder->index)
        return;
    for (guint i = 0; i < dependencies->len; i++)
        if (g_array_index(dependencies, int, i) == index)
            return;
    g_array_append_val(dependencies, index);
}

static bool resolve_symbol(const Binder *binder, const Elf64_Sym *symbol, Definition *definition,
                           GError **error)
{
    const Module *module = &binder->program->modules[binder->index];
    *definition = (Definition){ true, binder->index, symbol, nullptr };
    if (!symbol || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        (symbol->st_shndx != SHN_UNDEF && ELF64_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT))
        return true;

    const char *name = elf_object_get_symbol_name(module->object, symbol);
    const char *version = elf_object_get_symbol_version(module->object, symbol);
    if (module->needs_foreign_mpi && !module->object->is_wrapper_built &&
        system_is_mpi_symbol(name))
        return diag_fail(error,
                         "%s uses %s of another MPI library; rebuild it with epsim's compiler "
                         "wrappers",
                         module->object->path, name);
    if (!search_scopes(binder, name, version, definition) &&
        ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
        return report_undefined(module->object, name, version, error);
    add_implicit_dependency(binder, definition->module_index);
    return true;
}

static Fixup compute_fixup(const Program *program, const Relocation *relocation,
                           const Definition *definition)
{
    const int index = definition->module_index;
    const Elf64_Sym *symbol = definition->symbol;
    Fixup fixup = { relocation->offset, relocation->addend, NO_MODULE };
    if (index == NO_MODULE) {
        fixup.value += (uintptr_t)definition->system_address;
    } else if (relocation->kind == RELOCATION_TLS_MODULE) {
        fixup.value = index < program->startup_module_count ? program->modules[index].tls_offset
                                                            : TLS_OPENED_MODULE_FLAG | index;
    } else {
        fixup.value += symbol ? symbol->st_value : 0;
        if (relocation->kind != RELOCATION_TLS_OFFSET && !(symbol && symbol->st_shndx == SHN_ABS))
            fixup.target_module = index;
    }
    return fixup;
}

static bool bind_relocation(const Binder *binder, const Relocation *relocation, GError **error)
{
    const Module *module = &binder->program->modules[binder->index];
    const ElfObject *object = module->object;
    Definition *definition =
        &binder->definitions[relocation->symbol ? relocation->symbol - object->symbols : 0];
    if (!definition->is_resolved && !resolve_symbol(binder, relocation->symbol, definition, error))
        return false;
    if (relocation->symbol && definition->system_address && relocation->kind != RELOCATION_ADDRESS)
        return diag_fail(error, "%s uses the C library's thread-local variable %s", object->path,
                         elf_object_get_symbol_name(object, relocation->symbol));

    const bool is_indirect =
        relocation->kind == RELOCATION_INDIRECT ||
        (definition->symbol && ELF64_ST_TYPE(definition->symbol->st_info) == STT_GNU_IFUNC);
    const Fixup fixup = compute_fixup(binder->program, relocation, definition);
    g_array_append_val(is_indirect ? module->indirect_fixups : module->fixups, fixup);
    return true;
}

static int compare_offsets(const void *first, const void *second)
{
    const size_t a = ((const Fixup *)first)->offset, b = ((const Fixup *)second)->offset;
    return (a > b) - (a < b);
}

/* Also sorts the fixups, so that relocation writes memory sequentially. */
static void list_relocated_pages(const Module *module)
{
    g_array_sort(module->fixups, compare_offsets);
    GArray *ranges = module->relocated_pages;
    for (guint i = 0; i < module->fixups->len; i++) {
        const int page = (int)(g_array_index(module->fixups, Fixup, i).offset / getpagesize());
        IntRange *last = ranges->len ? &g_array_index(ranges, IntRange, ranges->len - 1) : nullptr;
        if (last && page <= last->first + last->count)
            last->count = page - last->first + 1;
        else
            g_array_append_vals(ranges, &(IntRange){ page, 1 }, 1);
    }
}

bool binding_resolve_module(Program *program, int index, const GArray *scope, GError **error)
{
    const ElfObject *object = program->modules[index].object;
    g_autoptr(GArray) relocations = elf_read_relocations(object, error);
    if (!relocations)
        return false;
    g_autofree Definition *definitions = g_new0(Definition, object->symbol_count);
    const Binder binder = { program, index, scope, definitions };
    for (guint i = 0; i < relocations->len; i++)
        if (!bind_relocation(&binder, &g_array_index(relocations, Relocation, i), error))
            return false;
    list_relocated_pages(&program->modules[index]);
    return true;
}
