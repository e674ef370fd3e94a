#include "sim/api/fortran/sections.h"

#include "sim/api/mpi/core/args_data.h"
#include "sim/mpi/datatype/handles.h"

#include <inttypes.h>

bool fortran_is_contiguous(const FortranDescriptor *buffer)
{
    bool is_contiguous = true;
    MPI_Count slice_bytes = (MPI_Count)buffer->element_bytes;
    for (int i = 0; i < buffer->rank; i++) {
        /* The last extent of an assumed-size array, which is contiguous, is -1. */
        const MPI_Count extent = buffer->dimensions[i].extent;
        if (extent <= 0)
            return true;
        is_contiguous &= extent == 1 || buffer->dimensions[i].stride_bytes == slice_bytes;
        slice_bytes *= extent;
    }
    return is_contiguous;
}

int fortran_reject_section(SectionArgument argument)
{
    Call call;
    call_begin(&call, argument.function_name, argument.call_site, false);
    call_fail(&call, MPI_ERR_BUFFER,
              "%s is a noncontiguous array section, which this call does not support",
              argument.parameter_name);
    return call_end(&call);
}

/* Returns the number of items of `type` in an element of `buffer`, after checking `count`. */
static MPI_Count check_items(Call *call, const char *name, const FortranDescriptor *buffer,
                             MPI_Count count, const Datatype *type)
{
    const MPI_Count element_bytes = (MPI_Count)buffer->element_bytes;
    if (type->extent <= 0 || element_bytes % type->extent != 0) {
        call_fail(call, MPI_ERR_TYPE,
                  "%s is a noncontiguous array section, so the extent of its datatype (%" PRId64
                  " bytes) must divide its element size (%" PRId64 " bytes)",
                  name, (MPI_Count)type->extent, element_bytes);
        return 0;
    }
    MPI_Count capacity = element_bytes / type->extent;
    for (int i = 0; i < buffer->rank; i++)
        capacity *= buffer->dimensions[i].extent;
    if (count > capacity)
        call_fail(call, MPI_ERR_COUNT,
                  "the count is %" PRId64 ", but the array section %s holds %" PRId64 " items",
                  count, name, capacity);
    return element_bytes / type->extent;
}

/* Returns a new datatype for the first `count` items in the first `rank` dimensions of `buffer`:
 * some complete slices along the last dimension, and one partial slice. */
static MPI_Datatype create_prefix_type(const FortranDescriptor *buffer, int rank, MPI_Count count,
                                       MPI_Datatype item_type, MPI_Count items_per_element)
{
    MPI_Datatype result;
    if (rank == 0) {
        PMPI_Type_contiguous_c(count, item_type, &result);
        return result;
    }
    MPI_Count items_per_slice = items_per_element;
    for (int i = 0; i < rank - 1; i++)
        items_per_slice *= buffer->dimensions[i].extent;
    const MPI_Count slice_count = count / items_per_slice;
    const MPI_Count stride_bytes = buffer->dimensions[rank - 1].stride_bytes;
    MPI_Datatype slice =
        create_prefix_type(buffer, rank - 1, items_per_slice, item_type, items_per_element);
    PMPI_Type_create_hvector_c(slice_count, 1, stride_bytes, slice, &result);
    PMPI_Type_free(&slice);
    if (count % items_per_slice == 0)
        return result;

    MPI_Datatype parts[] = { result, create_prefix_type(buffer, rank - 1, count % items_per_slice,
                                                        item_type, items_per_element) };
    PMPI_Type_create_struct_c(2, (MPI_Count[]){ 1, 1 },
                              (MPI_Count[]){ 0, slice_count * stride_bytes }, parts, &result);
    PMPI_Type_free(&parts[0]);
    PMPI_Type_free(&parts[1]);
    return result;
}

int fortran_create_section_type(SectionArgument argument, const FortranDescriptor *buffer,
                                MPI_Count count, const int *datatype, int *section_type)
{
    Call call;
    call_begin(&call, argument.function_name, argument.call_site, false);
    MPI_Datatype item_type = fortran_load_handle(datatype);
    const Datatype *type = check_datatype(&call, item_type);
    const MPI_Count items_per_element =
        type ? check_items(&call, argument.parameter_name, buffer, count, type) : 0;
    if (items_per_element > 0 && !call_has_failed(&call)) {
        MPI_Datatype result =
            create_prefix_type(buffer, buffer->rank, count, item_type, items_per_element);
        PMPI_Type_commit(&result);
        fortran_store_handle(section_type, result);
    }
    return call_end(&call);
}

void fortran_free_section_type(const int *section_type)
{
    if (!*section_type)
        return;
    MpiProcess *mpi = process_get_mpi_state(thread_current->process);
    datatype_free_handle(
        mpi, handle_find(&mpi->handles, HANDLE_DATATYPE, fortran_load_handle(section_type)));
}
