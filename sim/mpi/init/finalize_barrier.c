#include "sim/mpi/init/finalize_barrier.h"

#include "sim/mpi/core/mpi_job.h"
#include "sim/mpi/core/progress.h"
#include "sim/runtime/profile/profiler.h"

static void release_barrier(MpiJob *job)
{
    g_autoptr(GPtrArray) threads = g_steal_pointer(&job->finalizing_threads);
    for (guint i = 0; i < threads->len; i++) {
        if (job->last_finalize_dependence)
            profile_add_dependence(threads->pdata[i], job->last_finalize_dependence);
        thread_wake(threads->pdata[i], MAX(job->last_finalize_ps, engine_get_time()));
    }
}

void finalize_barrier_wait(Call *call)
{
    MpiJob *job = job_find_mpi(call->thread->process->job);
    if (!job->finalizing_threads)
        job->finalizing_threads = g_ptr_array_new();
    job->last_finalize_ps = MAX(job->last_finalize_ps, call->thread->clock_ps);
    if (profile_is_on()) {
        Dependence position = profile_get_position(call->thread, call->thread->clock_ps);
        position.kind = WAIT_COLLECTIVE;
        dependence_merge(&job->last_finalize_dependence, &position);
        profile_add_dependence(call->thread, job->last_finalize_dependence);
    }
    if ((int)job->finalizing_threads->len + 1 == job->world->size) {
        release_barrier(job);
        thread_advance_clock(call->thread, TIME_NETWORK, job->last_finalize_ps);
        return;
    }
    g_ptr_array_add(job->finalizing_threads, call->thread);
    progress_block_thread(call->thread, call->mpi->endpoint, &(Wait){ TIME_NETWORK, nullptr });
}

bool finalize_barrier_try_release(Job *job)
{
    if (!job_find_mpi(job) || !job_find_mpi(job)->finalizing_threads)
        return false;
    GPtrArray *threads = job_find_mpi(job)->finalizing_threads;
    int missing_count = job->size;
    for (int rank = 0; rank < job->size; rank++)
        missing_count -= job->processes[rank].ended;
    for (guint i = 0; i < threads->len; i++)
        missing_count -= !((Thread *)threads->pdata[i])->process->ended;
    if (missing_count == 0)
        release_barrier(job_find_mpi(job));
    return missing_count == 0;
}
