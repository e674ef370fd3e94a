/* Initializing and finalizing the world model, and querying the library and the machine. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/base/diag.h"
#include "sim/mpi/init/session.h"
#include "sim/mpi/init/world.h"
#include "sim/runtime/job.h"
#include "sim/runtime/polling/poll.h"

static void init_world(Call *call, int required, int *provided)
{
    CHECK_POINTER(call, provided);
    if (required != MPI_THREAD_SINGLE && required != MPI_THREAD_FUNNELED &&
        required != MPI_THREAD_SERIALIZED && required != MPI_THREAD_MULTIPLE)
        call_fail(call, MPI_ERR_ARG, "required is %d, which is not a thread level", required);
    if (call->mpi->initialized)
        call_fail(call, MPI_ERR_OTHER, "MPI_Init has already been called");
    if (call_has_failed(call))
        return;
    world_init(call, required);
    *provided = required;
}

static bool check_world_model(Call *call)
{
    if (!call->mpi->world)
        call_fail(call, MPI_ERR_OTHER, "%s must be called between MPI_Init and MPI_Finalize",
                  call->name);
    return !call_has_failed(call);
}

static void abort_run(Call *call, int code)
{
    Process *process = call->thread->process;
    thread_sync(call->thread);
    process_flush_all_output(process->simulation);
    g_autofree char *name = process_format_name(process);
    g_autofree char *source_location = process_format_location(process, call->thread->call_site);
    diag_print("%s called MPI_Abort with code %d at %s", name, code, source_location);
    /* An exit status has 8 bits; a `code` such as 256 must not be truncated to 0. */
    simulation_abort(process->simulation, RUN_FAILED, code == 0 || code & 0xff ? code & 0xff : 1);
}

static void control_profiling(Call *call, int level)
{
    MpiProcess *mpi = call->mpi;
    if (level == 1) {
        if (mpi->region_start_ps == NEVER)
            thread_sum_category_times(mpi->process, mpi->category_times_at_region_start_ps);
        mpi->region_start_ps = MIN(mpi->region_start_ps, call->thread->clock_ps);
    } else if (level == 0 && mpi->region_start_ps != NEVER) {
        RunStats *stats = &mpi->process->simulation->stats;
        mpi->region_duration_ps += MAX(0, call->thread->clock_ps - mpi->region_start_ps);
        mpi->region_start_ps = NEVER;
        stats->region_ps = MAX(stats->region_ps, mpi->region_duration_ps);
        Picoseconds category_times_ps[TIME_CATEGORY_COUNT];
        thread_sum_category_times(mpi->process, category_times_ps);
        for (TimeCategory category = 0; category < TIME_CATEGORY_COUNT; category++)
            stats->region_category_time_s[category] += ps_to_seconds(
                category_times_ps[category] - mpi->category_times_at_region_start_ps[category]);
    }
}

static void finalize_world(Call *call)
{
    control_profiling(call, 0);
    if (check_world_model(call))
        world_finalize(call);
}

static void store_version(Call *call, int major, int minor, int *version, int *subversion)
{
    store_int(call, version, major);
    store_int(call, subversion, minor);
}

static void store_info(Call *call, MPI_Info *info, const char *const pairs[][2], size_t pair_count)
{
    CHECK_POINTER(call, info);
    if (call_has_failed(call))
        return;
    Info *new_info = info_new();
    for (size_t i = 0; i < pair_count; i++)
        info_set(new_info, pairs[i][0], pairs[i][1]);
    *info = info_create_handle(call->mpi, new_info);
}

static void get_abi_info(Call *call, MPI_Info *info)
{
    static const char *const sizes[][2] = { { "mpi_aint_size", "8" },
                                            { "mpi_count_size", "8" },
                                            { "mpi_offset_size", "8" } };
    static_assert(sizeof(MPI_Aint) == 8, "epsim requires a 64-bit host");
    store_info(call, info, sizes, G_N_ELEMENTS(sizes));
}

ENTRY_ANY_TIME(MPI_Init, ([[maybe_unused]] int *argc, [[maybe_unused]] char ***argv),
               init_world(call, MPI_THREAD_SINGLE, &(int){ 0 }))
ENTRY_ANY_TIME(MPI_Init_thread,
               ([[maybe_unused]] int *argc, [[maybe_unused]] char ***argv, int required,
                int *provided),
               init_world(call, required, provided))
ENTRY(MPI_Finalize, (void), finalize_world(call))
ENTRY_ANY_TIME(MPI_Initialized, (int *flag), store_int(call, flag, call->mpi->initialized))
ENTRY_ANY_TIME(MPI_Finalized, (int *flag), store_int(call, flag, call->mpi->finalized))
ENTRY_ANY_TIME(MPI_Query_thread, (int *provided),
               store_int(call, provided,
                         call->mpi->world ? call->mpi->world_session->thread_level
                                          : call->mpi->thread_level))
ENTRY_ANY_TIME(MPI_Is_thread_main, (int *flag),
               store_int(call, flag, call->thread == call->mpi->main_thread))
ENTRY_ANY_TIME(MPI_Abort, ([[maybe_unused]] MPI_Comm comm, int errorcode),
               abort_run(call, errorcode))
ENTRY_ANY_TIME(MPI_Pcontrol, (const int level, ...), control_profiling(call, level))

ENTRY_ANY_TIME(MPI_Get_version, (int *version, int *subversion),
               store_version(call, MPI_VERSION, MPI_SUBVERSION, version, subversion))
ENTRY_ANY_TIME(MPI_Abi_get_version, (int *abi_major, int *abi_minor),
               store_version(call, MPI_ABI_VERSION, MPI_ABI_SUBVERSION, abi_major, abi_minor))
ENTRY_ANY_TIME(MPI_Abi_get_info, (MPI_Info * info), get_abi_info(call, info))
ENTRY_ANY_TIME(MPI_Get_library_version, (char *version, int *resultlen),
               store_string(call, version, resultlen, MPI_MAX_LIBRARY_VERSION_STRING,
                            "epsim " EPSIM_VERSION))
ENTRY_ANY_TIME(MPI_Get_processor_name, (char *name, int *resultlen),
               store_string(call, name, resultlen, MPI_MAX_PROCESSOR_NAME,
                            call->thread->process->slot.node->name))

PLAIN_ENTRY(double, MPI_Wtime, (void))
{
    Thread *thread = THREAD_ENTER("MPI_Wtime");
    const double now_s = ps_to_seconds(poll_read_clock(thread));
    thread_leave(thread);
    return now_s;
}

PLAIN_ENTRY(double, MPI_Wtick, (void))
{
    return ps_to_seconds(NANOSECOND);
}
