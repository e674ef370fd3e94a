/* The environment, working directory, locale and file mode mask. Each wrapper calls the C library
 * and then records the change in the process's context. */
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/api/libc/paths/host_path.h"
#include "sim/api/libc/state.h"
#include "sim/api/wrap.h"
#include "sim/runtime/libc/environment.h"

static ProcessSettings get_current_settings(void)
{
    return *libc_context_current->settings;
}

static void store_settings(ProcessSettings settings)
{
    libc_context_current->settings = process_settings_intern(settings);
}

/* Copies a shared entry first, since programs modify the result, for example with strtok(). */
WRAP(char *, getenv, (const char *name))
{
    char **entry = environment_find_entry(environ, name);
    if (!entry)
        return nullptr;
    if (environment_is_shared_entry(*entry))
        *entry = g_strdup(*entry);
    return *entry + strlen(name) + 1;
}
WRAP_ALIAS(secure_getenv, getenv);

/* Copies a reallocated `environ`, which the C library would reuse for the next process's variables.
 * Returns `result`. */
static int record_environment_change(char **old_environment, int result)
{
    ProcessLibc *libc = libc_get_process_state();
    if (environ && environ != old_environment) {
        if (old_environment == libc->allocated_environment)
            g_free(old_environment);
        environ = libc->allocated_environment =
            g_memdup2(environ, (g_strv_length(environ) + 1) * sizeof *environ);
    }
    ProcessSettings settings = get_current_settings();
    if (g_strcmp0(settings.time_zone, getenv("TZ")) != 0) {
        settings.time_zone = getenv("TZ");
        store_settings(settings);
    }
    return result;
}

WRAP(int, setenv, (const char *name, const char *value, int overwrite))
{
    char **old_environment = environ;
    return record_environment_change(old_environment, setenv(name, value, overwrite));
}

WRAP(int, putenv, (char *entry))
{
    char **old_environment = environ;
    return record_environment_change(old_environment, putenv(entry));
}

WRAP(int, unsetenv, (const char *name))
{
    return record_environment_change(environ, unsetenv(name));
}

/* The C library's clearenv() would free an array that another process may be using. */
WRAP(int, clearenv, (void))
{
    environ = nullptr;
    return record_environment_change(nullptr, 0);
}

static int record_directory_change(int result)
{
    if (result != 0)
        return result;
    g_autofree char *directory = g_get_current_dir();
    ProcessSettings settings = get_current_settings();
    settings.directory = directory;
    store_settings(settings);
    return 0;
}

WRAP(int, chdir, (const char *path))
{
    return record_directory_change(chdir(host_path_resolve(path, PATH_LOOKUP)));
}

WRAP(int, fchdir, (int fd))
{
    return record_directory_change(fchdir(fd));
}

WRAP(mode_t, umask, (mode_t mask))
{
    ProcessSettings settings = get_current_settings();
    settings.umask = mask;
    store_settings(settings);
    return umask(mask);
}

WRAP(char *, setlocale, (int category, const char *name))
{
    const char *result = g_intern_string(setlocale(category, name));
    ProcessSettings settings = get_current_settings();
    settings.locale = setlocale(LC_ALL, nullptr);
    store_settings(settings);
    return (char *)result;
}
