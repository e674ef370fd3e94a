/* The global definitions of an OTF2 archive. A node is a system tree node, a process a location
 * group and an MPI rank, and a thread a location. A state at one call site is a region. */
#pragma once

#include "traces/writers/otf2_archive.h"
#include "traces/writers/writer.h"

typedef struct Otf2Definitions Otf2Definitions;

Otf2Definitions *otf2_definitions_new(OTF2_Archive *archive);

/* Writes the remaining definitions and frees `definitions`. No event file may be open. */
void otf2_definitions_finish(Otf2Definitions *definitions, Picoseconds start_ps,
                             Picoseconds end_ps);

/* Returns the reference of `container`, which counts the containers of its kind. */
uint32_t otf2_define_container(Otf2Definitions *definitions, const TraceContainer *container);

/* Returns the reference of the container `id`, or OTF2_UNDEFINED_UINT32 if it is not defined. */
uint32_t otf2_get_reference(const Otf2Definitions *definitions, TraceId id);

/* Returns the first thread of the process `id`, which represents its rank. */
TraceId otf2_get_main_thread(const Otf2Definitions *definitions, TraceId id);

void otf2_set_event_count(Otf2Definitions *definitions, TraceId thread, uint64_t event_count);

/* These return the same reference for the same object. A communicator takes its latest `name`. */
OTF2_RegionRef otf2_define_region(Otf2Definitions *definitions, const TraceState *state);
OTF2_CommRef otf2_define_comm(Otf2Definitions *definitions, const TraceComm *comm,
                              const char *name);
OTF2_CommRef otf2_define_team(Otf2Definitions *definitions, const TraceTeam *team);

/* Returns false if OTF2 has no collective operation for `region`. */
bool otf2_get_collective_operation(const Otf2Definitions *definitions, OTF2_RegionRef region,
                                   OTF2_CollectiveOp *operation);
