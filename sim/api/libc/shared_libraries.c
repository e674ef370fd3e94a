/* The dynamic linker's interface, over the private modules of the calling process. Other handles
 * and addresses belong to the system libraries. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>

#include "sim/api/libc/state.h"
#include "sim/api/wrap.h"
#include "sim/base/diag.h"
#include "sim/loader/image.h"
#include "sim/loader/system_symbols.h"
#include "sim/runtime/failure/crash.h"
#include "sim/runtime/libc/input_files.h"
#include "sim/runtime/memory/memory_tracker.h"

/* The message for dlerror(), which stays allocated until the thread's next error. */
typedef struct {
    GError *error;
    bool was_reported;
} LastError;

static LastError *get_last_error(void)
{
    static GHashTable *errors_by_thread;
    return libc_find_or_insert_zeroed(&errors_by_thread, thread_current, sizeof(LastError));
}

/* Takes ownership of `error`. Returns nullptr, the failure result of dlopen() and dlsym(). */
static void *set_last_error(GError *error)
{
    g_clear_error(&get_last_error()->error);
    *get_last_error() = (LastError){ .error = error };
    return nullptr;
}

WRAP(char *, dlerror, (void))
{
    LastError *last = get_last_error();
    char *message = last->error && !last->was_reported ? last->error->message : nullptr;
    last->was_reported = true;
    return message;
}

static Image *get_image(void)
{
    return thread_current->process->image;
}

/* The handle of a private module is the address of its Module. */
static int get_handle_index(const void *handle)
{
    const Program *program = get_image()->program;
    const size_t index = ((uintptr_t)handle - (uintptr_t)program->modules) / sizeof(Module);
    return index < (size_t)program->module_count ? (int)index : NO_MODULE;
}

static bool load_module(Thread *thread, int index, int flags, GError **error)
{
    Process *process = thread->process;
    Image *image = process->image;
    size_t global_bytes = 0;
    if (!image_add_module(image, index, process->job->size, &global_bytes, error))
        return false;
    memory_tracker_record_heap_change(thread, (int64_t)global_bytes);
    g_autoptr(GArray) indices = loader_list_dependencies(image->program, index);
    for (guint i = 0; flags & RTLD_GLOBAL && i < indices->len; i++)
        image->program->modules[g_array_index(indices, int, i)].is_global = true;
    return true;
}

/* Returns the index of the opened module, or NO_MODULE on failure. */
static int open_module(Thread *thread, const char *name, int flags, const void *caller,
                       GError **error)
{
    Image *image = thread->process->image;
    int index;
    if (!loader_open_library(image->program, name, MAX(image_find_module(image, caller), 0), &index,
                             error))
        return NO_MODULE;
    if (index == NO_MODULE)
        return 0; /* libepsim replaces the library, and is in the executable's scope */
    if (flags & RTLD_NOLOAD && (index >= image->module_count || !image->bases[index]))
        return NO_MODULE;
    return load_module(thread, index, flags, error) ? index : NO_MODULE;
}

WRAP(void *, dlopen, (const char *name, int flags))
{
    Image *image = get_image();
    GError *error = nullptr;
    if (!name || !name[0])
        return &image->program->modules[0];
    if (system_is_library(name)) {
        void *handle = system_open_library(name, &error);
        return handle ? handle : set_last_error(error);
    }
    Thread *thread = THREAD_ENTER("dlopen");
    process_restore_libc_context(thread->process); /* for the working directory and search path */
    const int index = open_module(thread, name, flags, CALLER, &error);
    thread_leave(thread);
    if (index == NO_MODULE)
        return set_last_error(error);
    const ElfObject *object = image->program->modules[index].object;
    input_files_record(object->fd, AT_FDCWD, object->path);
    char **argv = thread->process->argv;
    image_run_constructors(image, index, (int)g_strv_length(thread->process->app->argv), argv);
    return &image->program->modules[index];
}

/* POSIX allows a library to stay loaded. Its destructors run when the process exits. */
WRAP(int, dlclose, ([[maybe_unused]] void *handle))
{
    return 0;
}

static void *search_global_scope(int first_index, const char *name, const char *version)
{
    const Image *image = get_image();
    void *symbol = nullptr;
    for (int i = first_index; !symbol && i < image->module_count; i++)
        if (image->program->modules[i].is_global)
            symbol = image_find_symbol(image, i, name, version);
    return symbol;
}

