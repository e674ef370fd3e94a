/* Address space for many copies of consecutive modules. Copies share their text, in ways that stay
 * within the 65,530 mappings that Linux allows. An arena is never unmapped. */
#pragma once

#include "sim/loader/loader.h"

typedef enum {
    ARENA_COPY_TEXT, /* small text is copied into anonymous memory */
    ARENA_MAP_TEXT,  /* each copy maps its text from the ELF file */
    ARENA_TEMPLATE,  /* the arena is a repeated copy-on-write mapping of unrelocated copies */
} ArenaMode;

typedef struct ImageArena {
    Program *program;
    int first_module, module_count;
    size_t span_bytes; /* of one copy */
    ArenaMode mode;
    char *next_base;
    int free_copy_count;
} ImageArena;

/* Reserves `copy_count` copies of `module_count` modules of `program`, from `first_module` on. */
bool arena_reserve(ImageArena *arena, Program *program, int first_module, int module_count,
                   int copy_count, GError **error);

/* Returns the host memory that one copy occupies once it is relocated, before any code runs. */
size_t arena_get_copy_bytes(const ImageArena *arena);

/* Fills the next copy with unrelocated segments, and stores the load address of each of its modules
 * in `bases`, which is indexed by module. */
void arena_create_copy(ImageArena *arena, char **bases);
