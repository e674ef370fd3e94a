/* Makes the call that the argument names, which ends the run or depends on the environment. */
#include <omp.h>
#include <stdint.h>
#include <string.h>

typedef void Body(void *data);

void GOMP_task(Body *, void *, void *, long, long, bool, unsigned flags, void **, int, void *);
void GOMP_taskloop(Body *, void *, void *, long, long, unsigned flags, unsigned long, int, long,
                   long, long);
void GOMP_parallel(Body *, void *, unsigned, unsigned flags);
void GOMP_target_ext(int, Body *, size_t, void **, size_t *, unsigned short *, unsigned flags,
                     void **, void **arguments);
void GOMP_teams_reg(Body *, void *, unsigned, unsigned, unsigned flags);
bool GOMP_cancel(int construct, bool);
bool GOMP_loop_start(long, long, long, long kind, long, long *, long *, void *, void *);

static void do_nothing([[maybe_unused]] void *data)
{
}

static void pass_unknown_flag(const char *name)
{
    if (strcmp(name, "task_flag") == 0)
        GOMP_task(do_nothing, nullptr, nullptr, 0, 1, true, 1 << 20, nullptr, 0, nullptr);
    if (strcmp(name, "taskloop_flag") == 0)
        GOMP_taskloop(do_nothing, (long[2]){ 0 }, nullptr, 16, 8, 1 << 20, 0, 0, 0, 1, 1);
    if (strcmp(name, "parallel_flag") == 0)
        GOMP_parallel(do_nothing, nullptr, 2, 8);
    if (strcmp(name, "target_flag") == 0)
        GOMP_target_ext(-1, do_nothing, 0, nullptr, nullptr, nullptr, 16, nullptr, nullptr);
    if (strcmp(name, "target_argument") == 0)
        GOMP_target_ext(-1, do_nothing, 0, nullptr, nullptr, nullptr, 0, nullptr,
                        (void *[]){ (void *)0x900, nullptr });
    if (strcmp(name, "teams_flag") == 0)
        GOMP_teams_reg(do_nothing, nullptr, 1, 1, 1);
    if (strcmp(name, "cancel_flag") == 0)
        GOMP_cancel(16, true);
    if (strcmp(name, "schedule_kind") == 0)
        GOMP_loop_start(0, 1, 1, 7, 0, nullptr, nullptr, nullptr, nullptr);
}

static void use_invalid_depend_object(const char *name)
{
    omp_depend_t object;
#pragma omp depobj(object) depend(in : name)
    if (strcmp(name, "dependence_kind") == 0)
        memcpy((char *)&object + sizeof(void *), &(intptr_t){ 6 }, sizeof(intptr_t));
    if (strcmp(name, "destroyed_depend_object") == 0) {
#ifndef __clang__ /* clang-tidy accepts neither form of the destroy clause */
#pragma omp depobj(object) destroy(object)
#endif
    }
#pragma omp task depend(depobj : object)
    do_nothing(nullptr);
}

int main([[maybe_unused]] int argc, char **argv)
{
    const char *name = argv[1];
    pass_unknown_flag(name);
    use_invalid_depend_object(name);
    if (strcmp(name, "invalid_device") == 0)
        omp_set_default_device(omp_invalid_device);
#pragma omp target
    do_nothing(nullptr);
    if (strcmp(name, "fulfilled_event") == 0) {
        omp_event_handle_t event;
#pragma omp task detach(event)
        omp_fulfill_event(event); // NOLINT(clang-analyzer-core.CallAndMessage): set by detach
        omp_fulfill_event(event);
    }
    if (strcmp(name, "interop") == 0) {
        omp_interop_t interop;
#pragma omp interop init(target : interop)
    }
    if (strcmp(name, "affinity_format") == 0)
        omp_display_affinity("%q");
    if (strcmp(name, "allocate") == 0) {
        char *volatile block = omp_alloc(64 << 20, omp_null_allocator);
        memset(block, 1, 64 << 20);
    }
    if (strcmp(name, "error_directive") == 0) {
#pragma omp error at(execution) severity(warning) message("first")
#pragma omp error at(execution)
    }
    return 0;
}
