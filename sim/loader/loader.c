#include "sim/loader/loader.h"

#include <errno.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "sim/base/diag.h"
#include "sim/base/int_range.h"
#include "sim/loader/binding.h"
#include "sim/loader/library_search.h"
#include "sim/loader/system_symbols.h"

static constexpr int MAX_MODULES = 1024;

/* One load of a program, or one dlopen(). */
typedef struct {
    Program *program;
    const char *search_root, *extra_name; /* see library_search_list_paths() */
    GHashTable *library_paths;            /* nullptr until a search is needed */
} LoadRequest;

/* The outcome of one dlopen(), which every process of the program then reuses. */
typedef struct {
    int index;
    GError *error;
} OpenResult;

static int add_module(Program *program, ElfObject *object)
{
    program->modules[program->module_count] =
        (Module){ .object = object,
                  .dependencies = g_array_new(false, false, sizeof(int)),
                  .fixups = g_array_new(false, false, sizeof(Fixup)),
                  .indirect_fixups = g_array_new(false, false, sizeof(Fixup)),
                  .relocated_pages = g_array_new(false, false, sizeof(IntRange)) };
    program->needs_executable_stack |= object->needs_executable_stack;
    return program->module_count++;
}

static void remove_modules(Program *program, int first_index)
{
    while (program->module_count > first_index) {
        const Module *module = &program->modules[--program->module_count];
        elf_object_close(module->object);
        g_array_unref(module->dependencies);
        g_array_unref(module->fixups);
        g_array_unref(module->indirect_fixups);
        g_array_unref(module->relocated_pages);
    }
}

static int find_module_by_soname(const Program *program, const char *name)
{
    for (int i = 0; i < program->module_count; i++)
        if (!g_strcmp0(program->modules[i].object->soname, name))
            return i;
    return NO_MODULE;
}

static int find_module_by_file(const Program *program, int fd)
{
    struct stat file, module_file;
    fstat(fd, &file);
    for (int i = 0; i < program->module_count; i++)
        if (fstat(program->modules[i].object->fd, &module_file) == 0 &&
            module_file.st_dev == file.st_dev && module_file.st_ino == file.st_ino)
            return i;
    return NO_MODULE;
}

static ElfObject *open_library_file(LoadRequest *request, const char *name, GError **error)
{
    const char *path = name;
    if (!strchr(name, '/')) {
        if (!request->library_paths)
            request->library_paths =
                library_search_list_paths(request->search_root, request->extra_name, error);
        if (!request->library_paths)
            return nullptr;
        path = g_hash_table_lookup(request->library_paths, name);
    }
    if (!path) {
        diag_fail(error, "%s: cannot open shared object file: %s", name, g_strerror(ENOENT));
        return nullptr;
    }
    g_autoptr(ElfObject) object = elf_object_open(path, error);
    if (!object)
        return nullptr;
    if (!object->is_loadable)
        diag_fail(error, "%s is not a shared library for this machine", path);
    else if (request->program->module_count == MAX_MODULES)
        diag_fail(error, "%s exceeds the limit of %d libraries", path, MAX_MODULES);
    else
        return g_steal_pointer(&object);
    return nullptr;
}

/* Stores in `index` the module of the library `name`, or NO_MODULE if it is not copied. `user` may
 * be nullptr. */
static bool require_library(LoadRequest *request, const char *name, Module *user, int *index,
                            GError **error)
{
    Program *program = request->program;
    *index = find_module_by_soname(program, name);
    if (*index != NO_MODULE)
        return true;
    if (system_is_library(name))
        return system_open_library(name, error);
    g_autoptr(ElfObject) object = open_library_file(request, name, error);
    if (!object)
        return false;
    if (system_replaces_library(object)) {
        if (user && elf_object_find_export(object, "PMPI_Init", nullptr))
            user->needs_foreign_mpi = true;
    } else if ((*index = find_module_by_file(program, object->fd)) == NO_MODULE) {
        *index = add_module(program, g_steal_pointer(&object));
    }
    return true;
}

/* Adds the transitive dependencies of the modules from `first_index` on, breadth first as ld.so
 * does. */
static bool collect_libraries(LoadRequest *request, int first_index, GError **error)
{
    Program *program = request->program;
    for (int i = first_index; i < program->module_count; i++) {
        Module *module = &program->modules[i];
        for (guint j = 0; j < module->object->needed->len; j++) {
            int index;
            if (!require_library(request, module->object->needed->pdata[j], module, &index, error))
                return false;
            if (index != NO_MODULE)
                g_array_append_val(module->dependencies, index);
        }
        if (i == 0)
            program->direct_module_count = program->module_count;
    }
    return true;
}

GArray *loader_list_dependencies(const Program *program, int index)
{
    bool is_listed[MAX_MODULES] = {};
    GArray *indices = g_array_append_val(g_array_new(false, false, sizeof(int)), index);
    is_listed[index] = true;
    for (guint i = 0; i < indices->len; i++) {
        const GArray *dependencies = program->modules[g_array_index(indices, int, i)].dependencies;
        for (guint j = 0; j < dependencies->len; j++) {
            const int dependency = g_array_index(dependencies, int, j);
            if (!is_listed[dependency])
                g_array_append_val(indices, dependency);
            is_listed[dependency] = true;
        }
    }
    return indices;
}

