#include "sim/mpi/core/mpi_process.h"

DEFINE_ATTACHMENT(Process, process_find_mpi)

DEFINE_ATTACHMENT(Simulation, simulation_find_mpi)

MpiProcess *mpi_process_new(Process *process)
{
    Simulation *simulation = process->simulation;
    if (!simulation_find_mpi(simulation))
        simulation_attach_mpi(simulation, g_new0(MpiShared, 1));
    process_attach_mpi(process, g_new(MpiProcess, 1));
    *process_find_mpi(process) = (MpiProcess){ .process = process,
                                               .shared = simulation_find_mpi(simulation),
                                               .region_start_ps = NEVER };
    return process_find_mpi(process);
}
