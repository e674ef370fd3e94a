/* Cartesian topologies. */
#include "sim/mpi/topo/cartesian.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/api/mpi/topo/args_topology.h"
#include "sim/mpi/comm/comm_create.h"

static const CommTopology *check_grid(Call *call, MPI_Comm handle)
{
    return check_topology(call, check_comm(call, handle), MPI_CART);
}

static void check_ndims(Call *call, int ndims, const int dims[])
{
    if (ndims < 0)
        call_fail(call, MPI_ERR_DIMS, "ndims is %d", ndims);
    CHECK_ARRAY(call, dims, ndims);
}

/* Returns the number of ranks in the grid. */
static int check_grid_dims(Call *call, const Comm *comm, int ndims, const int dims[],
                           const int periods[])
{
    check_ndims(call, ndims, dims);
    CHECK_ARRAY(call, periods, ndims);
    int64_t size = 1;
    for (int d = 0; d < ndims && !call_has_failed(call); d++) {
        size *= dims[d];
        if (dims[d] <= 0)
            call_fail(call, MPI_ERR_DIMS, "dims[%d] is %d", d, dims[d]);
        else if (size > comm->local->size)
            call_fail(call, MPI_ERR_ARG, "the product of dims exceeds the %d ranks of comm",
                      comm->local->size);
    }
    return (int)size;
}

static void check_coords_capacity(Call *call, const CommTopology *grid, int maxdims,
                                  const int coords[])
{
    if (grid && maxdims < grid->cart.ndims)
        call_fail(call, MPI_ERR_ARG, "maxdims is %d, but the topology has %d dimensions", maxdims,
                  grid->cart.ndims);
    CHECK_ARRAY(call, coords, grid ? grid->cart.ndims : 0);
}

static void create_grid(Call *call, MPI_Comm handle, int ndims, const int dims[],
                        const int periods[], MPI_Comm *comm_cart)
{
    Comm *parent = check_intracomm(call, handle);
    const int size = check_grid_dims(call, parent, ndims, dims, periods);
    CHECK_POINTER(call, comm_cart);
    if (comm_cart)
        *comm_cart = MPI_COMM_NULL;
    if (call_has_failed(call))
        return;
    Comm *comm = comm_create_from_first_ranks(call, parent, size);
    if (comm)
        comm->topology = cart_new(ndims, dims, periods, comm->rank);
    *comm_cart = comm_create_handle(call->mpi, comm);
}

static void map_grid(Call *call, MPI_Comm handle, int ndims, const int dims[], const int periods[],
                     int *newrank)
{
    const Comm *comm = check_intracomm(call, handle);
    const int size = check_grid_dims(call, comm, ndims, dims, periods);
    CHECK_POINTER(call, newrank);
    if (!call_has_failed(call))
        *newrank = comm_get_topology_rank(comm, size);
}

static void slice_grid(Call *call, MPI_Comm handle, const int remain_dims[], MPI_Comm *newcomm)
{
    Comm *parent = check_comm(call, handle);
    const CommTopology *grid = check_topology(call, parent, MPI_CART);
    CHECK_ARRAY(call, remain_dims, grid ? grid->cart.ndims : 0);
    CHECK_POINTER(call, newcomm);
    if (call_has_failed(call))
        return;
    int slice_index;
    CommTopology *subgrid = cart_create_subgrid(grid, remain_dims, &slice_index);
    Comm *comm = comm_split(call, parent, slice_index, parent->rank);
    if (comm)
        comm->topology = subgrid;
    else
        g_rc_box_release(subgrid);
    *newcomm = comm_create_handle(call->mpi, comm);
}

static void get_ndims(Call *call, MPI_Comm handle, int *ndims)
{
    const CommTopology *grid = check_grid(call, handle);
    CHECK_POINTER(call, ndims);
    if (!call_has_failed(call))
        *ndims = grid->cart.ndims;
}

static void get_grid(Call *call, MPI_Comm handle, int maxdims, int dims[], int periods[],
                     int coords[])
{
    const CommTopology *grid = check_grid(call, handle);
    check_coords_capacity(call, grid, maxdims, coords);
    CHECK_ARRAY(call, dims, grid ? grid->cart.ndims : 0);
    CHECK_ARRAY(call, periods, grid ? grid->cart.ndims : 0);
    if (call_has_failed(call))
        return;
    copy_ints(dims, maxdims, grid->cart.dims, grid->cart.ndims);
    copy_ints(periods, maxdims, grid->cart.periods, grid->cart.ndims);
    copy_ints(coords, maxdims, grid->cart.coords, grid->cart.ndims);
}

