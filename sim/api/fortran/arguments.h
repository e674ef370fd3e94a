/* Converts the arguments of Fortran calls to C and back. The generated stubs include this header,
 * so it depends on none of the simulator's structures. */
#pragma once

#include "sim/api/wrap.h"
#include "sim/mpi/core/fortran_call.h"

#include <limits.h>
#include <mpi.h>

/* Starts the definition of the Fortran procedure `name`, given in lower case. As in C, the
 * profiling name is the strong symbol. */
#define FORTRAN_ENTRY(Return, name, parameters)                                   \
    EXPORTED Return p##name##_ parameters;                                        \
    EXPORTED [[gnu::weak, gnu::alias("p" #name "_")]] typeof(p##name##_) name##_; \
    Return p##name##_ parameters

/* Exports the procedure `existing`, defined in the same file, also as `name`. */
#define FORTRAN_ENTRY_ALIAS(name, existing) \
    EXPORTED [[gnu::weak, gnu::alias("p" #existing "_")]] typeof(p##existing##_) name##_, p##name##_

/* Must directly precede the call of a C entry point, after the other entry points that a stub uses.
 */
#define FORTRAN_SET_CALL_SITE() (call_fortran_site = CALLER)

/* The function through which a stub calls the C entry point `name`. */
#define FORTRAN_CALLEE(name) \
    (call_interpose_entry_point ? (typeof(name) *)call_interpose_entry_point(name) : (name))

/* `ierror` is nullptr if the program omitted it, which mpi_f08 allows. */
static inline void fortran_set_error(int *ierror, int result)
{
    if (ierror)
        *ierror = result;
}

/* Returns the C value of a sentinel such as MPI_IN_PLACE, and any other `argument` unchanged. */
void *fortran_get_address(void *argument);

/* Returns nullptr for MPI_CONVERSION_FN_NULL, and any other `argument` unchanged. */
void *fortran_get_conversion_function(void *argument);

/* A store leaves an equal `argument` unwritten, since it may be a constant. */
void *fortran_load_handle(const int *argument);
void fortran_store_handle(int *argument, const void *handle);

/* The load returns a new array of `count` C handles, and the store frees it. */
void *fortran_load_handles(const int *argument, MPI_Count count);
void fortran_store_handles(int *argument, MPI_Count count, void *handles);

/* These return the length of an array argument, or 0 if `comm` is invalid. The peer count is 0 if
 * `buffer` is MPI_IN_PLACE, and the root count is 0 except at `root`. */
int fortran_get_peer_count(const int *comm, void *buffer);
int fortran_get_neighbor_count(const int *comm, bool is_send);
int fortran_get_root_count(const int *comm, int root, int count);

/* Converts the `count` indices that a call stored to 1-based, if `result` shows that it stored any.
 */
void fortran_increment_indices(int *indices, int count, int result);

/* Returns a new C string without the trailing and, if `strip_leading`, the leading blanks. */
char *fortran_load_string(const char *argument, size_t length, bool strip_leading);
void fortran_free_string(char *string);

/* The allocation holds any string that MPI returns. The store pads `argument` with blanks, unless
 * the call wrote no string, and frees `string`. */
char *fortran_allocate_string(void);
void fortran_store_string(char *argument, size_t length, char *string);

/* These return null-terminated arrays, or nullptr if `argument` is a null sentinel or is not
 * significant. An argument list ends at its first blank string. */
char **fortran_load_strings(const char *argument, size_t length, int count);
char **fortran_load_argv(char *argument, size_t length, bool is_root);
char ***fortran_load_argvs(char *argument, size_t length, int count);
void fortran_free_strings(char **strings);
void fortran_free_argvs(char ***argvs);
