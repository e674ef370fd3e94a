// run: -n 2 --compute none
/* Compares randomly nested datatype constructors with a reference list of the ints that they cover.
 */
#include <string.h>

#include "run_on_both_comms.h"

enum { TRIAL_COUNT = 400, MAX_INTS = 4096, CONSTRUCTOR_COUNT = 12, BLOCK_COUNT = 3 };

/* Offsets and bounds are in units of sizeof(int). */
typedef struct {
    MPI_Datatype type;
    int size, lb, ub;
    int offsets[MAX_INTS];
} ReferenceDatatype;

static _Thread_local unsigned seed;

static int get_random_below(int limit)
{
    return rand_r(&seed) % limit;
}

static int get_extent(const ReferenceDatatype *model)
{
    return model->ub - model->lb;
}

static void append_elements(ReferenceDatatype *model, const ReferenceDatatype *element, int offset,
                            int count)
{
    for (int i = 0; i < count; i++, offset += get_extent(element)) {
        if (model->size == 0 || offset + element->lb < model->lb)
            model->lb = offset + element->lb;
        if (model->size == 0 || offset + element->ub > model->ub)
            model->ub = offset + element->ub;
        for (int j = 0; j < element->size; j++)
            model->offsets[model->size++] = offset + element->offsets[j];
    }
}

static void make_vector(ReferenceDatatype *model, const ReferenceDatatype *element, int in_bytes)
{
    const int count = 1 + get_random_below(3), length = 1 + get_random_below(2),
              stride = get_random_below(9) - 4;
    if (in_bytes)
        MPI_Type_create_hvector(count, length, stride * (MPI_Aint)sizeof(int), element->type,
                                &model->type);
    else
        MPI_Type_vector_c(count, length, stride, element->type, &model->type);
    for (int i = 0; i < count; i++)
        append_elements(model, element, i * stride * (in_bytes ? 1 : get_extent(element)), length);
}

static void make_indexed_or_struct(ReferenceDatatype *model, const ReferenceDatatype *element,
                                   int kind)
{
    int lengths[BLOCK_COUNT], offsets[BLOCK_COUNT];
    MPI_Aint byte_offsets[BLOCK_COUNT];
    const MPI_Datatype types[BLOCK_COUNT] = { element->type, element->type, element->type };
    for (int i = 0; i < BLOCK_COUNT; i++) {
        lengths[i] = i == 0 ? 1 + get_random_below(2) : kind < 2 ? lengths[0] : get_random_below(3);
        offsets[i] = get_random_below(12) - 4;
        byte_offsets[i] = offsets[i] * (MPI_Aint)sizeof(int);
        append_elements(model, element,
                        offsets[i] * (kind == 0 || kind == 2 ? get_extent(element) : 1),
                        lengths[i]);
    }
    if (kind == 0)
        MPI_Type_create_indexed_block(BLOCK_COUNT, lengths[0], offsets, element->type,
                                      &model->type);
    else if (kind == 1)
        MPI_Type_create_hindexed_block(BLOCK_COUNT, lengths[0], byte_offsets, element->type,
                                       &model->type);
    else if (kind == 2)
        MPI_Type_indexed(BLOCK_COUNT, lengths, offsets, element->type, &model->type);
    else if (kind == 3)
        MPI_Type_create_hindexed(BLOCK_COUNT, lengths, byte_offsets, element->type, &model->type);
    else
        MPI_Type_create_struct(BLOCK_COUNT, lengths, byte_offsets, types, &model->type);
}

/* `owned_masks` has one mask per dimension, with one bit per index. */
static void append_array_cells(ReferenceDatatype *model, const ReferenceDatatype *element,
                               const int *sizes, const int *owned_masks, int order)
{
    const int fast_dimension = order == MPI_ORDER_C, slow_dimension = !fast_dimension;
    for (int cell = 0; cell < sizes[0] * sizes[1]; cell++)
        if (owned_masks[slow_dimension] >> cell / sizes[fast_dimension] &
            owned_masks[fast_dimension] >> cell % sizes[fast_dimension] & 1)
            append_elements(model, element, cell * get_extent(element), 1);
    model->lb = 0;
    model->ub = sizes[0] * sizes[1] * get_extent(element);
}

static void make_subarray(ReferenceDatatype *model, const ReferenceDatatype *element, int order)
{
    int sizes[2], subsizes[2], starts[2], owned_masks[2];
    for (int i = 0; i < 2; i++) {
        subsizes[i] = 1 + get_random_below(3);
        starts[i] = get_random_below(2);
        sizes[i] = starts[i] + subsizes[i] + get_random_below(2);
        owned_masks[i] = ((1 << subsizes[i]) - 1) << starts[i];
    }
    MPI_Type_create_subarray(2, sizes, subsizes, starts, order, element->type, &model->type);
    append_array_cells(model, element, sizes, owned_masks, order);
}

