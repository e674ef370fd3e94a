/* The procedures that have no C entry point: the predefined callbacks, and Fortran's own helpers.
 */
#include "sim/api/fortran/sections.h"

#define UNUSED_ARGUMENT [[maybe_unused]] const void

FORTRAN_ENTRY(void, mpi_null_copy_fn,
              (UNUSED_ARGUMENT * handle, UNUSED_ARGUMENT *keyval, UNUSED_ARGUMENT *extra_state,
               UNUSED_ARGUMENT *value_in, UNUSED_ARGUMENT *value_out, int *flag, int *ierror))
{
    *flag = false;
    *ierror = MPI_SUCCESS;
}
FORTRAN_ENTRY_ALIAS(mpi_comm_null_copy_fn, mpi_null_copy_fn);
FORTRAN_ENTRY_ALIAS(mpi_type_null_copy_fn, mpi_null_copy_fn);
FORTRAN_ENTRY_ALIAS(mpi_win_null_copy_fn, mpi_null_copy_fn);

#define DEFINE_DUP_FUNCTION(name, Value)                                                           \
    FORTRAN_ENTRY(void, name,                                                                      \
                  (UNUSED_ARGUMENT * handle, UNUSED_ARGUMENT * keyval,                             \
                   UNUSED_ARGUMENT * extra_state, const Value *value_in, typeof(Value) *value_out, \
                   int *flag, int *ierror))                                                        \
    {                                                                                              \
        *value_out = *value_in;                                                                    \
        *flag = true;                                                                              \
        *ierror = MPI_SUCCESS;                                                                     \
    }

DEFINE_DUP_FUNCTION(mpi_dup_fn, int)
DEFINE_DUP_FUNCTION(mpi_comm_dup_fn, MPI_Aint)
FORTRAN_ENTRY_ALIAS(mpi_type_dup_fn, mpi_comm_dup_fn);
FORTRAN_ENTRY_ALIAS(mpi_win_dup_fn, mpi_comm_dup_fn);

FORTRAN_ENTRY(void, mpi_null_delete_fn,
              (UNUSED_ARGUMENT * handle, UNUSED_ARGUMENT *keyval, UNUSED_ARGUMENT *value,
               UNUSED_ARGUMENT *extra_state, int *ierror))
{
    *ierror = MPI_SUCCESS;
}
FORTRAN_ENTRY_ALIAS(mpi_comm_null_delete_fn, mpi_null_delete_fn);
FORTRAN_ENTRY_ALIAS(mpi_type_null_delete_fn, mpi_null_delete_fn);
FORTRAN_ENTRY_ALIAS(mpi_win_null_delete_fn, mpi_null_delete_fn);

/* Only the address of this procedure is used. */
FORTRAN_ENTRY(void, mpi_conversion_fn_null, (void))
{
}
FORTRAN_ENTRY_ALIAS(mpi_conversion_fn_null_c, mpi_conversion_fn_null);

void *fortran_get_conversion_function(void *argument)
{
    return argument == pmpi_conversion_fn_null_ ? nullptr : argument;
}

/* The specific procedure of MPI_Sizeof. Its symbol differs from that name, since a call without the
 * modules' interface would pass no descriptor. */
FORTRAN_ENTRY(void, mpi_sizeof_descriptor, (const FortranDescriptor *x, int *size, int *ierror))
{
    *size = (int)x->element_bytes;
    fortran_set_error(ierror, MPI_SUCCESS);
}

/* The call itself is the effect: the compiler must assume that `buf` is read and written. */
FORTRAN_ENTRY(void, mpi_f_sync_reg, (UNUSED_ARGUMENT * buf))
{
}