static void get_coords(Call *call, MPI_Comm handle, int rank, int maxdims, int coords[])
{
    const Comm *comm = check_comm(call, handle);
    const CommTopology *grid = check_topology(call, comm, MPI_CART);
    check_rank_range(call, rank, comm ? comm->local->size : 0, "rank");
    check_coords_capacity(call, grid, maxdims, coords);
    if (!call_has_failed(call))
        cart_get_coords(grid, rank, coords);
}

static void get_rank(Call *call, MPI_Comm handle, const int coords[], int *rank)
{
    const CommTopology *grid = check_grid(call, handle);
    CHECK_ARRAY(call, coords, grid ? grid->cart.ndims : 0);
    CHECK_POINTER(call, rank);
    if (call_has_failed(call))
        return;
    *rank = cart_get_rank(grid, coords);
    if (*rank == MPI_PROC_NULL)
        call_fail(call, MPI_ERR_ARG, "coords is out of range in a non-periodic dimension");
}

static void get_shifted_ranks(Call *call, MPI_Comm handle, int direction, int disp,
                              int *rank_source, int *rank_dest)
{
    const CommTopology *grid = check_grid(call, handle);
    if (grid && (direction < 0 || direction >= grid->cart.ndims))
        call_fail(call, grid->cart.ndims ? MPI_ERR_ARG : MPI_ERR_TOPOLOGY,
                  "direction is %d, but the topology has %d dimensions", direction,
                  grid->cart.ndims);
    CHECK_POINTER(call, rank_source);
    CHECK_POINTER(call, rank_dest);
    if (call_has_failed(call))
        return;
    *rank_source = cart_get_shifted_rank(grid, direction, -(int64_t)disp);
    *rank_dest = cart_get_shifted_rank(grid, direction, disp);
}

static void create_dims(Call *call, int nnodes, int ndims, int dims[])
{
    if (nnodes < 1)
        call_fail(call, MPI_ERR_ARG, "nnodes is %d", nnodes);
    check_ndims(call, ndims, dims);
    int free_dim_count = 0, remaining_factor = nnodes;
    for (int d = 0; d < ndims && !call_has_failed(call); d++) {
        if (dims[d] < 0 || (dims[d] > 0 && remaining_factor % dims[d] != 0))
            call_fail(call, MPI_ERR_DIMS, "dims[%d] is %d, which is not a positive divisor of %d",
                      d, dims[d], remaining_factor);
        else if (dims[d] > 0)
            remaining_factor /= dims[d];
        else
            free_dim_count++;
    }
    if (free_dim_count == 0 && remaining_factor != 1)
        call_fail(call, MPI_ERR_DIMS,
                  "dims has no zero element, and its product differs from nnodes, which is %d",
                  nnodes);
    if (call_has_failed(call) || free_dim_count == 0)
        return;

    g_autofree int *factors = g_new(int, free_dim_count);
    cart_compute_balanced_dims(remaining_factor, free_dim_count, factors);
    for (int d = 0, factor_index = 0; d < ndims; d++)
        if (dims[d] == 0)
            dims[d] = factors[factor_index++];
}

ENTRY(MPI_Cart_create,
      (MPI_Comm comm_old, int ndims, const int dims[], const int periods[],
       [[maybe_unused]] int reorder, MPI_Comm *comm_cart),
      create_grid(call, comm_old, ndims, dims, periods, comm_cart))
ENTRY(MPI_Cart_map, (MPI_Comm comm, int ndims, const int dims[], const int periods[], int *newrank),
      map_grid(call, comm, ndims, dims, periods, newrank))
ENTRY(MPI_Cart_sub, (MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm),
      slice_grid(call, comm, remain_dims, newcomm))
ENTRY(MPI_Cartdim_get, (MPI_Comm comm, int *ndims), get_ndims(call, comm, ndims))
ENTRY(MPI_Cart_get, (MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[]),
      get_grid(call, comm, maxdims, dims, periods, coords))
ENTRY(MPI_Cart_coords, (MPI_Comm comm, int rank, int maxdims, int coords[]),
      get_coords(call, comm, rank, maxdims, coords))
ENTRY(MPI_Cart_rank, (MPI_Comm comm, const int coords[], int *rank),
      get_rank(call, comm, coords, rank))
ENTRY(MPI_Cart_shift, (MPI_Comm comm, int direction, int disp, int *rank_source, int *rank_dest),
      get_shifted_ranks(call, comm, direction, disp, rank_source, rank_dest))
ENTRY(MPI_Dims_create, (int nnodes, int ndims, int dims[]), create_dims(call, nnodes, ndims, dims))
