#include "sim/mpi/coll/args.h"

IrregularLayout irregular_layout_new(int block_count, CountArray counts, CountArray displacements)
{
    const uint64_t first_displacement = block_count > 0 ? count_array_get(displacements, 0) : 0;
    uint64_t total_count = 0, sign_bits = 0, gap_bits = 0;
    for (int i = 0; i < block_count; i++) {
        const uint64_t count = count_array_get(counts, i);
        gap_bits |= (first_displacement + total_count) ^ count_array_get(displacements, i);
        total_count += count;
        sign_bits |= count | total_count;
    }
    return (IrregularLayout){ .block_count = block_count,
                              .counts = counts,
                              .displacements = displacements,
                              .is_contiguous = gap_bits == 0,
                              .total_count =
                                  (MPI_Count)sign_bits < 0 ? -1 : (MPI_Count)total_count };
}
