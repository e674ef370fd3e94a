/* The standard ABI's description of the Fortran compiler, which is always gfortran's. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/entry.h"

static const char *const FORTRAN_PROPERTIES[][2] = {
    { "mpi_logical_size", "4" },
    { "mpi_integer_size", "4" },
    { "mpi_real_size", "4" },
    { "mpi_double_precision_size", "8" },
    { "mpi_logical1_supported", "true" },
    { "mpi_logical2_supported", "true" },
    { "mpi_logical4_supported", "true" },
    { "mpi_logical8_supported", "true" },
    { "mpi_logical16_supported", "true" },
    { "mpi_integer1_supported", "true" },
    { "mpi_integer2_supported", "true" },
    { "mpi_integer4_supported", "true" },
    { "mpi_integer8_supported", "true" },
    { "mpi_integer16_supported", "true" },
    { "mpi_real2_supported", "false" },
    { "mpi_real4_supported", "true" },
    { "mpi_real8_supported", "true" },
    { "mpi_real16_supported", "true" },
    { "mpi_complex4_supported", "false" },
    { "mpi_complex8_supported", "true" },
    { "mpi_complex16_supported", "true" },
    { "mpi_complex32_supported", "true" },
    { "mpi_double_complex_supported", "true" },
};

static void get_fortran_info(Call *call, MPI_Info *info)
{
    CHECK_POINTER(call, info);
    if (call_has_failed(call))
        return;
    Info *properties = info_new();
    for (size_t i = 0; i < G_N_ELEMENTS(FORTRAN_PROPERTIES); i++)
        info_set(properties, FORTRAN_PROPERTIES[i][0], FORTRAN_PROPERTIES[i][1]);
    *info = info_create_handle(call->mpi, properties);
}

static void get_booleans(Call *call, int logical_size, void *logical_true, void *logical_false,
                         int *is_set)
{
    CHECK_POINTER(call, logical_true);
    CHECK_POINTER(call, logical_false);
    CHECK_POINTER(call, is_set);
    if (logical_size < 1 || logical_size > 16 || __builtin_popcount(logical_size) != 1)
        call_fail(call, MPI_ERR_ARG, "logical_size is %d, but must be 1, 2, 4, 8 or 16",
                  logical_size);
    if (call_has_failed(call))
        return;
    memcpy(logical_true, &(__int128){ 1 }, logical_size);
    memset(logical_false, 0, logical_size);
    *is_set = true;
}

static void reject_change(Call *call)
{
    call_fail(call, MPI_ERR_ABI, "the Fortran properties are already set to those of gfortran");
}

ENTRY_ANY_TIME(MPI_Abi_get_fortran_info, (MPI_Info * info), get_fortran_info(call, info))
ENTRY_ANY_TIME(MPI_Abi_get_fortran_booleans,
               (int logical_size, void *logical_true, void *logical_false, int *is_set),
               get_booleans(call, logical_size, logical_true, logical_false, is_set))
ENTRY_ANY_TIME(MPI_Abi_set_fortran_info, ([[maybe_unused]] MPI_Info info), reject_change(call))
ENTRY_ANY_TIME(MPI_Abi_set_fortran_booleans,
               ([[maybe_unused]] int logical_size, [[maybe_unused]] void *logical_true,
                [[maybe_unused]] void *logical_false),
               reject_change(call))
