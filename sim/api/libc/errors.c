/* Functions that print a message and then call exit() from inside the C library. */
#include <argp.h>
#include <err.h>
#include <error.h>
#include <stdarg.h>
#include <stdlib.h>

#include "sim/api/wrap.h"
#include "sim/runtime/job.h"

WRAP(void, verr, (int status, const char *format, va_list arguments))
{
    vwarn(format, arguments);
    process_exit(thread_current, status);
}

WRAP(void, verrx, (int status, const char *format, va_list arguments))
{
    vwarnx(format, arguments);
    process_exit(thread_current, status);
}

#define WRAP_VARIADIC(name)                                 \
    WRAP(void, name, (int status, const char *format, ...)) \
    {                                                       \
        va_list arguments;                                  \
        va_start(arguments, format);                        \
        __wrap_v##name(status, format, arguments);          \
        va_end(arguments);                                  \
    }

WRAP_VARIADIC(err)
WRAP_VARIADIC(errx)

#define WRAP_ERROR(name, leading_arguments, ...)                         \
    WRAP(void, name, (int status, __VA_ARGS__, const char *format, ...)) \
    {                                                                    \
        va_list arguments;                                               \
        va_start(arguments, format);                                     \
        g_autofree char *message = g_strdup_vprintf(format, arguments);  \
        va_end(arguments);                                               \
        name(0, leading_arguments, "%s", message);                       \
        if (status)                                                      \
            process_exit(thread_current, status);                        \
    }

#define ERROR_AT_LINE_ARGUMENTS error_number, file, line

WRAP_ERROR(error, error_number, int error_number)
WRAP_ERROR(error_at_line, ERROR_AT_LINE_ARGUMENTS, int error_number, const char *file,
           unsigned line)

static void handle_argp_exit(int status, [[maybe_unused]] void *data)
{
    if (libc_context_current != libc_context_get_host())
        process_exit(thread_current, status);
}

/* Intercepts an exit() inside argp_parse() with an on_exit() handler, which runs first because it
 * is registered last. */
WRAP(error_t, argp_parse,
     (const struct argp *parser, int argc, char **argv, unsigned flags, int *index, void *input))
{
    on_exit(handle_argp_exit, nullptr);
    return argp_parse(parser, argc, argv, flags, index, input);
}
