/* Everything that a replayable program may call. Any other entry point of libepsim rejects the
 * recording. Functions of the C library that epsim does not wrap never affect a simulation. */
#pragma once

#include <stddef.h>

typedef enum {
    ROLE_NONE,
    ROLE_QUERY,   /* has no effect, so that a repetition or a nested call need not be recorded */
    ROLE_ACQUIRE, /* takes the lock that is its last `k` or `m` argument, or else a global one */
    ROLE_RELEASE,
    ROLE_HANDOFF, /* passes control between threads through that argument, in an order that matters
                   */
    ROLE_BARRIER,
    ROLE_HEAP, /* changes the PendingHeapUsage of its thread */
} FunctionRole;

/* A function that a replay calls again. `signature` has a word per parameter, whose first character
 * is the type. Lower case is an input:
 *
 *     i  int               l  64-bit integer      n  int, or 64 bits in the _c form
 *     h  handle            c  the communicator    q  request or message
 *     d  destination rank  r  source rank         (the tag follows either)
 *     b  message buffer    s  string              f  callback
 *     m  pthread mutex     k  other sync object   a  thread attributes
 *     t  thread            p  MPI_Alloc_mem block 0  irrelevant: a replay passes 0
 *     y  split type        e  process set name    v  environment variable name
 *
 * Upper case is a pointer to an output, which a replay compares with the recording:
 *
 *     I  int               S  string              T  status          A  predefined attribute
 *     H  new handle        Q  new request         P  new block       X  irrelevant
 *
 * A suffix makes the parameter a pointer to several: `*` one, `#` two, a digit the value of that
 * parameter (`x` after it triples it), or the communicator's `p`eer count, `l`ocal size, peer count
 * at the `r`oot, peer count unless the `s`end is in place, `i`n-degree, `o`ut-degree or
 * `d`imensions.
 *
 * A last word compares the result: `=i` int, `=b` bool, `=l` long, `=s` string, or `=w`, an int
 * that may differ as the order of a reduction may. An MPI function must succeed. */
typedef struct {
    const char *name; /* also stands for the function's aliases and its _c form */
    const char *signature;
    FunctionRole role;
} RecordedFunction;

/* What an outermost thread_enter() without a RecordedFunction stands for. */
typedef enum {
    LOCAL_MPI, /* an MPI function that only reads or writes the program's memory */
    LOCAL_CLOCK,
    LOCAL_FILE,
    LOCAL_TIME_SLICE,
    LOCAL_SHARED_READ,
    LOCAL_SHARED_WRITE,
    LOCAL_RETURN, /* the program's code returns to the runtime */
} LocalKind;

typedef struct {
    const char *name; /* the `call_name` of thread_enter() */
    LocalKind kind;
} LocalCall;

typedef enum {
    IMPORT_UNLISTED,
    IMPORT_INERT, /* neither observes the platform nor changes the simulation, except by entering */
    IMPORT_SHARED, /* uses state that the threads of a process share */
    IMPORT_WRITE,  /* precedes a volatile or atomic write */
    IMPORT_OPEN,   /* opens a file */
} ImportKind;

/* Recordings store indices into these tables, and their manifests the names. */
extern const RecordedFunction recorded_functions[];
extern const size_t recorded_function_count;
extern const LocalCall local_calls[];
extern const size_t local_call_count;

/* Returns the entry of `call_name`, a string constant, or nullptr. */
const LocalCall *allow_list_find_local_call(const char *call_name);

/* Classifies the symbol `name` of libepsim, which is not a RecordedFunction. */
ImportKind allow_list_classify_import(const char *name);