static bool bind_modules(Program *program, int first_index, GError **error)
{
    g_autoptr(GArray) scope = loader_list_dependencies(program, first_index);
    for (int i = first_index; i < program->module_count; i++)
        if (!binding_resolve_module(program, i, scope, error))
            return false;
    return true;
}

static void lay_out_startup_modules(Program *program)
{
    program->startup_module_count = program->module_count;
    for (int i = 0; i < program->module_count; i++) {
        Module *module = &program->modules[i];
        const ElfObject *object = module->object;
        module->is_global = true;
        program->global_bytes += object->span_bytes - object->data_offset;
        if (object->tls) {
            const size_t alignment = MAX(object->tls->p_align, sizeof(void *));
            module->tls_offset = roundup(program->tls_bytes, alignment);
            program->tls_bytes = module->tls_offset + object->tls->p_memsz;
            program->tls_alignment = MAX(program->tls_alignment, alignment);
        }
    }
}

static bool link_program(Program *program, GError **error)
{
    LoadRequest request = { .program = program, .search_root = program->modules[0].object->path };
    const bool is_complete =
        system_open_library(LIBC_SO, error) && collect_libraries(&request, 0, error);
    g_clear_pointer(&request.library_paths, g_hash_table_unref);
    lay_out_startup_modules(program);
    return is_complete && bind_modules(program, 0, error);
}

static ElfObject *open_executable(const char *name, const char *path, GError **error)
{
    g_autoptr(ElfObject) object = elf_object_open(path, error);
    if (object && !object->main_offset) {
        diag_fail(error,
                  object->is_wrapper_built ? "%s has no main()" : "%s was not built with epsim-cc",
                  name);
        return nullptr;
    }
    return g_steal_pointer(&object);
}

static char *find_program(const char *name, const char *directory, GError **error)
{
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(directory, name, nullptr);
    g_autofree char *search_result = strchr(name, '/') || g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                         ? nullptr
                                         : g_find_program_in_path(name);
    char *real_path = realpath(search_result ? search_result : path, nullptr);
    if (!real_path)
        diag_fail(error, "cannot run %s: %s", name, g_strerror(errno));
    else if (g_file_test(real_path, G_FILE_TEST_IS_REGULAR))
        return real_path;
    else
        diag_fail(error, "cannot run %s: it is not a regular file", name);
    free(real_path);
    return nullptr;
}

char *loader_find_program(const char *name, const char *directory, GError **error)
{
    g_autofree char *path = find_program(name, directory, error);
    g_autoptr(ElfObject) object = path ? open_executable(name, path, error) : nullptr;
    return object ? g_steal_pointer(&path) : nullptr;
}

Program *loader_open_program(const char *name, const char *directory, GError **error)
{
    static GHashTable *programs_by_path;
    if (!programs_by_path)
        programs_by_path = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *path = find_program(name, directory, error);
    if (!path)
        return nullptr;
    Program *loaded_program = g_hash_table_lookup(programs_by_path, path);
    if (loaded_program)
        return loaded_program;

    ElfObject *executable = open_executable(name, path, error);
    if (!executable)
        return nullptr;
    Program program = { .modules = g_new(Module, MAX_MODULES) };
    add_module(&program, executable);
    if (!link_program(&program, error)) {
        g_prefix_error(error, "cannot load %s: ", name);
        remove_modules(&program, 0);
        g_free(program.modules);
        return nullptr;
    }
    program.opened_names = g_hash_table_new(g_str_hash, g_str_equal);
    loaded_program = g_memdup2(&program, sizeof program);
    g_hash_table_insert(programs_by_path, g_steal_pointer(&path), loaded_program);
    return loaded_program;
}

static OpenResult open_library(Program *program, const char *name, int caller_index)
{
    const int first_index = program->module_count;
    const bool is_path = strchr(name, '/');
    LoadRequest request = { .program = program,
                            .search_root =
                                is_path ? name : program->modules[caller_index].object->path,
                            .extra_name = is_path ? nullptr : name };
    OpenResult result = {};
    if (!require_library(&request, name, nullptr, &result.index, &result.error) ||
        (result.index == first_index && !(collect_libraries(&request, first_index, &result.error) &&
                                          bind_modules(program, first_index, &result.error))))
        remove_modules(program, first_index);
    g_clear_pointer(&request.library_paths, g_hash_table_unref);
    return result;
}

bool loader_open_library(Program *program, const char *name, int caller_index, int *index,
                         GError **error)
{
    /* A search starts a subprocess, so its result is cached. A path is opened again, since it
     * depends on the working directory and the program may have just created the file. */
    g_autofree char *key = g_strdup_printf("%d %s", caller_index, name);
    const OpenResult *cached_result = g_hash_table_lookup(program->opened_names, key);
    const OpenResult result =
        cached_result ? *cached_result : open_library(program, name, caller_index);
    const bool is_cacheable = !strchr(name, '/');
    if (is_cacheable && !cached_result)
        g_hash_table_insert(program->opened_names, g_steal_pointer(&key),
                            g_memdup2(&result, sizeof result));
    *index = result.index;
    if (result.error)
        g_propagate_error(error, is_cacheable ? g_error_copy(result.error) : result.error);
    return !result.error;
}
