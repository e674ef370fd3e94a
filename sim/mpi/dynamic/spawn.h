/* Launching a job from inside a run. */
#pragma once

#include "sim/mpi/comm/intercomm_setup.h"

typedef struct {
    const char *command;
    char **arguments; /* without the command; may be nullptr */
    int process_count;
    const Info *hints; /* the keys wdir, path, host and mpi_initial_errhandler are supported */
} SpawnCommand;

/* Called by the root of a spawn: charges the spawn time and launches `commands` as one job. Returns
 * a new reference to the intercommunicator setup, or fails `call` and returns nullptr. */
IntercommSetup *spawn_job(Call *call, Comm *parent_comm, const SpawnCommand *commands,
                          int command_count);
