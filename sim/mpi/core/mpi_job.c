#include "sim/mpi/core/mpi_job.h"

DEFINE_ATTACHMENT(Job, job_find_mpi)

MpiJob *job_get_mpi_state(Job *job)
{
    if (!job_find_mpi(job)) {
        job_attach_mpi(job, g_new0(MpiJob, 1));
        job_find_mpi(job)->world = rank_map_new(job->size);
        for (int rank = 0; rank < job->size; rank++)
            job_find_mpi(job)->world->members[rank] = process_get_endpoint(&job->processes[rank]);
        job_find_mpi(job)->world_id = mpi_allocate_id(simulation_find_mpi(job->simulation));
    }
    return job_find_mpi(job);
}
