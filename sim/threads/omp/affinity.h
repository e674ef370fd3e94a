/* OpenMP's thread binding and affinity format. */
#pragma once

#include "sim/threads/omp/team.h"

/* Moves the thread of `member` to its place, if threads are bound. */
void affinity_bind_member(const OmpMember *member);

/* Returns `format` expanded for `member`. A null or empty `format` selects the process's format.
 * The caller frees the result. An invalid field aborts the run. */
char *affinity_expand_format(const OmpMember *member, const char *format);

/* Prints the result of affinity_expand_format() as a line of the process's standard error. */
void affinity_print(const OmpMember *member, const char *format);

/* Implements OMP_DISPLAY_AFFINITY: prints the affinity of `member` if it differs from what its
 * thread last printed at that nesting level. */
void affinity_print_if_changed(const OmpMember *member);
