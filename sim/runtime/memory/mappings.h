/* Tracks the programs' memory mappings as application memory. */
#pragma once

#include <stddef.h>

typedef enum {
    MAPPING_UNCOUNTED, /* unmapped, or backed by a file that the kernel can reread */
    MAPPING_RESERVED,  /* address space only, until made accessible */
    MAPPING_COUNTED,
    /* Other processes may map these pages at other addresses. Only the first mapping is counted. */
    MAPPING_SHARED,
    MAPPING_SHARED_FIRST,
} MappingKind;

MappingKind mappings_get_kind(const void *address);

static inline bool mappings_is_shared_kind(MappingKind kind)
{
    return kind == MAPPING_SHARED || kind == MAPPING_SHARED_FIRST;
}

/* Returns the distance from `address` to the end of its mapping; 0 for MAPPING_UNCOUNTED. */
size_t mappings_get_remaining_bytes(const void *address);

/* Sets the kind of the pages in [`start`, `start` + `bytes`), replacing their previous kinds. */
void mappings_set_range(const void *start, size_t bytes, MappingKind kind);

/* Changes the MAPPING_RESERVED pages in [`start`, `start` + `bytes`) to MAPPING_COUNTED. */
void mappings_commit_range(const void *start, size_t bytes);
