/* Argument checks for info objects, error handlers, keyvals, windows and arrays. They follow the
 * conventions of args.h. */
#pragma once

#include "sim/mpi/objects/attr.h"
#include "sim/mpi/objects/info.h"
#include "sim/mpi/rma/window.h"

/* Like check_info(), but returns nullptr for MPI_INFO_NULL without failing the call. */
Info *check_hints(Call *call, MPI_Info handle);

/* Return the error handler without taking a reference, or nullptr if `handle` is invalid.
 * check_errhandler() also requires that the handler applies to objects of `kind`. */
Errhandler *check_errhandler(Call *call, MPI_Errhandler handle, HandleKind kind);
Errhandler *check_any_errhandler(Call *call, MPI_Errhandler handle);

/* Returns the info object, or nullptr if `handle` is invalid. MPI_INFO_NULL is invalid. */
Info *check_info(Call *call, MPI_Info handle);

/* Returns the key numbered `keyval`, which the program must have created for objects of `kind`. */
Keyval *check_keyval(Call *call, int keyval, HandleKind kind);

/* Fails the call with MPI_ERR_ARG if `value`, the parameter called `name`, is negative. */
void check_non_negative(Call *call, MPI_Count value, const char *name);

/* Fails the call with MPI_ERR_ARG if `length` is negative, or if `array` is nullptr and `length` is
 * not 0. */
void check_array(Call *call, const void *array, MPI_Count length, const char *name);

#define CHECK_ARRAY(call, array, length) check_array(call, array, length, #array)

/* Fails the call with MPI_ERR_RANK unless 0 <= `rank` < `size`. */
void check_rank_range(Call *call, int rank, int size, const char *name);

/* Returns the window, or nullptr if `handle` is invalid. The window's error handler receives the
 * errors of the call, unless an earlier argument has set the error target. */
Window *check_window(Call *call, MPI_Win handle);

/* Requires `rank` to be a rank of `window` or MPI_PROC_NULL. Does nothing if `window` is nullptr.
 */
void check_target_rank(Call *call, const Window *window, int rank);
