#include "sim/loader/image.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/loader/debugger.h"

typedef void InitFiniFunction(int argc, char **argv, char **environment);

static const ElfObject *get_object(const Image *image, int index)
{
    return image->program->modules[index].object;
}

static uintptr_t evaluate_fixup(const Image *image, const Fixup *fixup)
{
    return fixup->value +
           (fixup->target_module == NO_MODULE ? 0 : (uintptr_t)image->bases[fixup->target_module]);
}

static void relocate_module(const Image *image, int index)
{
    const GArray *fixups = image->program->modules[index].fixups;
    char *base = image->bases[index];
    const Fixup *fixup = &g_array_index(fixups, Fixup, 0);
    for (guint remaining_count = fixups->len; remaining_count > 0; remaining_count--, fixup++)
        memcpy(base + fixup->offset, &(uintptr_t){ evaluate_fixup(image, fixup) },
               sizeof(uintptr_t));
}

static void create_copy(Image *image, ImageArena *arena)
{
    arena_create_copy(arena, image->bases);
    for (int i = 0; image->is_debugged && i < arena->module_count; i++) {
        char *visible_base = debugger_map_object(get_object(image, arena->first_module + i));
        if (visible_base)
            image->bases[arena->first_module + i] = visible_base;
    }
}

/* The old tables are not freed, since a signal handler may be reading them. */
static void grow_tables(Image *image, int module_count)
{
    char **bases = g_malloc0_n(module_count, sizeof *bases + sizeof *image->init_order);
    int *init_order = (int *)(bases + module_count);
    for (int i = 0; i < image->module_count; i++) {
        bases[i] = image->bases[i];
        init_order[i] = image->init_order[i];
    }
    image->bases = bases;
    image->init_order = init_order;
    __atomic_store_n(&image->module_count, module_count, __ATOMIC_RELEASE);
}

Image *image_create(ImageArena *arena, bool is_debugged)
{
    Image *image = g_new(Image, 1);
    *image = (Image){ .program = arena->program,
                      .uses_template = arena->mode == ARENA_TEMPLATE && !is_debugged,
                      .is_debugged = is_debugged };
    grow_tables(image, arena->module_count);
    create_copy(image, arena);
    for (int i = 0; i < image->module_count; i++)
        relocate_module(image, i);
    return image;
}

static bool reserve_opened_module(Program *program, int index, int copy_count, GError **error)
{
    Module *module = &program->modules[index];
    if (!module->arena)
        module->arena = g_new0(ImageArena, 1);
    return module->arena->free_copy_count > 0 ||
           arena_reserve(module->arena, program, index, 1, copy_count, error);
}

bool image_add_module(Image *image, int index, int copy_count, size_t *global_bytes, GError **error)
{
    if (image->module_count < image->program->module_count)
        grow_tables(image, image->program->module_count);
    g_autoptr(GArray) missing = loader_list_dependencies(image->program, index);
    for (guint i = missing->len; i-- > 0;)
        if (image->bases[g_array_index(missing, int, i)])
            g_array_remove_index(missing, i);
        else if (!reserve_opened_module(image->program, g_array_index(missing, int, i), copy_count,
                                        error))
            return false;
    for (guint i = 0; i < missing->len; i++) {
        const Module *module = &image->program->modules[g_array_index(missing, int, i)];
        create_copy(image, module->arena);
        *global_bytes += module->object->span_bytes - module->object->data_offset;
    }
    for (guint i = 0; i < missing->len; i++)
        relocate_module(image, g_array_index(missing, int, i));
    return true;
}

int image_find_module(const Image *image, const void *address)
{
    for (int i = 0; i < image->module_count; i++)
        if (image->bases[i] &&
            (uintptr_t)address - (uintptr_t)image->bases[i] < get_object(image, i)->span_bytes)
            return i;
    return NO_MODULE;
}

static void *call_resolver(uintptr_t resolver)
{
    return ((void *(*)(unsigned long))resolver)(getauxval(AT_HWCAP));
}

void *image_find_symbol(const Image *image, int index, const char *name, const char *version)
{
    const Elf64_Sym *symbol = index < image->module_count && image->bases[index]
                                  ? elf_object_find_export(get_object(image, index), name, version)
                                  : nullptr;
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) == STT_TLS)
        return nullptr;
    char *address = image->bases[index] + symbol->st_value;
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? call_resolver((uintptr_t)address)
                                                           : address;
}

static bool is_initialized(const Image *image, int index)
{
    for (int i = 0; i < image->initialized_count; i++)
        if (image->init_order[i] == index)
            return true;
    return false;
}

