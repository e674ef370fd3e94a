/* Datatypes: bounds, type signature and memory layout. */
#pragma once

#include <glib.h>
#include <mpi.h>

#include "sim/mpi/datatype/scalar.h"
#include "sim/mpi/objects/attr.h"

typedef struct Datatype Datatype;

/* `block_count` blocks, `stride_bytes` apart, each with a packed size of `block_bytes`. */
typedef struct {
    MPI_Aint offset_bytes, stride_bytes;
    MPI_Count block_count, block_bytes;
    const Datatype *inner_type; /* the layout of each block; nullptr if a block is contiguous */
} BlockRun;

/* `count` consecutive items of `type` in a type signature. Holds a reference to `type`. */
typedef struct {
    Datatype *type;
    MPI_Count count;
} SignatureEntry;

/* The constructor arguments of a type, as MPI_Type_get_contents_c returns them. */
typedef struct {
    int combiner;
    GArray *integers, *addresses, *large_counts;
    GPtrArray *types; /* holds references */
} TypeContents;

struct Datatype {
    MPI_Count size_bytes;
    MPI_Aint lb, extent, true_lb, true_extent;
    bool dense;          /* the bytes of one item are consecutive from true_lb, in order */
    bool contiguous;     /* the bytes of any number of items are consecutive */
    bool has_few_blocks; /* an item has few blocks, all contiguous, as in a C struct */
    bool committed;
    bool predefined;     /* shared by all processes, and never freed */
    bool lb_set, ub_set; /* set by a resize or a marker, in this type or a component type */
    bool too_large;      /* a size or bound overflowed, so the type must not be used */
    int ref_count;
    int alignment_bytes;
    MPI_Count element_count;  /* as counted by MPI_Get_elements */
    Datatype *basic;          /* the predefined or pair type of all elements; nullptr if mixed */
    GArray *runs;             /* of BlockRun; nullptr in a predefined type other than a pair */
    GArray *signature;        /* of SignatureEntry; nullptr whenever `runs` is nullptr */
    const ScalarType *scalar; /* nullptr unless predefined */

    MPI_Datatype handle;
    int handle_ref_count;   /* references that the program has not freed */
    TypeContents *contents; /* nullptr unless the program created the type */
    char *name;             /* see datatype_get_name() */
    Attributes attributes;  /* see datatype_get_attributes() */
    Datatype *next;         /* link in the destroy list or the free list */
};

/* A pending request holds a reference to its type, so that the program may free the handle. */
static inline Datatype *datatype_ref(Datatype *type)
{
    if (!type->predefined)
        type->ref_count++;
    return type;
}

void datatype_destroy(Datatype *type);

static inline void datatype_unref(Datatype *type)
{
    if (!type->predefined && --type->ref_count == 0)
        datatype_destroy(type);
}

/* Returns an empty type with one reference, to be filled by datatype_append_items(). */
Datatype *datatype_new(void);

/* Appends `count` items of `item_type` to `type`, starting at `offset_bytes` and spaced
 * `stride_bytes` apart. */
void datatype_append_items(Datatype *type, MPI_Aint offset_bytes, MPI_Count count,
                           MPI_Aint stride_bytes, Datatype *item_type);

void datatype_resize(Datatype *type, MPI_Aint lb, MPI_Aint extent);

/* Rounds the extent of `type` up to its alignment, like C struct padding, unless the upper bound
 * was set explicitly. */
void datatype_pad_extent(Datatype *type);

/* Returns a new type of `block_count` blocks, `stride_bytes` apart, each with `block_length` items
 * of `item_type`. */
Datatype *datatype_new_vector(MPI_Count block_count, MPI_Count block_length, MPI_Aint stride_bytes,
                              Datatype *item_type);

/* Returns `count` times the extent of `item_type`. On overflow the result is clamped, and any type
 * built with the result is marked too_large. */
MPI_Aint datatype_get_span_bytes(const Datatype *item_type, MPI_Count count);

/* Returns the simplest run that describes `count` items of `item_type`, `stride_bytes` apart. */
BlockRun datatype_make_run(const Datatype *item_type, MPI_Count count, MPI_Aint stride_bytes);

/* Returns the number of elements in the first `size_bytes` of packed items of `type`, or
 * MPI_UNDEFINED if `size_bytes` ends inside an element. */
MPI_Count datatype_count_elements(const Datatype *type, MPI_Count size_bytes);

/* Returns the packed size of the first `element_count` elements of `type`. */
MPI_Count datatype_get_packed_bytes(const Datatype *type, MPI_Count element_count);