static void make_darray(ReferenceDatatype *model, const ReferenceDatatype *element, int order)
{
    int sizes[2], distribs[2], dargs[2], grid[2], coords[2], owned_masks[2] = { 0 };
    for (int i = 0; i < 2; i++) {
        const int cyclic = get_random_below(2), has_explicit_darg = get_random_below(2);
        grid[i] = 2 + get_random_below(2);
        coords[i] = get_random_below(2);
        sizes[i] = 4 + get_random_below(3);
        const int length = cyclic ? 1 + has_explicit_darg : (sizes[i] + grid[i] - 1) / grid[i];
        distribs[i] = cyclic ? MPI_DISTRIBUTE_CYCLIC : MPI_DISTRIBUTE_BLOCK;
        dargs[i] = has_explicit_darg ? length : MPI_DISTRIBUTE_DFLT_DARG;
        for (int index = 0; index < sizes[i]; index++)
            owned_masks[i] |= (index / length % grid[i] == coords[i]) << index;
    }
    MPI_Type_create_darray(grid[0] * grid[1], coords[0] * grid[1] + coords[1], 2, sizes, distribs,
                           dargs, grid, order, element->type, &model->type);
    append_array_cells(model, element, sizes, owned_masks, order);
}

static void make_contiguous_dup_or_resized(ReferenceDatatype *model,
                                           const ReferenceDatatype *element, int kind)
{
    append_elements(model, element, 0, kind == 0 ? 3 : 1);
    if (kind == 0) {
        MPI_Type_contiguous(3, element->type, &model->type);
    } else if (kind == 1) {
        MPI_Type_dup(element->type, &model->type);
    } else {
        model->lb = get_random_below(5) - 2;
        model->ub = model->lb + 1 + get_random_below(8);
        MPI_Type_create_resized(element->type, model->lb * (MPI_Aint)sizeof(int),
                                get_extent(model) * (MPI_Aint)sizeof(int), &model->type);
    }
}

static void make_random_type(ReferenceDatatype *model, int depth)
{
    ReferenceDatatype element = { MPI_INT, 1, 0, 1, { 0 } };
    if (depth > 1)
        make_random_type(&element, depth - 1);
    const int kind = get_random_below(CONSTRUCTOR_COUNT),
              order = get_random_below(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    model->size = 0;
    if (kind < 5)
        make_indexed_or_struct(model, &element, kind);
    else if (kind < 7)
        make_vector(model, &element, kind == 6);
    else if (kind < 9)
        (kind == 7 ? make_subarray : make_darray)(model, &element, order);
    else
        make_contiguous_dup_or_resized(model, &element, kind - 9);
    if (depth > 1)
        MPI_Type_free(&element.type);
}

static void check_bounds(const ReferenceDatatype *model, int *min_offset, int *max_offset)
{
    *min_offset = *max_offset = model->offsets[0];
    for (int i = 0; i < model->size; i++) {
        *min_offset = model->offsets[i] < *min_offset ? model->offsets[i] : *min_offset;
        *max_offset = model->offsets[i] > *max_offset ? model->offsets[i] : *max_offset;
    }
    const MPI_Aint int_bytes = sizeof(int);
    MPI_Aint lb, extent;
    int size;
    MPI_Type_size(model->type, &size);
    CHECK(size == model->size * int_bytes);
    MPI_Type_get_extent(model->type, &lb, &extent);
    CHECK(lb == model->lb * int_bytes && extent == get_extent(model) * int_bytes);
    MPI_Type_get_true_extent(model->type, &lb, &extent);
    CHECK(lb == *min_offset * int_bytes && extent == (*max_offset + 1 - *min_offset) * int_bytes);
}

/* Each int in the buffer holds its own offset, so two elements received as MPI_INT give the type
 * map. */
static void check_type_map(const ReferenceDatatype *model, MPI_Comm comm, int rank)
{
    int min_offset, max_offset, sent[2 * MAX_INTS], packed[2 * MAX_INTS], position = 0;
    check_bounds(model, &min_offset, &max_offset);
    const int span = max_offset + 1 - min_offset + get_extent(model);
    int *buffer = malloc(span * sizeof(int));
    for (int i = 0; i < span; i++)
        buffer[i] = min_offset + i;
    MPI_Sendrecv(buffer - min_offset, 2, model->type, rank, 0, sent, 2 * MAX_INTS, MPI_INT, rank, 0,
                 comm, MPI_STATUS_IGNORE);
    MPI_Pack(buffer - min_offset, 2, model->type, packed, sizeof packed, &position, comm);
    CHECK(position == 2 * model->size * (int)sizeof(int) && memcmp(sent, packed, position) == 0);
    for (int i = 0; i < 2 * model->size; i++)
        CHECK(sent[i] == model->offsets[i % model->size] + i / model->size * get_extent(model));
    free(buffer);
}

/* No block size may be taken for MPI_DISTRIBUTE_DFLT_DARG. */
static void check_darray_block_sizes(void)
{
    for (int block_size = 1; block_size <= 64; block_size++) {
        MPI_Datatype type;
        MPI_Aint first_offset, true_extent;
        MPI_Type_create_darray(2, 1, 1, (int[]){ 128 }, (int[]){ MPI_DISTRIBUTE_CYCLIC },
                               &block_size, (int[]){ 2 }, MPI_ORDER_C, MPI_BYTE, &type);
        MPI_Type_get_true_extent(type, &first_offset, &true_extent);
        CHECK(first_offset == block_size);
        MPI_Type_free(&type);
    }
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    check_darray_block_sizes();
    seed = rank + 100 * size;
    for (int trial = 0; trial < TRIAL_COUNT; trial++) {
        ReferenceDatatype model;
        make_random_type(&model, 1 + get_random_below(3));
        MPI_Type_commit(&model.type);
        check_type_map(&model, comm, rank);
        MPI_Type_free(&model.type);
    }
    finish_checks();
}
