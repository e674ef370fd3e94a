#include "sim/mpi/topo/cartesian.h"
#include "tests/unit/unit.h"

/* Returns the minimum difference between the largest and smallest factor over all factorizations of
 * `product` into `factor_count` factors, by exhaustive search. `min_factor` and `max_factor` bound
 * the factors already chosen. */
static int find_min_spread(int product, int factor_count, int min_factor, int max_factor)
{
    if (factor_count == 1)
        return MAX(max_factor, product) - MIN(min_factor, product);
    int min_spread = G_MAXINT;
    for (int factor = 1; factor <= product; factor++) {
        if (product % factor != 0)
            continue;
        const int spread = find_min_spread(product / factor, factor_count - 1,
                                           MIN(min_factor, factor), MAX(max_factor, factor));
        min_spread = MIN(min_spread, spread);
    }
    return min_spread;
}

static void check_factors(int product, int factor_count, const int *factors)
{
    int64_t actual_product = factors[0];
    for (int i = 1; i < factor_count; i++) {
        CU_ASSERT(factors[i] <= factors[i - 1]);
        actual_product *= factors[i];
    }
    CU_ASSERT_EQUAL(actual_product, product);
}

static void test_balance_is_optimal(void)
{
    int factors[5];
    for (int product = 1; product <= 600; product++) {
        for (int factor_count = 1; factor_count <= 5; factor_count++) {
            cart_compute_balanced_dims(product, factor_count, factors);
            check_factors(product, factor_count, factors);
            CU_ASSERT_EQUAL(factors[0] - factors[factor_count - 1],
                            find_min_spread(product, factor_count, G_MAXINT, 0));
        }
    }
}

static void test_balance_handles_largest_ints(void)
{
    const int products[] = { G_MAXINT, 1 << 30, 2095133040 /* has the most divisors */ };
    int factors[40];
    for (size_t i = 0; i < G_N_ELEMENTS(products); i++) {
        for (int factor_count = 1; factor_count <= 40; factor_count += 3) {
            cart_compute_balanced_dims(products[i], factor_count, factors);
            check_factors(products[i], factor_count, factors);
        }
    }
}

static void check_grid(int ndims, const int *dims, const int *periods, int rank)
{
    CommTopology *grid = cart_new(ndims, dims, periods, rank);
    CU_ASSERT_EQUAL(cart_get_rank(grid, grid->cart.coords), rank);
    const Neighbors neighbours = topology_get_neighbors(grid, rank);
    CU_ASSERT_EQUAL(neighbours.destination_count, 2 * ndims);
    for (int i = 0; i < neighbours.destination_count; i++) {
        const int neighbour = neighbours.destinations[i];
        const bool at_edge = grid->cart.coords[i / 2] == (i % 2 ? dims[i / 2] - 1 : 0);
        CU_ASSERT_EQUAL(neighbour == MPI_PROC_NULL, at_edge && !periods[i / 2]);
        if (neighbour == MPI_PROC_NULL)
            continue;
        CommTopology *other = cart_new(ndims, dims, periods, neighbour);
        CU_ASSERT_EQUAL(topology_get_neighbors(other, neighbour).sources[i ^ 1], rank);
        g_rc_box_release(other);
    }
    g_rc_box_release(grid);
}

static void test_neighbours_in_random_grids_are_symmetric(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 500; trial++) {
        const int ndims = g_rand_int_range(random, 0, 5);
        int dims[4] = { 0 }, periods[4] = { 0 }, size = 1;
        for (int d = 0; d < ndims; d++) {
            size *= dims[d] = g_rand_int_range(random, 1, 6);
            periods[d] = g_rand_boolean(random);
        }
        check_grid(ndims, dims, periods, g_rand_int_range(random, 0, size));
    }
}

UNIT_MAIN(TEST(test_balance_is_optimal), TEST(test_balance_handles_largest_ints),
          TEST(test_neighbours_in_random_grids_are_symmetric))