/* Appends to `order` the uninitialized dependencies of the module `index`, and then the module. */
static void append_init_order(const Image *image, int index, bool *is_visited, int *order,
                              int *count)
{
    if (is_visited[index] || is_initialized(image, index))
        return;
    is_visited[index] = true;
    const GArray *dependencies = image->program->modules[index].dependencies;
    for (guint i = dependencies->len; i-- > 0;)
        append_init_order(image, g_array_index(dependencies, int, i), is_visited, order, count);
    order[(*count)++] = index;
}

static void resolve_indirect_functions(const Image *image, int index)
{
    const GArray *fixups = image->program->modules[index].indirect_fixups;
    for (guint i = 0; i < fixups->len; i++) {
        const Fixup *fixup = &g_array_index(fixups, Fixup, i);
        memcpy(image->bases[index] + fixup->offset,
               &(void *){ call_resolver(evaluate_fixup(image, fixup)) }, sizeof(void *));
    }
}

static void run_module_constructors(const ElfObject *object, char *base, int argc, char **argv)
{
    const InitFiniTable *table = &object->constructors;
    InitFiniFunction *const *functions = (InitFiniFunction **)(base + table->array_offset);
    if (table->function_offset)
        ((InitFiniFunction *)(base + table->function_offset))(argc, argv, environ);
    for (size_t i = 0; i < table->array_length && functions[i]; i++)
        functions[i](argc, argv, environ);
}

void image_run_constructors(Image *image, int index, int argc, char **argv)
{
    bool is_visited[image->module_count] = {};
    int order[image->module_count], count = 0;
    append_init_order(image, index, is_visited, order, &count);
    for (int i = 0; i < count; i++)
        resolve_indirect_functions(image, order[i]);
    for (int i = 0; i < count; i++)
        if (!is_initialized(image, order[i])) { /* a constructor may have called dlopen() */
            image->init_order[image->initialized_count++] = order[i];
            run_module_constructors(get_object(image, order[i]), image->bases[order[i]], argc,
                                    argv);
        }
}

/* Unmaps the library text that constructors or destructors have touched. Each mapping of a shared
 * page counts in the resident set size, and most of those pages are not used again. */
static void release_library_text(const Image *image)
{
    for (int i = 0; image->uses_template && i < image->program->startup_module_count; i++) {
        const ElfObject *object = get_object(image, i);
        if (!object->is_wrapper_built)
            madvise(image->bases[i], object->text_bytes / getpagesize() * getpagesize(),
                    MADV_DONTNEED);
    }
}

int image_run_main(Image *image, int argc, char **argv)
{
    image_run_constructors(image, 0, argc, argv);
    release_library_text(image);
    int (*run_main)(int, char **, char **) =
        (void *)(image->bases[0] + get_object(image, 0)->main_offset);
    errno = 0;
    return run_main(argc, argv, environ);
}

static void run_module_destructors(const ElfObject *object, char *base)
{
    const InitFiniTable *table = &object->destructors;
    InitFiniFunction *const *functions = (InitFiniFunction **)(base + table->array_offset);
    /* In the section of a wrapper-built file, null entries precede and follow the destructors. */
    for (size_t i = table->array_length - object->is_wrapper_built; i > 0 && functions[i - 1]; i--)
        functions[i - 1](0, nullptr, nullptr);
    if (table->function_offset)
        ((InitFiniFunction *)(base + table->function_offset))(0, nullptr, nullptr);
}

void image_run_destructors(Image *image)
{
    for (int i = image->initialized_count - 1; i >= 0; i--)
        run_module_destructors(get_object(image, image->init_order[i]),
                               image->bases[image->init_order[i]]);
    release_library_text(image);
}

static char *allocate_tls_block(size_t bytes, size_t alignment)
{
    return g_aligned_alloc0(1, MAX(bytes, 1), MAX(alignment, sizeof(void *)));
}

static void *initialize_tls(const Image *image, int index, char *destination)
{
    const Elf64_Phdr *tls = get_object(image, index)->tls;
    return memcpy(destination, image->bases[index] + tls->p_vaddr, tls->p_filesz);
}

void *image_create_tls_block(const Image *image)
{
    const Program *program = image->program;
    char *block = allocate_tls_block(program->tls_bytes, program->tls_alignment);
    for (int i = 0; i < program->startup_module_count; i++)
        if (get_object(image, i)->tls)
            initialize_tls(image, i, block + program->modules[i].tls_offset);
    return block;
}

void *image_create_opened_tls_block(const Image *image, int index)
{
    const Elf64_Phdr *tls = get_object(image, index)->tls;
    return initialize_tls(image, index, allocate_tls_block(tls->p_memsz, tls->p_align));
}
