/* Locations in the program's source code. All processes of a program share one record for each. */
#pragma once

#include "sim/loader/symbolize.h"
#include "sim/runtime/process.h"

typedef struct SourceLocation {
    const ElfObject *object; /* nullptr for an address outside the program */
    size_t offset;
    SourceNames names;    /* private: use source_location_get_names() */
    FrameRule frame_rule; /* private to allocation_stack.c, like `has_frame_rule` */
    bool has_frame_rule;
} SourceLocation;

/* Returns the location of the call in `process` that returns to `return_address`, which may be
 * nullptr. The result is never freed. */
SourceLocation *source_location_get(const Process *process, const void *return_address);

/* Returns the names of the call that returns to `return_address` in `process`. */
const SourceNames *source_location_name_call(const Process *process, const void *return_address);

/* Symbolizes `location` on first use. The strings are interned, and valid UTF-8. */
const SourceNames *source_location_get_names(SourceLocation *location);
