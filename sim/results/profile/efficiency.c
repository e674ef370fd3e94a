#include "sim/results/profile/efficiency.h"

#include "sim/runtime/process_list.h"

/* The maximum or sum over the threads of one process. */
typedef struct {
    Picoseconds start_ps, end_ps, max_mpi_ps, max_startup_ps;
    double work_ps, max_work_ps;
} ProcessTimes;

static double divide_times(double numerator_ps, double denominator_ps)
{
    return denominator_ps > 0 ? CLAMP(numerator_ps / denominator_ps, 0, 1) : 1;
}

static void add_thread_times(ProcessTimes *times, const ThreadProfile *profile)
{
    if (profile->thread->index == 0)
        times->start_ps = profile->start_ps;
    times->end_ps = MAX(times->end_ps, path_get_end(profile->path));
    times->max_mpi_ps = MAX(times->max_mpi_ps, profile->mpi_ps);
    times->max_startup_ps = MAX(times->max_startup_ps, profile->startup_ps);
    times->work_ps += (double)profile->work_ps;
    times->max_work_ps = MAX(times->max_work_ps, (double)profile->work_ps);
}

json_t *efficiency_encode(const Simulation *simulation, double run_ps)
{
    int process_count = 0;
    FOR_EACH_PROCESS (process, simulation)
        process_count++;
    g_autofree ProcessTimes *times = g_new0(ProcessTimes, process_count);
    double ideal_ps = 0;
    for (guint i = 0; i < thread_profiles->len; i++) {
        const ThreadProfile *profile = thread_profiles->pdata[i];
        add_thread_times(&times[profile->thread->process->id], profile);
        ideal_ps = MAX(ideal_ps, (double)profile->ideal_ps);
    }

    double mean_outside_ps = 0, max_outside_ps = 0, mean_work_ps = 0, mean_max_work_ps = 0;
    for (const ProcessTimes *process = times; process < times + process_count; process++) {
        const double outside_mpi_ps = (double)(process->end_ps - process->start_ps -
                                               process->max_mpi_ps - process->max_startup_ps);
        mean_outside_ps += MAX(outside_mpi_ps, process->max_work_ps) / process_count;
        max_outside_ps = MAX(max_outside_ps, MAX(outside_mpi_ps, process->max_work_ps));
        mean_work_ps += process->work_ps / (double)simulation->stats.threads.peak;
        mean_max_work_ps += process->max_work_ps / process_count;
    }
    ideal_ps = MAX(ideal_ps, max_outside_ps);
    const double load_balance = divide_times(mean_outside_ps, max_outside_ps);
    const double serialization = divide_times(max_outside_ps, ideal_ps);
    const double transfer = divide_times(ideal_ps, run_ps);
    const double openmp_load_balance = divide_times(mean_work_ps, mean_max_work_ps);
    const double openmp_sync = divide_times(mean_max_work_ps, mean_outside_ps);
    const double mpi = load_balance * serialization * transfer;
    const double openmp = openmp_load_balance * openmp_sync;
    return json_pack("{sf sf sf sf sf sf sf sf}", "parallel", mpi * openmp, "mpi", mpi,
                     "load_balance", load_balance, "serialization", serialization, "transfer",
                     transfer, "openmp", openmp, "openmp_load_balance", openmp_load_balance,
                     "openmp_communication", openmp_sync);
}
