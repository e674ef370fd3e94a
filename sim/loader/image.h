/* A process's private copy of its program: code, globals and libraries. */
#pragma once

#include "sim/loader/arena.h"

typedef struct Image {
    Program *program;
    int module_count; /* the length of `bases` */
    char **bases;    /* load addresses by module index; nullptr if this process has not opened it */
    int *init_order; /* indices of the modules whose constructors have started, in that order */
    int initialized_count;
    bool uses_template; /* the start-up modules are in an ARENA_TEMPLATE arena */
    bool is_debugged;   /* the modules are visible to debuggers */
} Image;

/* Creates a relocated copy of the start-up modules that `arena` holds. */
Image *image_create(ImageArena *arena, bool is_debugged);

/* Copies the module `index` and its dependencies into `image` unless they are present, and adds the
 * size of their globals to `global_bytes`. `copy_count` estimates how many processes will do the
 * same. */
bool image_add_module(Image *image, int index, int copy_count, size_t *global_bytes,
                      GError **error);

/* Returns the index of the module that contains `address`, or NO_MODULE. Async-signal-safe. */
int image_find_module(const Image *image, const void *address);

/* Returns the address of the definition of `name` in the module `index`, or nullptr. `version` may
 * be nullptr. Runs the resolver of an IFUNC symbol; ignores thread-local symbols. */
void *image_find_symbol(const Image *image, int index, const char *name, const char *version);

/* Runs the constructors of the module `index` and its dependencies, unless they have run. */
void image_run_constructors(Image *image, int index, int argc, char **argv);

/* Runs the constructors and then main(). Returns the result of main(). */
int image_run_main(Image *image, int argc, char **argv);

void image_run_destructors(Image *image);

/* Allocates and initializes one thread's thread-local storage, of the start-up modules or of the
 * module `index` that dlopen() added. The caller frees the block. */
void *image_create_tls_block(const Image *image);
void *image_create_opened_tls_block(const Image *image, int index);
