/* The libraries that all processes share: libepsim, the parts of the C library, and the runtimes of
 * atomics and UBSan, which keep no state of the program. */
#pragma once

#include "sim/loader/elf_object.h"

/* Returns true if the DT_NEEDED or dlopen() name `name` is a system library. */
bool system_is_library(const char *name);

/* Loads the system library `name` with ld.so and adds it to system_find_symbol()'s search. Returns
 * ld.so's handle, or nullptr after setting `error`. */
void *system_open_library(const char *name, GError **error);

/* Returns true if the prebuilt `library` is an MPI library, an OpenMP runtime or a memory
 * allocator. Such a library is not loaded, since libepsim implements its interface. */
bool system_replaces_library(const ElfObject *library);

bool system_is_mpi_symbol(const char *name);
bool system_is_openmp_symbol(const char *name);

/* Returns libepsim's __wrap_LIBRARY_NAME, where the soname of `library` is LIBRARY.so, or nullptr.
 * That wrapper replaces the library's import, or its weak definition, of `name`. */
void *system_find_library_wrapper(const ElfObject *library, const char *name);

/* Returns libepsim's __wrap_NAME, or else its `name`, or nullptr. */
void *system_find_simulator_symbol(const char *name);

/* Returns the address to which an import of `name` by `importer` is bound, or nullptr. In order of
 * precedence that is a wrapper for `importer` alone, __wrap_NAME, and a system
 * library's definition. `importer` and `version` may be nullptr. */
void *system_find_symbol(const ElfObject *importer, const char *name, const char *version);

/* If set, returns the address that replaces libepsim's `address` in system_find_symbol(). */
extern void *(*system_interpose_symbol)(const char *name, void *address);
