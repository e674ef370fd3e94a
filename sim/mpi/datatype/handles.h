/* The per-process, user-visible state of a datatype: its handle, name and attributes. */
#pragma once

#include "sim/mpi/datatype/datatype.h"

/* Returns a handle that holds a reference to `type`. If `type` already has a handle, returns the
 * same handle, which must then be freed one more time. */
MPI_Datatype datatype_create_handle(MpiProcess *mpi, Datatype *type);

/* Reverses one datatype_create_handle() of `type`. */
void datatype_free_handle(MpiProcess *mpi, Datatype *type);

/* Predefined types are shared among processes, so each process stores their names and attributes
 * separately. */
Attributes *datatype_get_attributes(MpiProcess *mpi, Datatype *type);
const char *datatype_get_name(MpiProcess *mpi, Datatype *type);
void datatype_set_name(MpiProcess *mpi, Datatype *type, const char *name);

/* Returns the types that MPI_Type_create_f90_* created in the process `mpi`, which owns the array.
 */
GPtrArray *datatype_get_f90_types(MpiProcess *mpi);
