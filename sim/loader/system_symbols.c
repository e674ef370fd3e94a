#include "sim/loader/system_symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <string.h>

#include "sim/base/diag.h"

static const char *const system_library_names[] = {
    "libepsim.so", LD_SO,     LIBC_SO,          LIBM_SO,         "libmvec.so.1",
    LIBPTHREAD_SO, LIBDL_SO,  LIBRESOLV_SO,     LIBRT_SO,        LIBANL_SO,
    LIBUTIL_SO,    LIBNSL_SO, "libatomic.so.1", "libubsan.so.1", nullptr,
};

/* ld.so's handles of the system libraries other than libepsim. */
static GPtrArray *library_handles;

void *(*system_interpose_symbol)(const char *name, void *address);

bool system_is_library(const char *name)
{
    return g_strv_contains(system_library_names, basename(name));
}

void *system_open_library(const char *name, GError **error)
{
    /* libepsim's handle would also search the simulator's own libraries, such as GLib. */
    void *handle = dlopen(g_str_equal(basename(name), "libepsim.so") ? LIBC_SO : name, RTLD_NOW);
    if (!library_handles)
        library_handles = g_ptr_array_new();
    if (!handle)
        diag_fail(error, "%s", dlerror());
    else if (!g_ptr_array_find(library_handles, handle, nullptr))
        g_ptr_array_add(library_handles, handle);
    return handle;
}

bool system_replaces_library(const ElfObject *library)
{
    static const char *const symbols[] = { "PMPI_Init", "GOMP_parallel", "__kmpc_fork_call",
                                           "malloc" };
    for (size_t i = 0; !library->is_wrapper_built && i < G_N_ELEMENTS(symbols); i++)
        if (elf_object_find_export(library, symbols[i], nullptr))
            return true;
    return false;
}

bool system_is_openmp_symbol(const char *name)
{
    return g_str_has_prefix(name, "GOMP_") || g_str_has_prefix(name, "omp_") ||
           g_str_has_prefix(name, "GOACC_") || g_str_has_prefix(name, "__kmpc_");
}

bool system_is_mpi_symbol(const char *name)
{
    return g_str_has_prefix(name, "MPI_") || g_str_has_prefix(name, "PMPI_") ||
           g_str_has_prefix(name, "MPIX_");
}

static void *find_simulator_symbol(const char *name)
{
    static Dl_info simulator;
    static void *handle;
    if (!handle && dladdr(&simulator, &simulator))
        handle = dlopen(simulator.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    void *symbol = dlsym(handle, name);
    struct dl_find_object owner;
    return symbol && _dl_find_object(symbol, &owner) == 0 &&
                   owner.dlfo_map_start == simulator.dli_fbase
               ? symbol
               : nullptr;
}

void *system_find_library_wrapper(const ElfObject *library, const char *name)
{
    if (!library || !library->soname)
        return nullptr;
    g_autofree char *wrapper_name = g_strdup_printf(
        "__wrap_%.*s_%s", (int)strcspn(library->soname, ".-"), library->soname, name);
    return find_simulator_symbol(wrapper_name);
}

void *system_find_simulator_symbol(const char *name)
{
    g_autofree char *wrapper_name = g_strconcat("__wrap_", name, nullptr);
    return find_simulator_symbol(wrapper_name) ?: find_simulator_symbol(name);
}

void *system_find_symbol(const ElfObject *importer, const char *name, const char *version)
{
    const int saved_errno = errno;
    void *symbol =
        system_find_library_wrapper(importer, name) ?: system_find_simulator_symbol(name);
    if (symbol && system_interpose_symbol)
        symbol = system_interpose_symbol(name, symbol);
    for (guint i = 0; !symbol && i < library_handles->len; i++)
        symbol = version ? dlvsym(library_handles->pdata[i], name, version)
                         : dlsym(library_handles->pdata[i], name);
    errno = saved_errno;
    return symbol;
}
