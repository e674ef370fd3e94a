#include "sim/mpi/init/world.h"

#include "sim/mpi/core/mpi_job.h"
#include "sim/mpi/init/finalize_barrier.h"
#include "sim/mpi/init/session.h"
#include "sim/net/wireup/wireup.h"

static Comm *create_predefined_comm(MpiProcess *mpi, Membership membership, MPI_Comm handle,
                                    const char *name)
{
    Comm *comm = comm_new(membership, mpi->world_session, errhandler_get_initial(mpi));
    comm->errors.handle = handle;
    comm->name = g_strdup(name);
    return comm;
}

void world_init(Call *call, int thread_level)
{
    MpiProcess *mpi = call->mpi;
    Session *session = mpi->world_session = session_open(call, thread_level, nullptr);
    const MpiJob *job = job_get_mpi_state(mpi->process->job);
    const int rank = mpi->process->rank;
    mpi->initialized = true;
    mpi->main_thread = call->thread;
    wireup_connect_process(call->thread, rank_map_get_process_set(job->world));
    mpi->world =
        create_predefined_comm(mpi, (Membership){ job->world_id, job->world, nullptr, rank },
                               MPI_COMM_WORLD, "MPI_COMM_WORLD");

    RankMap *self_map = rank_map_new(1);
    self_map->members[0] = mpi->endpoint;
    mpi->self = create_predefined_comm(
        mpi, (Membership){ mpi_allocate_id(mpi->shared), self_map, nullptr, 0 }, MPI_COMM_SELF,
        "MPI_COMM_SELF");
    rank_map_unref(self_map);

    if (job->parent_setup) {
        mpi->parent = intercomm_setup_create_comm(call, job->parent_setup, job->world, rank,
                                                  session, errhandler_get_initial(mpi));
        mpi->parent->name = g_strdup("MPI_COMM_PARENT");
        comm_create_handle(mpi, mpi->parent);
    }
}

void world_finalize(Call *call)
{
    MpiProcess *mpi = call->mpi;
    attributes_clear(call, &mpi->self->attributes, MPI_COMM_SELF);
    attributes_clear(call, &mpi->world->attributes, MPI_COMM_WORLD);
    if (call_has_failed(call))
        return;
    finalize_barrier_wait(call);
    g_clear_pointer(&mpi->self, comm_unref);
    g_clear_pointer(&mpi->world, comm_unref);
    mpi->finalized = true;
    session_close(call, mpi->world_session);
}
