/* The command lines of MPICH's and Open MPI's mpiexec. */
#pragma once

#include <glib.h>

/* Returns the arguments of `epsim run` that are equivalent to mpiexec's `arguments`, or nullptr
 * with `error` set. Options that set environment variables or the working directory are applied to
 * this process. The options of `epsim run` are passed through. */
GStrv mpiexec_translate_arguments(char **arguments, GError **error);
