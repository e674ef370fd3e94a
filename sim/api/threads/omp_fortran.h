/* Macros that export an OpenMP routine under the names that gfortran's omp_lib calls: NAME_, and
 * NAME_8_ for arguments of kind 8. Each follows the routine's definition. */
#pragma once

#include "sim/api/threads/entry.h"
#include "sim/threads/omp/team.h"

/* For a routine whose arguments Fortran passes as C does. */
#define FORTRAN_ALIAS(name) EXPORTED typeof(name) name##_ [[gnu::alias(#name)]];

static inline int clamp_to_int(int64_t value)
{
    return (int)CLAMP(value, INT_MIN, INT_MAX);
}

/* For a routine with one integer or logical argument. `prefix` is `return`, or empty for void. */
#define FORTRAN_INT_FORMS(type, prefix, name)             \
    OMP_FUNCTION(type, name##_, (const int32_t *value))   \
    {                                                     \
        prefix name(*value);                              \
    }                                                     \
    OMP_FUNCTION(type, name##_8_, (const int64_t *value)) \
    {                                                     \
        prefix name(clamp_to_int(*value));                \
    }

/* These define a routine for both languages. Their expressions may use `member`, as in OMP_QUERY.
 */
#define OMP_GETTER(name, value) OMP_QUERY(name, (void), value) FORTRAN_ALIAS(name)

#define OMP_INDEXED_GETTER(name, parameter, value) \
    OMP_QUERY(name, (int parameter), value) FORTRAN_INT_FORMS(int, return, name)

#define OMP_SETTER(name, parameter, ...)                                            \
    OMP_FUNCTION(void, name, (int parameter))                                       \
    {                                                                               \
        [[maybe_unused]] OmpMember *member = thread_get_omp_member(thread_current); \
        __VA_ARGS__;                                                                \
    }                                                                               \
    FORTRAN_INT_FORMS(void, , name)
