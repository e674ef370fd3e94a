/* The functions and source lines at one address, from symbol tables and DWARF. */
#pragma once

#include <elfutils/libdwfl.h>
#include <glib.h>

typedef struct {
    char *function;   /* demangled; nullptr if unknown */
    char *location;   /* such as "halo.c:42", or "halo+0x1234" without a line table */
    const char *path; /* of the source file; nullptr if unknown */
} SourceFrame;

/* Returns a new array with a SourceFrame for each function inlined at `address`, innermost first,
 * and then one for the containing function. `module` may be nullptr. */
GArray *source_frames_find(Dwfl_Module *module, Dwarf_Addr address);

/* Returns the source name of the function `symbol`: demangled, and without the suffix of a
 * compiler-generated clone such as ".constprop.0". The caller frees the name. */
char *source_frames_demangle(const char *symbol);
