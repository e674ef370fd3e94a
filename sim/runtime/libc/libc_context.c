#include "sim/runtime/libc/libc_context.h"

#include <errno.h>
#include <glib.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "sim/base/diag.h"

static LibcContext host_context;
LibcContext *libc_context_current = &host_context;

static void apply_settings(const ProcessSettings *from, const ProcessSettings *to)
{
    const int saved_errno = errno;
    if (to->directory != from->directory && chdir(to->directory) != 0)
        diag_warn_once("cannot restore the working directory %s: %s", to->directory,
                       g_strerror(errno));
    if (to->locale != from->locale)
        setlocale(LC_ALL, to->locale);
    if (to->time_zone != from->time_zone)
        tzset();
    if (to->umask != from->umask)
        umask(to->umask);
    program_invocation_name = (char *)to->program;
    program_invocation_short_name = basename(to->program);
    errno = saved_errno;
}

static void save_context(LibcContext *context)
{
    *context = (LibcContext){ environ, stdin,  stdout, stderr,           optarg,
                              optind,  optopt, opterr, context->settings };
}

void libc_context_replace(LibcContext *next)
{
    LibcContext *previous = libc_context_current;
    save_context(previous);
    libc_context_current = next;
    environ = next->environment;
    stdin = next->in;
    stdout = next->out;
    stderr = next->err;
    optarg = next->optarg;
    optind = next->optind;
    optopt = next->optopt;
    opterr = next->opterr;
    if (next->settings != previous->settings)
        apply_settings(previous->settings, next->settings);
}

LibcContext *libc_context_get_host(void)
{
    if (!host_context.settings) {
        g_autofree char *directory = g_get_current_dir();
        const mode_t mask = umask(0);
        umask(mask);
        host_context.settings = process_settings_intern((ProcessSettings){
            directory, setlocale(LC_ALL, nullptr), g_getenv("TZ"), program_invocation_name, mask });
        /* A program's setenv() would free an array allocated by the simulator's setenv(). */
        environ = g_get_environ();
        save_context(&host_context);
    }
    return &host_context;
}

char **libc_context_get_environment(const LibcContext *context)
{
    return context == libc_context_current ? environ : context->environment;
}

const ProcessSettings *process_settings_intern(ProcessSettings settings)
{
    static GHashTable *interned_settings;
    if (!interned_settings)
        interned_settings = g_hash_table_new(g_str_hash, g_str_equal);

    const ProcessSettings normalized = { g_intern_string(settings.directory),
                                         g_intern_string(settings.locale),
                                         g_intern_string(settings.time_zone),
                                         g_intern_string(settings.program), settings.umask };
    g_autofree char *key =
        g_strdup_printf("%p %p %p %p %o", normalized.directory, normalized.locale,
                        normalized.time_zone, normalized.program, normalized.umask);
    ProcessSettings *interned = g_hash_table_lookup(interned_settings, key);
    if (!interned) {
        interned = g_memdup2(&normalized, sizeof normalized);
        g_hash_table_insert(interned_settings, g_steal_pointer(&key), interned);
    }
    return interned;
}
