/* FFTW's planner state is per process, and its threads are simulated threads. */
#include <fftw3.h>
#include <math.h>
#include <mpi.h>

#include "check.h"

enum { POINT_COUNT = 1 << 14 };

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(fftw_init_threads());
    fftw_plan_with_nthreads(rank + 2);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(fftw_planner_nthreads() == rank + 2);

    fftw_complex *data = fftw_alloc_complex(POINT_COUNT);
    fftw_plan plan = fftw_plan_dft_1d(POINT_COUNT, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
    const int frequency = rank + 1;
    for (int i = 0; i < POINT_COUNT; i++) {
        data[i][0] = cos(2 * M_PI * frequency * i / POINT_COUNT);
        data[i][1] = sin(2 * M_PI * frequency * i / POINT_COUNT);
    }
    fftw_execute(plan);
    for (int i = 0; i < POINT_COUNT; i++)
        CHECK(hypot(data[i][0] - (i == frequency ? POINT_COUNT : 0), data[i][1]) < 1e-6);
    fftw_destroy_plan(plan);
    fftw_cleanup_threads();
    finish_checks();
    return MPI_Finalize();
}
