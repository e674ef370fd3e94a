/* Copies of modules that a debugger can see. Debuggers read ld.so's list of loaded files. */
#pragma once

#include "sim/loader/elf_object.h"

/* Has ld.so map `object` without its dependencies, relocations and constructors. Returns the load
 * address of the unrelocated, writable copy, or nullptr if ld.so refused it. */
char *debugger_map_object(const ElfObject *object);
