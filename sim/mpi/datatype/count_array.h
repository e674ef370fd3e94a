/* Count and displacement arguments, in the int or the large-count form. */
#pragma once

#include <mpi.h>

/* An array of int or, if `is_large`, of MPI_Count or MPI_Aint. */
typedef struct {
    const void *values;
    bool is_large;
} CountArray;

#define COUNT_ARRAY(array) ((CountArray){ (array), sizeof *(array) == sizeof(MPI_Count) })

static inline MPI_Count count_array_get(CountArray array, MPI_Count index)
{
    return array.is_large ? ((const MPI_Count *)array.values)[index]
                          : ((const int *)array.values)[index];
}

/* An output parameter of type int or, if `is_large`, MPI_Count or MPI_Aint. */
typedef struct {
    void *address;
    bool is_large;
} CountOutput;

#define COUNT_OUTPUT(pointer) ((CountOutput){ (pointer), sizeof *(pointer) == sizeof(MPI_Count) })

/* Stores `value` in `output`, or MPI_UNDEFINED if `value` does not fit. */
static inline void count_output_store(CountOutput output, MPI_Count value)
{
    if (output.is_large)
        *(MPI_Count *)output.address = value;
    else
        *(int *)output.address = value == (int)value ? (int)value : MPI_UNDEFINED;
}
