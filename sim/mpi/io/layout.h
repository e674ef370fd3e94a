/* The bytes of a file that a view exposes. A position counts exposed bytes; an offset counts all
 * bytes of the file. */
#pragma once

#include "sim/mpi/datatype/datatype.h"

typedef struct {
    MPI_Offset displacement_bytes;
    Datatype *tile;            /* repeated from the displacement; holds a reference */
    GHashTable *run_positions; /* by Datatype: the position of each run; created on first use */
} FileLayout;

typedef struct {
    MPI_Offset offset_bytes, size_bytes;
} FileRange;

/* Returns true if the displacements of `type` are non-negative and do not decrease, as a view
 * requires, and its blocks do not overlap unless `allows_overlap`. */
bool file_layout_accepts_type(const Datatype *type, bool allows_overlap);

void file_layout_clear(FileLayout *layout);

/* Returns the offset of `position_bytes`, clamped to MPI_Offset, and a nonzero number of exposed
 * bytes that are contiguous from there. layout->tile must not be empty. */
FileRange file_layout_find_range(FileLayout *layout, MPI_Offset position_bytes);

/* Returns the first position whose offset is at least `file_size_bytes`. */
MPI_Offset file_layout_find_end(FileLayout *layout, MPI_Offset file_size_bytes);
