/* OpenMP's target and teams constructs on a node without devices: all code runs on the host, so no
 * data is transferred. */
#include <string.h>

#include "sim/api/threads/omp_fortran.h"
#include "sim/threads/omp/region.h"
#include "sim/threads/omp/task.h"

static constexpr unsigned FLAG_NOWAIT = 1 << 0;
static constexpr unsigned FLAG_EXIT_DATA = 1 << 1;

#define MAP_PARAMETERS \
    size_t map_count, void **addresses, const size_t *sizes, const unsigned short *kinds
#define UNUSED_MAP_PARAMETERS                                             \
    [[maybe_unused]] size_t map_count, [[maybe_unused]] void **addresses, \
        [[maybe_unused]] const size_t *sizes, [[maybe_unused]] const void *kinds

/* GCC passes -1 without a device clause, and -2 for the host. */
static void check_device(Thread *thread, int device)
{
    enum { NO_DEVICE_CLAUSE = -1, HOST_FALLBACK = -2 };
    if (device == HOST_FALLBACK)
        return;
    if (device == NO_DEVICE_CLAUSE || device == OMP_DEFAULT_DEVICE)
        device = thread_get_omp_member(thread)->scope->controls.device;
    if (device == 0 || device == OMP_INITIAL_DEVICE)
        return;
    if (process_get_omp_settings(thread->process)->requires_offload)
        omp_reject_call("omp target", "OMP_TARGET_OFFLOAD is mandatory, and nodes have no devices");
    if (device == OMP_INVALID_DEVICE)
        omp_reject_call("omp target", "the device number is omp_invalid_device");
}

/* Returns the value of the thread_limit clause, or 0. Each entry of the null-terminated `arguments`
 * holds a device type, an identifier and a value; a large value is in the next entry. */
static int parse_thread_limit(const intptr_t *arguments)
{
    enum { DEVICE_TYPE_MASK = 0x7f, VALUE_FOLLOWS = 0x80, NUM_TEAMS = 1, THREAD_LIMIT = 2 };
    int thread_limit = 0;
    while (arguments && *arguments) {
        const intptr_t entry = *arguments++;
        const intptr_t value = (entry & VALUE_FOLLOWS) ? *arguments++ : entry >> 16;
        const int identifier = (uint8_t)(entry >> 8);
        if ((entry & DEVICE_TYPE_MASK) || identifier == NUM_TEAMS)
            continue;
        if (identifier != THREAD_LIMIT)
            omp_reject_call("GOMP_target_ext", "the compiler passed the unknown argument %d",
                            identifier);
        thread_limit = (int)CLAMP(value, 0, INT_MAX);
    }
    return thread_limit;
}

/* The data of a target task. The copies of the firstprivate items follow `addresses`. */
typedef struct {
    void (*function)(void *);
    int thread_limit;
    void *addresses[];
} TargetTask;

typedef struct {
    void (*function)(void *);
    int thread_limit;
    size_t map_count;
    void **addresses;
    const size_t *sizes;
    /* The low byte is the map type, and the high byte is log2 of the alignment. nullptr if no item
     * is firstprivate. */
    const unsigned short *kinds;
} TargetConstruct;

/* Returns the alignment of item `index` if it needs a private copy, and otherwise 0. */
static size_t get_copy_alignment(const TargetConstruct *construct, size_t index)
{
    constexpr int MAP_FIRSTPRIVATE = 12;
    return construct->kinds && (construct->kinds[index] & 0xff) == MAP_FIRSTPRIVATE &&
                   construct->addresses[index]
               ? (size_t)1 << (construct->kinds[index] >> 8)
               : 0;
}

/* Replaces the addresses of the firstprivate items in the compiler's array too, since an attach
 * item points into that array: to the descriptor of the Fortran array whose data precedes the item.
 */
static void copy_target_data(void *destination, void *source)
{
    constexpr int MAP_ATTACH = 0x50;
    const TargetConstruct *construct = source;
    void **addresses = construct->addresses;
    TargetTask *task = destination;
    *task = (TargetTask){ construct->function, construct->thread_limit };
    char *copy = (char *)&task->addresses[construct->map_count];
    for (size_t i = 0; i < construct->map_count; i++) {
        const size_t alignment = get_copy_alignment(construct, i);
        if (alignment > 0) {
            copy += -(uintptr_t)copy % alignment;
            addresses[i] = memcpy(copy, addresses[i], construct->sizes[i]);
            copy += construct->sizes[i];
            if (i + 1 < construct->map_count && (construct->kinds[i + 1] & 0xff) == MAP_ATTACH)
                (*(void ***)addresses[i + 1])[construct->sizes[i + 1]] = addresses[i];
        }
        task->addresses[i] = addresses[i];
    }
}

static void run_target_task(void *data)
{
    TargetTask *task = data;
    Thread *thread = thread_enter("omp target", (const char *)task->function + 1);
    region_run_initial(thread, (OmpBody){ task->function, (void *)task->addresses },
                       task->thread_limit);
    thread_leave(thread);
}

static void spawn_target_task(Thread *thread, int device, TargetConstruct construct, unsigned flags,
                              void **depend)
{
    omp_check_flags("GOMP_target_ext", flags, FLAG_NOWAIT);
    check_device(thread, device);
    size_t data_bytes = sizeof(TargetTask) + construct.map_count * sizeof(void *);
    for (size_t i = 0; i < construct.map_count; i++)
        if (get_copy_alignment(&construct, i) > 0)
            data_bytes += construct.sizes[i] + get_copy_alignment(&construct, i);
    task_spawn(thread_get_omp_member(thread), &(TaskSpec){ .body = { run_target_task, &construct },
                                                           .copy = copy_target_data,
                                                           .data_bytes = data_bytes,
                                                           .data_alignment = alignof(TargetTask),
                                                           .deferrable = flags & FLAG_NOWAIT,
                                                           .dependences = depend });
}

