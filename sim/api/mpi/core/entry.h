/* Macros that define the exported MPI functions. Each takes the full name of the function, defines
 * the function under its profiling name (PMPI_Send), and makes the full name (MPI_Send) a weak
 * alias. */
#pragma once

#include "sim/mpi/core/call.h"

/* Expands to the head of a function that has no Call; the function body follows the macro. */
#define PLAIN_ENTRY(Return, name, parameters)                  \
    [[gnu::weak, gnu::alias("P" #name)]] typeof(P##name) name; \
    Return P##name parameters

#define DEFINE_ENTRY(name, any_time, parameters, ...)                   \
    [[gnu::weak, gnu::alias("P" #name)]] typeof(P##name) name;          \
    int P##name parameters                                              \
    {                                                                   \
        Call call[1];                                                   \
        call_begin(call, #name, __builtin_return_address(0), any_time); \
        __VA_ARGS__;                                                    \
        return call_end(call);                                          \
    }

/* Defines the function `name`, which returns the error code of its Call. The last argument is the
 * body: a statement in which `call` is the Call.
 *
 *     ENTRY(MPI_Group_rank, (MPI_Group group, int *rank), get_rank(call, group, rank)) */
#define ENTRY(name, parameters, ...) DEFINE_ENTRY(name, false, parameters, __VA_ARGS__)

/* Like ENTRY, for a function that any thread may call, also before initialization and after
 * finalization. */
#define ENTRY_ANY_TIME(name, parameters, ...) DEFINE_ENTRY(name, true, parameters, __VA_ARGS__)

/* Like ENTRY, but defines both `name` and its large-count form `large_name` with the same body. The
 * two parameter lists have the same names and differ only in types. */
#define ENTRY_PAIR(name, large_name, parameters, large_parameters, ...) \
    DEFINE_ENTRY(name, false, parameters, __VA_ARGS__)                  \
    DEFINE_ENTRY(large_name, false, large_parameters, __VA_ARGS__)
