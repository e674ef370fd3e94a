/* Command-line parsing, driven by the option table. */
#pragma once

#include <glib.h>

#include "sim/config/option_table.h"

typedef struct {
    const char *name;
    CommandId id;         /* 0 for a command that parses its own options */
    const char *operands; /* the text after the options in the usage line */
    const char *summary;  /* one line */
    const char *details;  /* a paragraph */
    const char *example;
} CommandUsage;

/* One occurrence of an option on the command line. `text` is interned, and nullptr for a flag. */
typedef struct {
    const Option *option;
    const char *text;
} OptionOccurrence;

typedef struct {
    const CommandUsage *usage;
    Config config;       /* excludes the axes, for commands that accept value lists */
    GArray *occurrences; /* of OptionOccurrence, in command-line order */
    GStrv operands;      /* the arguments after the options */
} CommandLine;

/* Returns a parser with the help text of `usage` and no options. */
GOptionContext *options_create_context(const CommandUsage *usage);

/* Parses `argv`, the arguments after the command name, into `line`. On --help, prints the help and
 * exits. */
bool options_parse(const CommandUsage *usage, char *const *argv, CommandLine *line, GError **error);
void options_clear(CommandLine *line);

/* Returns true if the option with the long name `name` occurs in `line`. */
bool options_is_given(const CommandLine *line, const char *name);

/* Appends to `builder` the arguments that reproduce the `occurrences` whose role is in `role_mask`.
 */
void options_append_arguments(const GArray *occurrences, unsigned role_mask, GStrvBuilder *builder);
void options_append_operands(const CommandLine *line, GStrvBuilder *builder);

/* Ends `builder` and joins its arguments with shell quoting. The caller frees the string. */
char *options_join_quoted(GStrvBuilder *builder);

/* Returns the command line with only the options that affect results. The caller frees the string.
 */
char *options_format_command(const CommandLine *line);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommandLine, options_clear)
