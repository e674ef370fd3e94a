/* A matrix product that is large enough for OpenBLAS to use argv[1] threads. */
#include <mpi.h>

#include "check.h"

enum { ORDER = 256 };

int openblas_get_num_threads(void);
void dgemm_(const char *left_form, const char *right_form, const int *row_count,
            const int *column_count, const int *inner_count, const double *alpha,
            const double *left, const int *left_stride, const double *right,
            const int *right_stride, const double *beta, double *product,
            const int *product_stride);

static double left[ORDER][ORDER], right[ORDER][ORDER], product[ORDER][ORDER];

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(openblas_get_num_threads() == atoi(argv[1]));
    for (int column = 0; column < ORDER; column++)
        for (int row = 0; row < ORDER; row++) {
            left[column][row] = row + rank;
            right[column][row] = column;
        }
    const int order = ORDER;
    const double one = 1, zero = 0;
    for (int repetition = 0; repetition < 2; repetition++) {
        dgemm_("N", "N", &order, &order, &order, &one, *left, &order, *right, &order, &zero,
               *product, &order);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int column = 0; column < ORDER; column++)
        for (int row = 0; row < ORDER; row++)
            CHECK(product[column][row] == ORDER * (row + rank) * column);
    finish_checks();
    return MPI_Finalize();
}
