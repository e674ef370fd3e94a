/* Resolves symbols as ld.so would, with libepsim's wrappers in place of the C library's functions.
 */
#pragma once

#include "sim/loader/loader.h"

/* Marks a thread-local module ID as a module index. Other IDs are offsets in the TLS block. */
static constexpr size_t TLS_OPENED_MODULE_FLAG = (size_t)1 << 63;

/* Computes the fixups of the module `index` of `program`. `scope` has the indices of the modules to
 * search after the global ones. Returns false and sets `error` if a symbol is undefined. */
bool binding_resolve_module(Program *program, int index, const GArray *scope, GError **error);
