/* The user's algorithm selections, as strings of the form COLLECTIVE=ALGORITHM. */
#pragma once

#include "sim/mpi/coll/algorithm.h"

/* The collectives whose algorithm can be selected; null-terminated. */
extern const Collective *const coll_selectable[];

/* Both return nullptr, with an `error` that lists the valid names, if `name` is unknown. */
const Collective *coll_find_collective(const char *name, GError **error);
const CollAlgorithm *coll_find_algorithm(const Collective *collective, const char *name,
                                         GError **error);

/* Returns false, with an `error` that lists the valid names, if `selection` names no algorithm. */
bool coll_validate_selection(const char *selection, GError **error);

/* Returns the algorithm of the last entry in `selections` that names `collective`, or nullptr.
 * `selections` is nullptr or a null-terminated array of validated strings. */
const CollAlgorithm *coll_get_selected_algorithm(const Collective *collective,
                                                 char *const *selections);
