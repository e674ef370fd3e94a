/* Replays the constructors of a datatype with other sizes for its predefined types. */
#pragma once

#include "sim/mpi/datatype/datatype.h"

/* Returns the size in bytes that replaces that of the predefined `type`. */
typedef MPI_Aint TypeSizeFunction(const Datatype *type, void *data);

/* Returns a new type in which each predefined type is `get_size(type, data)` unaligned bytes.
 * Displacements in items are scaled, and displacements in bytes are not. */
Datatype *datatype_rebuild(Datatype *type, TypeSizeFunction *get_size, void *data);
