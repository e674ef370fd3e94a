/* OpenMP's place list, and the assignment of threads to places. */
#pragma once

#include "sim/threads/omp/team.h"

/* Returns the places of `process`, each a GArray of ascending int core numbers. The list is empty
 * if threads are not bound. An invalid OMP_PLACES aborts the run. */
const GPtrArray *places_get_list(Process *process);

typedef struct {
    int place_num;                    /* -1 if threads are not bound */
    int first_place_num, place_count; /* the place partition */
} PlaceAssignment;

/* Returns the place and partition that libgomp's binding policies give `member`. */
PlaceAssignment places_get_assignment(const OmpMember *member);
