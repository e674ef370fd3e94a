#include "sim/mpi/topo/cartesian.h"

#include <string.h>

CommTopology *cart_new(int ndims, const int *dims, const int *periods, int rank)
{
    CommTopology *grid = topology_new(MPI_CART, 5 * (size_t)ndims);
    int *cursor = grid->storage;
    grid->cart.ndims = ndims;
    grid->cart.dims = topology_store_array(&cursor, dims, ndims);
    grid->cart.periods = topology_store_array(&cursor, periods, ndims);
    grid->cart.coords = topology_store_array(&cursor, nullptr, ndims);
    grid->cart.neighbors = cursor;
    cart_get_coords(grid, rank, grid->cart.coords);
    for (int d = 0; d < ndims; d++) {
        grid->cart.periods[d] = periods[d] != 0;
        *cursor++ = cart_get_shifted_rank(grid, d, -1);
        *cursor++ = cart_get_shifted_rank(grid, d, 1);
    }
    return grid;
}

void cart_get_coords(const CommTopology *grid, int rank, int *coords)
{
    for (int d = grid->cart.ndims - 1; d >= 0; d--) {
        coords[d] = rank % grid->cart.dims[d];
        rank /= grid->cart.dims[d];
    }
}

static int compute_shifted_rank(const CommTopology *grid, const int *coords, int dimension,
                                int64_t displacement)
{
    int rank = 0;
    for (int d = 0; d < grid->cart.ndims; d++) {
        const int length = grid->cart.dims[d];
        int64_t coord = coords[d] + (d == dimension ? displacement : 0);
        if (coord < 0 || coord >= length) {
            if (!grid->cart.periods[d])
                return MPI_PROC_NULL;
            coord = (coord % length + length) % length;
        }
        rank = rank * length + (int)coord;
    }
    return rank;
}

int cart_get_rank(const CommTopology *grid, const int *coords)
{
    return compute_shifted_rank(grid, coords, 0, 0);
}

int cart_get_shifted_rank(const CommTopology *grid, int dimension, int64_t displacement)
{
    return compute_shifted_rank(grid, grid->cart.coords, dimension, displacement);
}

CommTopology *cart_create_subgrid(const CommTopology *grid, const int *remain_dims,
                                  int *subgrid_index)
{
    int *dims = g_new(int, grid->cart.ndims), *periods = g_new(int, grid->cart.ndims);
    int kept_count = 0, rank = 0;
    *subgrid_index = 0;
    for (int d = 0; d < grid->cart.ndims; d++) {
        int *linear_index = remain_dims[d] ? &rank : subgrid_index;
        *linear_index = *linear_index * grid->cart.dims[d] + grid->cart.coords[d];
        if (remain_dims[d]) {
            dims[kept_count] = grid->cart.dims[d];
            periods[kept_count++] = grid->cart.periods[d];
        }
    }
    CommTopology *subgrid = cart_new(kept_count, dims, periods, rank);
    g_free(dims);
    g_free(periods);
    return subgrid;
}

/* An int has at most 30 prime factors, so all factors beyond MAX_FACTORS are 1. */
static constexpr int MAX_FACTORS = 31;

typedef struct {
    GArray *divisors; /* of the product, in ascending order */
    int factor_count;
    int candidate[MAX_FACTORS], best[MAX_FACTORS];
    int best_spread;
} FactorSearch;

static GArray *list_divisors(int product)
{
    GArray *divisors = g_array_new(false, false, sizeof(int));
    for (int divisor = 1; divisor <= product / divisor; divisor++)
        if (product % divisor == 0)
            g_array_append_val(divisors, divisor);
    for (int i = (int)divisors->len - 1; i >= 0; i--) {
        const int low = g_array_index(divisors, int, i), high = product / low;
        if (high != low)
            g_array_append_val(divisors, high);
    }
    return divisors;
}

static bool is_power_at_least(int base, int exponent, int64_t threshold)
{
    int64_t power = 1;
    while (exponent-- > 0 && power < threshold)
        power *= base;
    return power >= threshold;
}

static void update_best_factors(FactorSearch *search)
{
    int index = search->factor_count - 1;
    const int spread = search->candidate[0] - search->candidate[index];
    while (index > 0 && search->candidate[index] == search->best[index])
        index--;
    if (spread < search->best_spread || search->candidate[index] > search->best[index]) {
        search->best_spread = spread;
        memcpy(search->best, search->candidate, sizeof search->best);
    }
}

/* Fills search->candidate from `index` onward with non-increasing factors of `remaining_product`,
 * enumerating in lexicographic order. */
static void search_factors(FactorSearch *search, int index, int remaining_product)
{
    if (index == search->factor_count) {
        update_best_factors(search);
        return;
    }
    const int max_factor =
        index > 0 ? MIN(remaining_product, search->candidate[index - 1]) : remaining_product;
    for (unsigned i = 0; i < search->divisors->len; i++) {
        const int factor = search->candidate[index] = g_array_index(search->divisors, int, i);
        if (factor > max_factor)
            break;
        const int remaining_count = search->factor_count - index;
        if (remaining_product % factor != 0 ||
            !is_power_at_least(factor, remaining_count, remaining_product))
            continue;
        /* To match best_spread, every remaining factor must be at least `min_factor`. */
        const int min_factor = MAX(1, search->candidate[0] - search->best_spread);
        if (factor >= min_factor && !is_power_at_least(min_factor, remaining_count - 1,
                                                       (int64_t)remaining_product / factor + 1))
            search_factors(search, index + 1, remaining_product / factor);
    }
}

void cart_compute_balanced_dims(int product, int factor_count, int *factors)
{
    FactorSearch search = { .divisors = list_divisors(product),
                            .factor_count = MIN(factor_count, MAX_FACTORS),
                            .best_spread = G_MAXINT };
    search_factors(&search, 0, product);
    for (int i = 0; i < factor_count; i++)
        factors[i] = i < MAX_FACTORS ? search.best[i] : 1;
    g_array_unref(search.divisors);
}
