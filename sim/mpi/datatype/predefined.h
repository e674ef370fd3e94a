/* The predefined datatypes, which all processes share. */
#pragma once

#include "sim/mpi/datatype/datatype.h"

/* The standard ABI assigns all predefined datatype handles from one range of this size. */
static constexpr size_t MAX_PREDEFINED_TYPES = 256;

extern Datatype *predefined_types[MAX_PREDEFINED_TYPES];

/* Returns the predefined type with `handle`, or nullptr if there is none. */
static inline Datatype *datatype_get_predefined(MPI_Datatype handle)
{
    const uintptr_t index = (uintptr_t)handle - (uintptr_t)MPI_DATATYPE_NULL;
    return index < MAX_PREDEFINED_TYPES ? predefined_types[index] : nullptr;
}

/* Returns the MPI_MINLOC and MPI_MAXLOC pair type with members `value` and `index`, or nullptr. */
Datatype *datatype_find_pair_type(const Datatype *value, const Datatype *index);
