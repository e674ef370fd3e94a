/* The reduced problem sizes at which `epsim project` runs a program. */
#pragma once

#include "sim/config/options.h"

/* Each level has the NAME=VALUE of every --param that is a size. All sizes shrink together. */
typedef struct {
    GArray *scales;       /* of double: each level relative to the target, ascending to 1 */
    GPtrArray *levels;    /* of GStrv */
    GPtrArray *constants; /* the texts of the other --params; interned */
} SizeLevels;

/* A size is a --param whose values are all integers of at least 8. Its target is the largest. */
bool size_levels_init(SizeLevels *levels, const CommandLine *command_line, GError **error);
void size_levels_clear(SizeLevels *levels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SizeLevels, size_levels_clear)
