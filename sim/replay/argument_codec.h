/* Writes, reads and compares the arguments of any RecordedFunction, as its signature directs. */
#pragma once

#include "sim/replay/allow_list.h"
#include "sim/replay/event_log.h"

/* Every parameter of a RecordedFunction is an integer or a pointer, and the 64-bit ABIs pass each
 * in a register or stack slot of its own. So all can be called as a WordFunction. */
typedef uintptr_t Word;
static constexpr int MAX_ARGUMENTS = 12;
#define WORD_PARAMETERS                                                                       \
    Word a0, Word a1, Word a2, Word a3, Word a4, Word a5, Word a6, Word a7, Word a8, Word a9, \
        Word a10, Word a11
#define WORD_ARGUMENTS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11
typedef Word WordFunction(WORD_PARAMETERS);

typedef struct {
    char type, length; /* as in RecordedFunction.signature; `length` is 0 for a value */
    bool is_tripled;
} ParameterSpec;

/* A RecordedFunction, or its _c form. */
typedef struct {
    const RecordedFunction *entry;
    WordFunction *address;
    uint32_t id; /* in EVENT_CALL */
    bool is_large, is_mpi, has_envelope;
    char result_type; /* or 0 */
    int parameter_count, comm_index;
    ParameterSpec parameters[MAX_ARGUMENTS];
} ParsedFunction;

/* One call. Zero-initialize all but `function` and, to record it, `words`. */
typedef struct {
    const ParsedFunction *function;
    Word words[MAX_ARGUMENTS];
    uint64_t lengths[MAX_ARGUMENTS]; /* of the arrays */
    bool compares_statuses;
    GSList *allocations;
    size_t scratch_count;
    Word scratch[32];
} Invocation;

/* Returns the function `id`, or nullptr if libepsim has none. IDs are below twice
 * recorded_function_count. */
const ParsedFunction *codec_get_function(uint32_t id);

/* Calls `address` with `words`. */
Word codec_invoke(WordFunction *address, const Word words[MAX_ARGUMENTS]);

/* Prepares to record `call`. Returns false if nothing about it can vary between the points of a
 * sweep, so that it need not be recorded. */
bool codec_prepare_call(ThreadLog *log, Invocation *call);

/* These write and read the inputs of `call`. Reading sets call->words, with `callback` for each
 * function of the program. */
void codec_write_inputs(ThreadLog *log, Invocation *call);
void codec_read_inputs(ThreadLog *log, Invocation *call, void *(*callback)(void));

/* A recorder writes the outputs and the `result` of `call`, and a replayer compares its own. Both
 * name the new handles. */
void codec_match_outputs(ThreadLog *log, const Invocation *call, Word result);

/* Returns a hash of `result`, as a replay would compare it. */
uint64_t codec_hash_result(const ParsedFunction *function, Word result);

/* Adds to log->order_hash what `call`, which has returned `result`, reveals about the order of the
 * threads. Returns false if that is nothing. */
bool codec_order_call(ThreadLog *log, const Invocation *call, Word result);

void codec_clear_call(Invocation *call);
