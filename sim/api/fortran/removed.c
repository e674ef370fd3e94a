/* The procedures that MPI 3.0 removed and older programs still use. Their addresses are INTEGERs.
 */
#include "sim/api/fortran/arguments.h"

#include <glib.h>

static MPI_Aint *widen_displacements(const int *displacements, int count)
{
    MPI_Aint *result = g_new(MPI_Aint, MAX(count, 1));
    for (int i = 0; i < count; i++)
        result[i] = displacements[i];
    return result;
}

/* Only the differences of the truncated addresses are meaningful. */
FORTRAN_ENTRY(void, mpi_address, (void *location, int *address, int *ierror))
{
    MPI_Aint result = 0;
    FORTRAN_SET_CALL_SITE();
    *ierror = PMPI_Get_address(fortran_get_address(location), &result);
    *address = (int)result;
}

#define DEFINE_BOUND_QUERY(name, c_function)                                  \
    FORTRAN_ENTRY(void, name, (const int *datatype, int *bound, int *ierror)) \
    {                                                                         \
        MPI_Aint result = 0;                                                  \
        FORTRAN_SET_CALL_SITE();                                              \
        *ierror = c_function(fortran_load_handle(datatype), &result);         \
        *bound = result == (int)result ? (int)result : MPI_UNDEFINED;         \
    }

DEFINE_BOUND_QUERY(mpi_type_extent, MPI_Type_extent)
DEFINE_BOUND_QUERY(mpi_type_lb, MPI_Type_lb)
DEFINE_BOUND_QUERY(mpi_type_ub, MPI_Type_ub)

FORTRAN_ENTRY(void, mpi_type_hvector,
              (const int *count, const int *blocklength, const int *stride, const int *oldtype,
               int *newtype, int *ierror))
{
    MPI_Datatype result = MPI_DATATYPE_NULL;
    FORTRAN_SET_CALL_SITE();
    *ierror = PMPI_Type_create_hvector(*count, *blocklength, *stride, fortran_load_handle(oldtype),
                                       &result);
    fortran_store_handle(newtype, result);
}

FORTRAN_ENTRY(void, mpi_type_hindexed,
              (const int *count, const int *blocklengths, const int *displacements,
               const int *oldtype, int *newtype, int *ierror))
{
    g_autofree MPI_Aint *addresses = widen_displacements(displacements, *count);
    MPI_Datatype result = MPI_DATATYPE_NULL;
    FORTRAN_SET_CALL_SITE();
    *ierror = PMPI_Type_create_hindexed(*count, blocklengths, addresses,
                                        fortran_load_handle(oldtype), &result);
    fortran_store_handle(newtype, result);
}

FORTRAN_ENTRY(void, mpi_type_struct,
              (const int *count, const int *blocklengths, const int *displacements,
               const int *types, int *newtype, int *ierror))
{
    g_autofree MPI_Aint *addresses = widen_displacements(displacements, *count);
    g_autofree MPI_Datatype *handles = fortran_load_handles(types, *count);
    MPI_Datatype result = MPI_DATATYPE_NULL;
    FORTRAN_SET_CALL_SITE();
    *ierror = PMPI_Type_create_struct(*count, blocklengths, addresses, handles, &result);
    fortran_store_handle(newtype, result);
}