OMP_ACTION(GOMP_target_ext, omp target,
           (int device, void (*function)(void *), MAP_PARAMETERS, unsigned flags, void **depend,
            const intptr_t *arguments),
           spawn_target_task(thread, device,
                             (TargetConstruct){ function, parse_thread_limit(arguments), map_count,
                                                addresses, sizes, kinds },
                             flags, depend))

#define DEFINE_DATA_TRANSFER(name, construct, known_flags)                         \
    OMP_ACTION(name, construct,                                                    \
               (int device, UNUSED_MAP_PARAMETERS, unsigned flags, void **depend), \
               omp_check_flags(#name, flags, known_flags);                         \
               check_device(thread, device);                                       \
               task_spawn_empty(thread_get_omp_member(thread), depend, (flags & FLAG_NOWAIT)))

DEFINE_DATA_TRANSFER(GOMP_target_update_ext, omp target update, FLAG_NOWAIT)
DEFINE_DATA_TRANSFER(GOMP_target_enter_exit_data, omp target data, FLAG_NOWAIT | FLAG_EXIT_DATA)

OMP_ACTION(GOMP_target_data_ext, omp target data, (int device, UNUSED_MAP_PARAMETERS),
           check_device(thread, device))

OMP_FUNCTION(void, GOMP_target_end_data, (void))
{
}

/* GCC before version 6 calls these three functions instead. */
OMP_ACTION(GOMP_target, omp target,
           (int device, void (*function)(void *), [[maybe_unused]] const void *table,
            size_t map_count, void **addresses),
           spawn_target_task(thread, device,
                             (TargetConstruct){ .function = function,
                                                .map_count = map_count,
                                                .addresses = addresses },
                             0, nullptr))
OMP_ACTION(GOMP_target_data, omp target data, (int device), check_device(thread, device))
OMP_ACTION(GOMP_target_update, omp target update, (int device), check_device(thread, device))

OMP_FUNCTION(void *, GOMP_target_map_indirect_ptr, (void *function))
{
    return function;
}

/* A program that was built for offloading registers device images, which no device will load. */
#define DEFINE_IMAGE_REGISTRATION(name) \
    OMP_FUNCTION(void, name, (void))    \
    {                                   \
    }

DEFINE_IMAGE_REGISTRATION(GOMP_offload_register)
DEFINE_IMAGE_REGISTRATION(GOMP_offload_register_ver)
DEFINE_IMAGE_REGISTRATION(GOMP_offload_unregister)
DEFINE_IMAGE_REGISTRATION(GOMP_offload_unregister_ver)

/* The teams of a league run sequentially, as in libgomp. Inside a target region, GCC calls this
 * function before each team, until it returns false. */
OMP_FUNCTION(bool, GOMP_teams4,
             (unsigned min_team_count, [[maybe_unused]] unsigned max_team_count,
              unsigned thread_limit, bool is_first_call))
{
    OmpMember *member = thread_get_omp_member(thread_current);
    OmpTeam *root = member->team->root;
    if (thread_limit > 0)
        member->scope->controls.thread_limit = MIN(thread_limit, INT_MAX);
    root->league_size = MAX(min_team_count, 1);
    root->league_rank = is_first_call ? 0 : root->league_rank + 1;
    return root->league_rank < root->league_size;
}

/* GCC before version 12 calls this function once instead. */
OMP_FUNCTION(void, GOMP_teams, ([[maybe_unused]] unsigned max_team_count, unsigned thread_limit))
{
    GOMP_teams4(1, 1, thread_limit, true);
}

/* `team_count` and `thread_limit` are 0 without their clauses. */
static void run_host_teams(OmpMember *member, OmpBody body, unsigned team_count,
                           unsigned thread_limit)
{
    constexpr int LIBGOMP_DEFAULT_TEAM_COUNT = 3;
    const ProcessOmp *omp = process_get_omp_settings(member->thread->process);
    const OmpControls outer_controls = member->scope->controls;
    if (team_count == 0)
        team_count = omp->team_count > 0 ? omp->team_count : LIBGOMP_DEFAULT_TEAM_COUNT;
    if (thread_limit == 0)
        thread_limit = omp->teams_thread_limit;
    for (bool is_first = true; GOMP_teams4(team_count, team_count, thread_limit, is_first);
         is_first = false) {
        member_call_body(member, body);
        member->scope->controls = outer_controls;
    }
    member->scope->controls = outer_controls;
    member->team->root->league_size = 1;
    member->team->root->league_rank = 0;
}

OMP_ACTION(GOMP_teams_reg, omp teams,
           (void (*function)(void *), void *data, unsigned team_count, unsigned thread_limit,
            unsigned flags),
           omp_check_flags("GOMP_teams_reg", flags, 0);
           run_host_teams(thread_get_omp_member(thread), (OmpBody){ function, data }, team_count,
                          thread_limit))

OMP_GETTER(omp_get_num_teams, member->team->root->league_size)
OMP_GETTER(omp_get_team_num, member->team->root->league_rank)
OMP_GETTER(omp_get_max_teams, process_get_omp_settings(member->thread->process)->team_count)
OMP_GETTER(omp_get_teams_thread_limit,
           process_get_omp_settings(member->thread->process)->teams_thread_limit)
OMP_SETTER(
    omp_set_num_teams, team_count,
    if (team_count >= 0) process_get_omp_settings(member->thread->process)->team_count = team_count)
OMP_SETTER(omp_set_teams_thread_limit, thread_limit,
           if (thread_limit >= 0) process_get_omp_settings(member->thread->process)
               ->teams_thread_limit = thread_limit)
