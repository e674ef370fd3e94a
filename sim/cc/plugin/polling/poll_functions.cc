#include "sim/cc/plugin/polling/poll_functions.h"

#include <initializer_list>
#include <string_view>

namespace
{

using NameList = std::initializer_list<std::string_view>;

struct FunctionGroup {
    PollFunction kind;
    NameList names;
};

/* In lower case, and without leading or trailing underscores. */
// clang-format off
const FunctionGroup FUNCTION_GROUPS[] = {
    { PollFunction::CONSTANT,
      { "mpi_comm_rank", "mpi_comm_size", "mpi_wtick", "omp_get_thread_num", "omp_get_num_threads",
        "pthread_self", "thrd_current" } },
    { PollFunction::POLL,
      { "mpi_test", "mpi_testall", "mpi_testany", "mpi_testsome", "mpi_request_get_status",
        "mpi_request_get_status_all", "mpi_request_get_status_any", "mpi_request_get_status_some",
        "mpi_iprobe", "mpi_improbe", "mpi_parrived", "mpi_win_test", "mpi_win_sync",
        "mpi_win_flush", "mpi_win_flush_all", "mpi_win_flush_local", "mpi_win_flush_local_all",
        "mpix_stream_progress", "sched_yield", "pthread_yield", "thrd_yield", "sem_trywait",
        "pthread_tryjoin_np", "pthread_testcancel", "gomp_cancellation_point",
        "clock_gettime", "gettimeofday", "timespec_get", "time", "clock",
        "gfortran_system_clock_4", "gfortran_system_clock_8",
        "znst6chrono3_v212steady_clock3nowev", "znst6chrono3_v212system_clock3nowev" } },
    { PollFunction::TIMER, { "mpi_wtime", "omp_get_wtime" } },
    { PollFunction::LOCK,
      { "pthread_mutex_lock", "pthread_mutex_trylock", "pthread_spin_lock", "pthread_spin_trylock",
        "pthread_rwlock_rdlock", "pthread_rwlock_wrlock", "pthread_rwlock_tryrdlock",
        "pthread_rwlock_trywrlock", "mtx_lock", "mtx_trylock", "omp_set_lock", "omp_test_lock",
        "omp_set_nest_lock", "omp_test_nest_lock", "gomp_critical_start",
        "gomp_critical_name_start" } },
    { PollFunction::UNLOCK,
      { "pthread_mutex_unlock", "pthread_spin_unlock", "pthread_rwlock_unlock", "mtx_unlock",
        "omp_unset_lock", "omp_unset_nest_lock", "gomp_critical_end", "gomp_critical_name_end" } },
    { PollFunction::SLEEP, { "sleep", "usleep", "nanosleep", "thrd_sleep" } },
    { PollFunction::TASK_YIELD, { "gomp_taskyield" } },
};
// clang-format on

const NameList OPAQUE_PREFIXES = { "mpi_", "mpix_", "gomp_", "omp_", "pthread_", "gfortran_" };

const NameList POLL_WRAPPER_INFIXES = { "mpi_test", "mpitest", "testall", "testany",
                                        "testsome", "iprobe",  "improbe" };

std::string normalize_name(tree declaration)
{
    std::string name = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(declaration));
    std::ranges::transform(name, name.begin(), [](char letter) { return TOLOWER(letter); });
    name.erase(0, name.find_first_not_of("*_"));
    name.erase(name.find_last_not_of('_') + 1);
    if (name.starts_with("pmpi"))
        name.erase(0, 1);
    if (name.ends_with("_f08"))
        name.erase(name.rfind('_'));
    return name;
}

} // namespace

PollFunction classify_poll_function(tree declaration)
{
    const std::string name = normalize_name(declaration);
    for (const FunctionGroup &group : FUNCTION_GROUPS)
        if (std::ranges::find(group.names, name) != group.names.end())
            return group.kind;
    const auto is_prefix = [&](std::string_view prefix) { return name.starts_with(prefix); };
    return std::ranges::any_of(OPAQUE_PREFIXES, is_prefix) ? PollFunction::OPAQUE
                                                           : PollFunction::UNKNOWN;
}

bool has_poll_wrapper_name(tree declaration)
{
    const std::string name = normalize_name(declaration);
    return std::ranges::any_of(POLL_WRAPPER_INFIXES, [&](std::string_view infix) {
        return name.find(infix) != name.npos;
    });
}
