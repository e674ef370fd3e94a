// run: -n 2 --compute none
/* Datatype decoding, element counts, names and packing, and the errors that these calls raise. */
#include <string.h>

#include "run_on_both_comms.h"

#include <epsim/removed.h>

typedef struct {
    double real;
    char letter;
} PaddedRecord;

static MPI_Datatype create_record_type(void)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){ 1, 1 }, (MPI_Aint[]){ 0, offsetof(PaddedRecord, letter) },
                           (MPI_Datatype[]){ MPI_DOUBLE, MPI_CHAR }, &type);
    MPI_Type_commit(&type);
    return type;
}

static void test_contents_outlive_handles(void)
{
    MPI_Datatype inner = create_record_type(), outer, decoded_type;
    int integers[2], counts[3], combiner;
    MPI_Aint stride, lb, extent;
    MPI_Type_create_hvector(3, 2, 64, inner, &outer);
    MPI_Type_free(&inner);
    MPI_Type_get_envelope(outer, &counts[0], &counts[1], &counts[2], &combiner);
    CHECK(combiner == MPI_COMBINER_HVECTOR && counts[0] == 2 && counts[1] == 1 && counts[2] == 1);
    MPI_Type_get_contents(outer, 2, 1, 1, integers, &stride, &decoded_type);
    CHECK(integers[0] == 3 && integers[1] == 2 && stride == 64);
    MPI_Type_free(&outer);
    MPI_Type_get_extent(decoded_type, &lb, &extent);
    CHECK(lb == 0 && extent == sizeof(PaddedRecord));
    MPI_Type_free(&decoded_type);
}

static void test_large_counts(void)
{
    const MPI_Count count = (MPI_Count)1 << 33;
    MPI_Datatype type, element_type;
    MPI_Count lengths[4], value;
    int size, combiner;
    MPI_Type_contiguous_c(count, MPI_SHORT, &type);
    MPI_Type_size(type, &size);
    MPI_Type_size_c(type, &value);
    CHECK(size == MPI_UNDEFINED && value == 2 * count);
    MPI_Type_get_envelope_c(type, &lengths[0], &lengths[1], &lengths[2], &lengths[3], &combiner);
    CHECK(lengths[0] == 0 && lengths[1] == 0 && lengths[2] == 1 && lengths[3] == 1);
    MPI_Type_get_contents_c(type, 0, 0, 1, 1, NULL, NULL, &value, &element_type);
    CHECK(value == count && element_type == MPI_SHORT);
    CHECK_ERROR(MPI_ERR_TYPE, MPI_Type_get_envelope(type, &size, &size, &size, &combiner));
    CHECK_ERROR(MPI_ERR_COUNT, MPI_Type_contiguous_c(count, type, &element_type));
    MPI_Type_free(&type);
}

static void test_partial_elements(MPI_Comm comm, int rank)
{
    MPI_Datatype type = create_record_type();
    PaddedRecord received[2] = { { 0, 'a' }, { 0, 'b' } };
    char packed[17];
    int position = 0, count;
    MPI_Status status;
    MPI_Pack(&(PaddedRecord){ 1, 'x' }, 1, type, packed, sizeof packed, &position, comm);
    MPI_Pack(&(double){ 2 }, 1, MPI_DOUBLE, packed, sizeof packed, &position, comm);
    MPI_Sendrecv(packed, position, MPI_PACKED, rank, 0, received, 2, type, rank, 0, comm, &status);
    CHECK(received[0].real == 1 && received[0].letter == 'x' && received[1].real == 2 &&
          received[1].letter == 'b');
    MPI_Get_count(&status, type, &count);
    CHECK(count == MPI_UNDEFINED);
    MPI_Get_elements(&status, type, &count);
    CHECK(count == 3);
    MPI_Status_set_elements(&status, type, 4);
    MPI_Get_count(&status, type, &count);
    CHECK(count == 2);
    CHECK_ERROR(MPI_ERR_TRUNCATE,
                MPI_Pack("x", 1, MPI_CHAR, packed, sizeof packed, &position, comm));
    MPI_Type_free(&type);
}

static void test_absolute_addresses(MPI_Comm comm, int rank)
{
    int first = rank == 0 ? 7 : 0, *second = malloc(sizeof *second);
    MPI_Aint addresses[2];
    MPI_Datatype type;
    *second = 2 * first;
    MPI_Get_address(&first, &addresses[0]);
    MPI_Get_address(second, &addresses[1]);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(MPI_BOTTOM, 1, type, 0, comm);
    CHECK(first == 7 && *second == 14);
    MPI_Type_free(&type);
    free(second);
}

