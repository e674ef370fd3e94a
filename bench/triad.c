/* STREAM's Triad kernel with parallel first touch. Prints the bandwidth in GB/s.
 *
 *     triad KIB_PER_THREAD
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { WARM_UP_ROUNDS = 1, TIMED_ROUNDS = 3 };

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: triad KIB_PER_THREAD\n");
        return 2;
    }
    const long count = atol(argv[1]) * 1024 / (3 * (long)sizeof(double)) * omp_get_max_threads();
    double *a = malloc(count * sizeof *a), *b = malloc(count * sizeof *b);
    double *c = malloc(count * sizeof *c), start_s = 0;
#pragma omp parallel for
    for (long i = 0; i < count; i++)
        a[i] = b[i] = c[i] = (double)i;
    for (int round = -WARM_UP_ROUNDS; round < TIMED_ROUNDS; round++) {
        if (round == 0)
            start_s = omp_get_wtime();
#pragma omp parallel for
        for (long i = 0; i < count; i++)
            a[i] = b[i] + 3 * c[i];
    }
    const double bytes = 3.0 * sizeof(double) * (double)count * TIMED_ROUNDS;
    printf("%.3f\n", bytes / (omp_get_wtime() - start_s) / 1e9);
    const int status = a[count - 1] != 4.0 * (double)(count - 1);
    free(a);
    free(b);
    free(c);
    return status;
}
