/* Host files in the formats of Open MPI, MPICH, Slurm, PBS and Grid Engine. */
#pragma once

#include "sim/platform/platform.h"

typedef struct {
    const HostGroup *group;
    int host_index;
    int slot_count; /* 0 for one slot per core; repeated names are summed */
    const char
        *alias; /* the host's name in the file; nullptr if the file uses the platform's name */
} HostEntry;

/* One occurrence of a host in the file, which takes `slot_count` consecutive ranks. */
typedef struct {
    int entry_index, slot_count;
} SlotRun;

/* Returns a non-empty array of HostEntry in order of first occurrence in the file at `path`, or
 * nullptr with `error` set. Sets `slot_runs` to a new array of SlotRun if the file's format defines
 * the order of ranks, and otherwise to nullptr. */
GArray *hostfile_read(const char *path, const Platform *platform, GArray **slot_runs,
                      GError **error);
