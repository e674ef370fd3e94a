/* Helpers for emitting GIMPLE that refers to the runtime. */
#pragma once

#include "sim/cc/plugin/gcc_headers.h"

/* Keeps the declarations below alive across GCC's garbage collections. */
void register_runtime_declarations(const char *plugin_name);

/* Returns the declaration of the runtime's function `name`, which does not throw. */
tree declare_runtime_function(const char *name, tree function_type);

/* Returns a reference to the 64-bit field at `offset_bytes` in the runtime's variable `name`. */
tree build_runtime_field(const char *name, size_t offset_bytes);

/* Returns true if `value` was loaded from a field of the runtime's variable `name`. */
bool is_runtime_field_load(tree value, const char *name);

/* Returns the address of a read-only copy of `bytes`, aligned to 8. */
tree build_constant_bytes(const std::string &bytes);

/* Splits `block` after `statement`, or after its labels if `statement` is null, and adds a rarely
 * executed block that runs between the two parts if `left comparison right`. Returns the new block;
 * its single successor is the second part. */
basic_block insert_cold_block(basic_block block, gimple *statement, tree_code comparison, tree left,
                              tree right);

/* Appends `statement` to `block`, which must not end with a control statement. */
void append_statement(basic_block block, gimple *statement);

/* Returns a nonzero key for item `index` of `function` that is the same in every compilation. */
uint64_t compute_site_key(function *function, uint64_t index);

/* Whether code can be added to `function`: it is neither naked nor run by the dynamic linker. */
bool is_instrumentable(function *function);
