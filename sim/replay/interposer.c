#include "sim/replay/interposer.h"

#include "sim/loader/system_symbols.h"
#include "sim/mpi/core/fortran_call.h"

typedef struct {
    WordFunction *address;
    const ParsedFunction *function; /* or nullptr, and then: */
    ImportKind kind;
    const char *name;
} ThunkTarget;

static constexpr int THUNK_COUNT = 01000;

ImportUse interposer_use;

static CallRecorder *call_recorder;
static GHashTable *functions_by_address, *thunks_by_address;
static ThunkTarget targets[THUNK_COUNT];
static int target_count;
static const ThunkTarget *current_target;

// NOLINTNEXTLINE(clang-diagnostic-unknown-attributes)
[[gnu::noipa]] static Word call_recorded_target(WORD_PARAMETERS)
{
    Invocation call = { current_target->function, .words = { WORD_ARGUMENTS } };
    return call_recorder(&call, __builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa());
}

/* Only tail calls, so that the target gets the program's floating-point arguments, return address
 * and stack pointer, and returns directly to it. */
// NOLINTNEXTLINE(clang-diagnostic-unknown-attributes)
[[gnu::noipa]] static Word call_target(WORD_PARAMETERS)
{
    const ThunkTarget *target = current_target;
    if (target->function && !event_log_rejection) [[clang::musttail]]
        return call_recorded_target(WORD_ARGUMENTS);
    interposer_use.shared_read_count += target->kind == IMPORT_SHARED;
    interposer_use.shared_write_count += target->kind == IMPORT_WRITE;
    interposer_use.has_opened_file |= target->kind == IMPORT_OPEN;
    if (target->kind == IMPORT_UNLISTED && !interposer_use.unlisted_name)
        interposer_use.unlisted_name = target->name;
    [[clang::musttail]] return target->address(WORD_ARGUMENTS);
}

/* Applies `X` to each octal number below THUNK_COUNT. */
#define REPEAT_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define REPEAT_64(X, n) \
    REPEAT_8(X, n##0)   \
    REPEAT_8(X, n##1)   \
    REPEAT_8(X, n##2)   \
    REPEAT_8(X, n##3) REPEAT_8(X, n##4) REPEAT_8(X, n##5) REPEAT_8(X, n##6) REPEAT_8(X, n##7)
#define FOR_EACH_THUNK(X) \
    REPEAT_64(X, 00)      \
    REPEAT_64(X, 01)      \
    REPEAT_64(X, 02)      \
    REPEAT_64(X, 03) REPEAT_64(X, 04) REPEAT_64(X, 05) REPEAT_64(X, 06) REPEAT_64(X, 07)

#define DEFINE_THUNK(index)                                     \
    static Word call_thunk_##index(WORD_PARAMETERS)             \
    {                                                           \
        current_target = &targets[index];                       \
        [[clang::musttail]] return call_target(WORD_ARGUMENTS); \
    }
#define LIST_THUNK(index) call_thunk_##index,

FOR_EACH_THUNK(DEFINE_THUNK)
static WordFunction *const thunks[THUNK_COUNT] = { FOR_EACH_THUNK(LIST_THUNK) };

static void *get_thunk(ThunkTarget target)
{
    void *thunk = g_hash_table_lookup(thunks_by_address, target.address);
    if (thunk)
        return thunk;
    if (target_count == THUNK_COUNT) {
        event_log_reject("it imports more than %d of epsim's functions", THUNK_COUNT);
        return target.address;
    }
    targets[target_count] = target;
    g_hash_table_insert(thunks_by_address, target.address, thunks[target_count]);
    return thunks[target_count++];
}

static void *interpose_entry_point(void *address)
{
    const ParsedFunction *function = g_hash_table_lookup(functions_by_address, address);
    return function ? get_thunk((ThunkTarget){ address, function, .kind = IMPORT_INERT }) : address;
}

static void *interpose_symbol(const char *name, void *address)
{
    const ImportKind kind = allow_list_classify_import(name);
    interposer_use.has_exchange |= g_str_equal(name, "__epsim_order_exchange");
    if (kind == IMPORT_INERT || g_hash_table_contains(functions_by_address, address))
        return interpose_entry_point(address);
    return get_thunk((ThunkTarget){ address, .kind = kind, .name = g_intern_string(name) });
}

void interposer_install(CallRecorder *record_call)
{
    call_recorder = record_call;
    functions_by_address = g_hash_table_new(nullptr, nullptr);
    thunks_by_address = g_hash_table_new(nullptr, nullptr);
    for (uint32_t id = 0; id < 2 * recorded_function_count; id++) {
        const ParsedFunction *function = codec_get_function(id);
        if (function)
            g_hash_table_insert(functions_by_address, function->address, (void *)function);
    }
    system_interpose_symbol = interpose_symbol;
    call_interpose_entry_point = interpose_entry_point;
}
