/* Each process has its own copy of GSL's globals, and GSL's allocations are counted. */
#include <gsl/gsl_rng.h>
#include <gsl/gsl_vector.h>
#include <mpi.h>

#include "check.h"

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    gsl_rng_default_seed = 100 + rank;
    gsl_vector *vector = gsl_vector_calloc(atol(argv[1]) / sizeof(double));
    MPI_Barrier(MPI_COMM_WORLD);

    gsl_rng *implicitly_seeded = gsl_rng_alloc(gsl_rng_default);
    gsl_rng *explicitly_seeded = gsl_rng_alloc(gsl_rng_default);
    gsl_rng_set(explicitly_seeded, 100 + rank);
    CHECK(gsl_rng_get(implicitly_seeded) == gsl_rng_get(explicitly_seeded));
    gsl_vector_free(vector);
    finish_checks();
    return MPI_Finalize();
}
