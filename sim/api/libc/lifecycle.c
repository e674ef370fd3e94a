/* Program start-up, exit and thread-local storage. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "sim/api/wrap.h"
#include "sim/base/diag.h"
#include "sim/loader/binding.h"
#include "sim/runtime/job.h"
#include "sim/runtime/libc/thread_storage.h"

/* Reached only when the program is executed directly. Re-executes the program under `epsim run`
 * with one process. */
WRAP(int, __libc_start_main, ([[maybe_unused]] void *main_function, int argc, char **argv))
{
    Dl_info library;
    dladdr(__wrap___libc_start_main, &library);
    char *command =
        g_build_filename(g_path_get_dirname(library.dli_fname), "../bin/epsim", nullptr);
    const char *program = (const char *)getauxval(AT_EXECFN);

    GStrvBuilder *arguments = g_strv_builder_new();
    g_strv_builder_add_many(arguments, command, "run", "--quiet", "-n", "1", "--", program,
                            nullptr);
    for (int i = 1; i < argc; i++)
        g_strv_builder_add(arguments, argv[i]);
    execv(command, g_strv_builder_end(arguments));
    diag_print("cannot run %s: %s", command, g_strerror(errno));
    _exit(EXIT_BAD_INPUT);
}

/* ld.so runs this before the constructors of the program's libraries, which may call OpenMP or
 * start threads, and so must not run outside a simulation. */
static void detect_direct_execution(int argc, char **argv)
{
    g_autoptr(ElfObject) executable = elf_object_open("/proc/self/exe", nullptr);
    if (executable && executable->is_wrapper_built)
        __wrap___libc_start_main(nullptr, argc, argv);
}

/* Not a gnu::constructor, since LTO merges those into one function that drops the arguments. */
[[gnu::used,
  gnu::section(".init_array")]] static void (*initializer)(int, char **) = detect_direct_execution;

/* `index` holds a module ID and an offset. The fast path is that of a start-up module. */
WRAP(void *, __tls_get_addr, (const size_t index[2]))
{
    Thread *thread = thread_current;
    if (G_LIKELY(thread->tls && !(index[0] & TLS_OPENED_MODULE_FLAG)))
        return (char *)thread->tls + index[0] + index[1];
    return thread_storage_get_address(thread, index[0]) + index[1];
}

WRAP(int, __cxa_thread_atexit_impl, (void (*destructor)(void *), void *object))
{
    thread_storage_add_destructor(thread_current, destructor, object);
    return 0;
}

/* The simulator has one host thread, so glibc's variable would let the C++ library skip locks that
 * simulated threads need. */
EXPORTED const char __wrap___libc_single_threaded = false;

/* pthread_atfork() calls this. A simulated process cannot fork, so the handlers never run. */
WRAP(int, __register_atfork, (void))
{
    return 0;
}
WRAP_ALIAS(pthread_atfork, __register_atfork);

WRAP(void, exit, (int status))
{
    process_exit(thread_current, status);
}

WRAP(void, _exit, (int status))
{
    process_exit_immediately(thread_current, status);
}
WRAP_ALIAS(_Exit, _exit);

WRAP(void, quick_exit, (int status))
{
    process_quick_exit(thread_current, status);
}

/* atexit() and at_quick_exit() are linked into the program, and call these. */
WRAP(int, __cxa_atexit, (void (*function)(void *), void *data))
{
    process_add_exit_handler(thread_current->process,
                             (ExitHandler){ .function = function, .data = data });
    return 0;
}

WRAP(int, __cxa_at_quick_exit, (void (*function)(void *)))
{
    process_add_exit_handler(thread_current->process,
                             (ExitHandler){ .function = function, .is_quick_exit = true });
    return 0;
}

WRAP(int, on_exit, (void (*function)(int, void *), void *data))
{
    process_add_exit_handler(thread_current->process,
                             (ExitHandler){ .status_function = function, .data = data });
    return 0;
}

/* A no-op: the exit handlers have already run when a destructor calls __cxa_finalize(). */
WRAP(void, __cxa_finalize, ([[maybe_unused]] void *dso_handle))
{
}
