/* The per-process C library globals and kernel settings. They are installed whenever the process's
 * code runs, so that the C library's own functions also use them. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

/* Settings that need a function call to change, and are usually equal in all processes. */
typedef struct {
    const char *directory, *locale, *time_zone, *program; /* interned; time_zone may be nullptr */
    mode_t umask;
} ProcessSettings;

typedef struct {
    char **environment;
    FILE *in, *out, *err;
    char *optarg;
    int optind, optopt, opterr;
    const ProcessSettings *settings;
} LibcContext;

extern LibcContext *libc_context_current;

void libc_context_replace(LibcContext *next);

/* Saves the current context and installs `next`, unless `next` is already current. */
static inline void libc_context_switch(LibcContext *next)
{
    if (next != libc_context_current)
        libc_context_replace(next);
}

/* Returns the simulator's context. The first call must precede any libc_context_switch(). */
LibcContext *libc_context_get_host(void);

/* Returns the environment of `context`, whether or not `context` is current. */
char **libc_context_get_environment(const LibcContext *context);

/* Returns the canonical copy of `settings`, which is never freed. Equal settings have the same
 * address. */
const ProcessSettings *process_settings_intern(ProcessSettings settings);
