/* Per-job MPI state: the world group and the connection to the spawning job. */
#pragma once

#include "sim/mpi/comm/intercomm_setup.h"

typedef struct MpiJob {
    RankMap *world;
    uint64_t world_id;
    IntercommSetup *parent_setup;  /* nullptr unless the job was spawned */
    GPtrArray *finalizing_threads; /* the threads blocked in MPI_Finalize */
    struct Dependence *last_finalize_dependence;
    Picoseconds last_finalize_ps; /* the latest time at which a thread entered the barrier */
    struct Psets *psets;          /* created on first use */
} MpiJob;

DECLARE_ATTACHMENT(Job, MpiJob, job_find_mpi, job_attach_mpi)

MpiJob *job_get_mpi_state(Job *job);
