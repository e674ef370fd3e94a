/* getopt() has no reentrant variant, and keeps more state than optind between calls. If another
 * process has called it in between, the state is rebuilt by replaying the current process's calls
 * with opterr set to 0. */
#include <getopt.h>
#include <string.h>

#include "sim/api/libc/state.h"
#include "sim/api/wrap.h"

typedef int GetoptFunction(int argc, char *const *argv, const char *short_options,
                           const struct option *long_options, int *long_index);

typedef struct GetoptScan {
    char *const *argv;
    char **original_argv; /* a copy of argv before the scan permuted it */
    int argc;
    GArray *optind_history; /* optind before each call; empty after the scan ends */
} GetoptScan;

/* The variant of getopt() that <unistd.h> selects under strict POSIX. */
int __posix_getopt(int argc, char *const *argv, const char *short_options);

static const GetoptScan *last_scan;

static struct option *copy_options_without_flags(const struct option *long_options)
{
    size_t option_count = 0;
    while (long_options && long_options[option_count].name)
        option_count++;
    struct option *copy = g_memdup2(long_options, (option_count + 1) * sizeof *long_options);
    for (size_t i = 0; i < option_count; i++)
        copy[i].flag = nullptr;
    return copy;
}

static void replay_scan(const GetoptScan *scan, GetoptFunction *parse, const char *short_options,
                        const struct option *long_options)
{
    g_autofree char **argv = g_memdup2(scan->original_argv, scan->argc * sizeof *argv);
    g_autofree struct option *flagless_options = copy_options_without_flags(long_options);
    const int saved_optind = optind, saved_opterr = opterr;
    opterr = optind = 0;
    parse(1, argv, short_options, flagless_options, nullptr);
    for (guint i = 0; i < scan->optind_history->len; i++) {
        optind = g_array_index(scan->optind_history, int, i);
        parse(scan->argc, argv, short_options, flagless_options, nullptr);
    }
    optind = saved_optind;
    opterr = saved_opterr;
}

static GetoptScan *get_process_scan(void)
{
    ProcessLibc *libc = libc_get_process_state();
    if (!libc->option_scan) {
        libc->option_scan = g_new0(GetoptScan, 1);
        libc->option_scan->optind_history = g_array_new(false, false, sizeof(int));
    }
    return libc->option_scan;
}

static int parse_next_option(GetoptFunction *parse, int argc, char *const *argv,
                             const char *short_options, const struct option *long_options,
                             int *long_index)
{
    if (argc < 1 || !argv)
        return -1;
    GetoptScan *scan = get_process_scan();
    if (scan->optind_history->len == 0 || optind == 0 || argv != scan->argv || argc != scan->argc) {
        char **original_argv = g_renew(char *, scan->original_argv, argc);
        *scan = (GetoptScan){ argv, memcpy(original_argv, argv, argc * sizeof *argv), argc,
                              g_array_set_size(scan->optind_history, 0) };
    }
    if (scan != last_scan)
        replay_scan(scan, parse, short_options, long_options);
    last_scan = scan;

    g_array_append_val(scan->optind_history, optind);
    const int option = parse(argc, argv, short_options, long_options, long_index);
    if (option == -1)
        g_array_set_size(scan->optind_history, 0);
    return option;
}

static int call_getopt(int argc, char *const *argv, const char *short_options,
                       [[maybe_unused]] const struct option *long_options,
                       [[maybe_unused]] int *long_index)
{
    return getopt(argc, argv, short_options);
}

static int call_posix_getopt(int argc, char *const *argv, const char *short_options,
                             [[maybe_unused]] const struct option *long_options,
                             [[maybe_unused]] int *long_index)
{
    return __posix_getopt(argc, argv, short_options);
}

WRAP(int, getopt, (int argc, char *const *argv, const char *short_options))
{
    return parse_next_option(call_getopt, argc, argv, short_options, nullptr, nullptr);
}

WRAP(int, __posix_getopt, (int argc, char *const *argv, const char *short_options))
{
    return parse_next_option(call_posix_getopt, argc, argv, short_options, nullptr, nullptr);
}

WRAP(int, getopt_long,
     (int argc, char *const *argv, const char *short_options, const struct option *long_options,
      int *long_index))
{
    return parse_next_option(getopt_long, argc, argv, short_options, long_options, long_index);
}

WRAP(int, getopt_long_only,
     (int argc, char *const *argv, const char *short_options, const struct option *long_options,
      int *long_index))
{
    return parse_next_option(getopt_long_only, argc, argv, short_options, long_options, long_index);
}
