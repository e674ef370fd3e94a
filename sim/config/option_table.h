/* The table of all options, which drives parsing, help, sweep axes, JSON, manual pages and shell
 * completion. */
#pragma once

#include "sim/config/config.h"

typedef enum {
    COMMAND_RUN = 1,
    COMMAND_SWEEP = 2,
    COMMAND_MEMORY = 4,
    COMMAND_MERGE = 8,
    COMMAND_PROJECT = 16,
} CommandId;

/* Each kind determines the C type of the option's field. */
typedef enum {
    OPTION_FLAG,    /* bool */
    OPTION_COUNT,   /* int */
    OPTION_CHOICE,  /* an enum */
    OPTION_NUMBER,  /* double */
    OPTION_SECONDS, /* double */
    OPTION_TIME,    /* Picoseconds */
    OPTION_BYTES,   /* size_t */
    OPTION_TEXT,    /* char * */
    OPTION_INPUT,   /* char *: a file to read */
    OPTION_OUTPUT,  /* char *: a file to write */
    OPTION_PAIRS,   /* char **: one NAME=VALUE per occurrence */
    OPTION_LIST,    /* char **: the comma-separated items of all occurrences */
} OptionKind;

typedef enum {
    ROLE_SETTING = 1, /* describes the run; constant across the points of a sweep */
    ROLE_AXIS = 2,    /* describes the run; a list of values defines a sweep axis */
    ROLE_PLAN = 4,    /* selects the points of a sweep, or their ranking criterion */
    ROLE_TRACE = 8,   /* enables or filters a trace */
    ROLE_HOST = 16,   /* does not affect results: outputs and host execution */
} OptionRole;

typedef struct {
    const char *name;
    int short_name;
    OptionKind kind;
    const char *placeholder; /* nullptr for flags and choices */
    const char *help;
    size_t offset;         /* of the option's field in Config */
    unsigned command_mask; /* bitwise OR of CommandIds */
    OptionRole role;
    const char *json_key;       /* in the "config" object of results; nullptr to omit */
    double min, max;            /* range of a numeric value */
    const char *const *choices; /* by enum value, null-terminated; "" is not selectable */
} Option;

/* Terminated by a row whose name is nullptr. */
extern const Option option_table[];

/* Returns the option with the long name `name`, or nullptr. */
const Option *option_find(const char *name);

/* Returns the placeholder for the value of `option` in help text, such as "FILE" or "link|flow".
 * The caller frees the string. */
char *option_format_placeholder(const Option *option);
