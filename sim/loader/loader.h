/* Prepares a program and its libraries to be copied for each process. No code of theirs runs here,
 * and ld.so does not load them: the loader computes the value of every relocated word in a copy. */
#pragma once

#include "sim/loader/elf_object.h"

static constexpr int NO_MODULE = -1;

/* In each image, the word at `offset` is set to `value` plus the base address of `target_module`,
 * or to `value` if `target_module` is NO_MODULE. */
typedef struct {
    size_t offset;
    uintptr_t value;
    int target_module;
} Fixup;

/* The executable, or a library above the C library. Each process has a private copy. */
typedef struct {
    ElfObject *object;
    GArray *dependencies;     /* module indices */
    GArray *fixups;           /* of Fixup */
    GArray *indirect_fixups;  /* of Fixup; each word is then replaced by the result of calling it */
    GArray *relocated_pages;  /* of IntRange: the page numbers that `fixups` write, in order */
    size_t tls_offset;        /* in a thread's TLS block; only for start-up modules */
    bool is_global;           /* modules that are opened later may bind to its symbols */
    bool needs_foreign_mpi;   /* it was linked to another MPI library, whose ABI differs */
    struct ImageArena *arena; /* for the copies of a module that dlopen() added */
} Module;

typedef struct {
    /* In symbol lookup order: the executable, its libraries, and then the modules that any process
     * has opened with dlopen(). The array never moves. */
    Module *modules;
    int module_count;
    int startup_module_count;
    int direct_module_count;  /* the modules that precede the system libraries in lookups */
    GHashTable *opened_names; /* the results of loader_open_library() */
    size_t global_bytes;      /* of the start-up modules, like the TLS sizes */
    size_t tls_bytes, tls_alignment;
    bool needs_executable_stack;
} Program;

/* Searches for `name` in `directory` and then on PATH, and loads the program unless it is already
 * loaded. Returns nullptr and sets `error` if the program cannot be simulated. */
Program *loader_open_program(const char *name, const char *directory, GError **error);

/* Returns the path that loader_open_program() would load, without running any of its code. Returns
 * nullptr and sets `error` unless a compiler wrapper built the file. The caller frees the path. */
char *loader_find_program(const char *name, const char *directory, GError **error);

/* Adds the library `name` and its dependencies to `program`, searching as dlopen() would when the
 * module `caller_index` calls it. Stores in `index` the library's module index, or NO_MODULE if
 * libepsim replaces the library. Returns false and sets `error` on failure. */
bool loader_open_library(Program *program, const char *name, int caller_index, int *index,
                         GError **error);

/* Returns a new array with `index` and the indices of its dependencies, breadth first. */
GArray *loader_list_dependencies(const Program *program, int index);