static void test_external32(void)
{
    char packed[6];
    short values[3] = { 0 };
    MPI_Aint size, position = 0;
    MPI_Pack_external_size("external32", 3, MPI_SHORT, &size);
    MPI_Pack_external("external32", (short[]){ 1, 2, -1 }, 3, MPI_SHORT, packed, size, &position);
    CHECK(position == 6 && memcmp(packed, "\0\1\0\2\xff\xff", 6) == 0);
    position = 0;
    MPI_Unpack_external("external32", packed, size, &position, values, 3, MPI_SHORT);
    CHECK(values[0] == 1 && values[1] == 2 && values[2] == -1);
    CHECK_ERROR(MPI_ERR_UNSUPPORTED_DATAREP, MPI_Pack_external_size("xdr", 1, MPI_INT, &size));
}

static void test_names_are_per_process(MPI_Comm comm, int rank)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length, world_rank;
    if (rank == 0)
        MPI_Type_set_name(MPI_FLOAT, "single");
    MPI_Barrier(comm);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Type_get_name(MPI_FLOAT, name, &length);
    CHECK(strcmp(name, world_rank == 0 ? "single" : "MPI_FLOAT") == 0 &&
          length == (int)strlen(name));
}

static void test_parameterized_types(void)
{
    MPI_Datatype type, second_type;
    int size;
    MPI_Type_create_f90_real(12, MPI_UNDEFINED, &type);
    MPI_Type_create_f90_real(12, MPI_UNDEFINED, &second_type);
    MPI_Type_size(type, &size);
    CHECK(type == second_type && size == 8);
    CHECK_ERROR(MPI_ERR_TYPE, MPI_Type_free(&type));
    CHECK_ERROR(MPI_ERR_ARG, MPI_Type_create_f90_integer(100, &type));
    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &type);
    CHECK(type == MPI_COMPLEX16);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
    CHECK(type == MPI_DOUBLE_INT);
}

static void test_bound_markers(void)
{
    MPI_Datatype marked_type, contiguous_type;
    MPI_Aint lb, ub, extent;
    MPI_Type_struct(3, (int[]){ 1, 1, 1 }, (MPI_Aint[]){ -3, 0, 6 },
                    (MPI_Datatype[]){ MPI_LB, MPI_INT, MPI_UB }, &marked_type);
    MPI_Type_contiguous(2, marked_type, &contiguous_type);
    MPI_Type_lb(contiguous_type, &lb);
    MPI_Type_ub(contiguous_type, &ub);
    MPI_Type_extent(contiguous_type, &extent);
    CHECK(lb == -3 && ub == 15 && extent == 18);
    MPI_Type_free(&marked_type);
    MPI_Type_free(&contiguous_type);
}

static void test_errors(MPI_Comm comm, int rank)
{
    MPI_Datatype type = MPI_INT;
    int value = 0;
    CHECK_ERROR(MPI_ERR_TYPE, MPI_Type_free(&type));
    CHECK_ERROR(MPI_ERR_COUNT, MPI_Type_contiguous(-1, MPI_INT, &type));
    CHECK_ERROR(MPI_ERR_TYPE, MPI_Type_vector(1, 1, 1, MPI_DATATYPE_NULL, &type));
    CHECK_ERROR(MPI_ERR_ARG, MPI_Type_indexed(1, (int[]){ -1 }, &value, MPI_INT, &type));
    CHECK_ERROR(MPI_ERR_ARG, MPI_Type_create_subarray(1, (int[]){ 4 }, (int[]){ 3 }, (int[]){ 2 },
                                                      MPI_ORDER_C, MPI_INT, &type));
    MPI_Type_contiguous(1, MPI_INT, &type);
    CHECK_ERROR(MPI_ERR_TYPE, MPI_Send(&value, 1, type, rank, 0, comm));
    CHECK_ERROR(MPI_SUCCESS, MPI_Bcast(NULL, 0, MPI_DATATYPE_NULL, 0, comm));
    CHECK_ERROR(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, rank, 0, comm));
    MPI_Datatype stale = type;
    MPI_Type_free(&type);
    CHECK_ERROR(MPI_ERR_TYPE, MPI_Type_size(stale, &value));
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    (void)size;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    test_contents_outlive_handles();
    test_large_counts();
    test_partial_elements(comm, rank);
    test_absolute_addresses(comm, rank);
    test_external32();
    test_names_are_per_process(comm, rank);
    test_parameterized_types();
    test_bound_markers();
    test_errors(comm, rank);
    finish_checks();
}