static void *search_dependencies(int index, guint first_position, const char *name,
                                 const char *version)
{
    g_autoptr(GArray) indices = loader_list_dependencies(get_image()->program, index);
    void *symbol = nullptr;
    for (guint i = first_position; !symbol && i < indices->len; i++)
        symbol = image_find_symbol(get_image(), g_array_index(indices, int, i), name, version);
    return symbol;
}

static void *find_symbol(void *handle, const char *name, const char *version, const void *caller)
{
    const bool is_special = handle == RTLD_DEFAULT || handle == RTLD_NEXT;
    const int index =
        is_special ? MAX(image_find_module(get_image(), caller), 0) : get_handle_index(handle);
    void *symbol = nullptr;
    if (is_special || index == 0)
        symbol = search_global_scope(handle == RTLD_NEXT ? index + 1 : 0, name, version);
    if (!symbol && index > 0)
        symbol = search_dependencies(index, handle == RTLD_NEXT, name, version);
    if (!symbol)
        symbol = system_find_symbol(nullptr, name, version);
    if (symbol)
        return symbol;
    GError *error = nullptr;
    diag_fail(&error, "undefined symbol: %s", name);
    return set_last_error(error);
}

WRAP(void *, dlsym, (void *handle, const char *name))
{
    return find_symbol(handle, name, nullptr, CALLER);
}

WRAP(void *, dlvsym, (void *handle, const char *name, const char *version))
{
    return find_symbol(handle, name, version, CALLER);
}

WRAP(int, dladdr, (const void *address, Dl_info *info))
{
    const Image *image = get_image();
    const int index = image_find_module(image, address);
    if (index == NO_MODULE)
        return dladdr(address, info);
    const ElfObject *object = image->program->modules[index].object;
    char *base = image->bases[index];
    *info = (Dl_info){ .dli_fname = object->path, .dli_fbase = base };
    for (size_t i = 0; i < object->symbol_count; i++) {
        const Elf64_Sym *symbol = &object->symbols[i];
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_TLS &&
            (size_t)((char *)address - base) - symbol->st_value < symbol->st_size) {
            info->dli_sname = elf_object_get_symbol_name(object, symbol);
            info->dli_saddr = base + symbol->st_value;
        }
    }
    return 1;
}

typedef int ObjectCallback(struct dl_phdr_info *info, size_t info_bytes, void *data);

typedef struct {
    ObjectCallback *callback;
    void *data;
    unsigned long long load_count; /* an unwinder discards its cache when this changes */
} ObjectIteration;

static int visit_object(struct dl_phdr_info *info, size_t info_bytes, void *data)
{
    const ObjectIteration *iteration = data;
    struct dl_phdr_info copy = *info;
    copy.dlpi_adds = iteration->load_count;
    copy.dlpi_subs = 0;
    return iteration->callback(&copy, MIN(info_bytes, sizeof copy), iteration->data);
}

/* Unwinders find the .eh_frame of each private copy through this function or the next. */
WRAP(int, dl_iterate_phdr, (ObjectCallback * callback, void *data))
{
    const Image *image = get_image();
    ObjectIteration iteration = { callback, data, image->initialized_count };
    int result = 0;
    for (int i = 0; result == 0 && i < image->module_count; i++) {
        const ElfObject *object = image->program->modules[i].object;
        struct dl_phdr_info info = { .dlpi_addr = (uintptr_t)image->bases[i],
                                     .dlpi_name = i == 0 ? "" : object->path,
                                     .dlpi_phdr = object->segments,
                                     .dlpi_phnum = object->segment_count };
        if (image->bases[i])
            result = visit_object(&info, sizeof info, &iteration);
    }
    return result ? result : dl_iterate_phdr(visit_object, &iteration);
}

WRAP(int, _dl_find_object, (void *address, struct dl_find_object *result))
{
    const Image *image = get_image();
    const int index = image_find_module(image, address);
    if (index == NO_MODULE)
        return _dl_find_object(address, result);
    const ElfObject *object = image->program->modules[index].object;
    char *base = image->bases[index];
    *result = (struct dl_find_object){
        .dlfo_map_start = base,
        .dlfo_map_end = base + object->span_bytes,
        .dlfo_eh_frame = object->unwind_table ? base + object->unwind_table->p_vaddr : nullptr,
    };
    return 0;
}

static const char link_map_reason[] = "ld.so has no link map for a process's private libraries";

WRAP(void, dlinfo, (void))
{
    crash_reject_call("dlinfo", CALLER, link_map_reason);
}

WRAP(void, dladdr1, (void))
{
    crash_reject_call("dladdr1", CALLER, link_map_reason);
}

WRAP(void, dlmopen, (void))
{
    crash_reject_call("dlmopen", CALLER, link_map_reason);
}
