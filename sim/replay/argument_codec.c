#include "sim/replay/argument_codec.h"

#include <string.h>

#include "sim/api/threads/sync_objects.h"
#include "sim/loader/system_symbols.h"
#include "sim/mpi/comm/threadcomm.h"
#include "sim/mpi/core/status.h"
#include "sim/mpi/topo/topology.h"
#include "sim/threads/pthread.h"

/* Smaller pointers are constants such as MPI_IN_PLACE and MPI_UNWEIGHTED. */
static constexpr Word MIN_ADDRESS = 32;
/* A replay's buffers are this far apart, at addresses that cannot be accessed. */
static constexpr Word BUFFER_SPACING = (Word)1 << 58;
static constexpr size_t SYNC_OBJECT_BYTES = 64;
static constexpr size_t STRING_OUTPUT_BYTES = 1024;

static void parse_signature(ParsedFunction *function)
{
    g_auto(GStrv) words = g_strsplit(function->entry->signature, " ", -1);
    for (char **word = words; *word; word++) {
        const char type = (*word)[0], suffix = (*word)[1];
        if (type == '=') {
            function->result_type = suffix;
            break;
        }
        function->has_envelope |= type == 'd' || type == 'r';
        if (type == 'c')
            function->comm_index = function->parameter_count;
        g_assert(function->parameter_count < MAX_ARGUMENTS);
        function->parameters[function->parameter_count++] = (ParameterSpec){
            .type = type != 'n'          ? type
                    : function->is_large ? 'l'
                                         : 'i',
            .length = suffix || !g_ascii_isupper(type) ? suffix : '*',
            .is_tripled = suffix && (*word)[2],
        };
    }
}

const ParsedFunction *codec_get_function(uint32_t id)
{
    static ParsedFunction *functions;
    if (!functions)
        functions = g_new0(ParsedFunction, 2 * recorded_function_count);
    ParsedFunction *function = &functions[id];
    if (G_UNLIKELY(!function->entry)) {
        const RecordedFunction *entry = &recorded_functions[id / 2];
        g_autofree char *name = g_strconcat(entry->name, id % 2 ? "_c" : "", nullptr);
        *function = (ParsedFunction){ entry, system_find_simulator_symbol(name), id,
                                      .is_large = id % 2, .is_mpi = system_is_mpi_symbol(name) };
        parse_signature(function);
    }
    return function->address ? function : nullptr;
}

// NOLINTNEXTLINE(clang-diagnostic-unknown-attributes)
[[gnu::noipa]] Word codec_invoke(WordFunction *address, const Word words[MAX_ARGUMENTS])
{
    return address(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7],
                   words[8], words[9], words[10], words[11]);
}

static size_t get_element_bytes(char type)
{
    switch (type) {
    case 'i':
    case 'I':
        return sizeof(int);
    case 's':
    case 'e':
    case 'v':
        return 1;
    case 'S':
        return STRING_OUTPUT_BYTES;
    case 'T':
        return sizeof(MPI_Status);
    default:
        return sizeof(Word);
    }
}

static void *allocate_zeroed(Invocation *call, size_t size_bytes)
{
    const size_t word_count = size_bytes / sizeof(Word) + 1;
    if (word_count <= G_N_ELEMENTS(call->scratch) - call->scratch_count)
        return &call->scratch[(call->scratch_count += word_count) - word_count];
    call->allocations = g_slist_prepend(call->allocations, g_new0(Word, word_count));
    return call->allocations->data;
}

void codec_clear_call(Invocation *call)
{
    g_slist_free_full(call->allocations, g_free);
}

/* Returns nullptr if the handle is invalid, in which case the call fails. */
static const Comm *find_comm(const ThreadLog *log, const Invocation *call)
{
    const MpiProcess *mpi = process_get_mpi_state(log->thread->process);
    MPI_Comm handle = (MPI_Comm)call->words[call->function->comm_index];
    Comm *comm = handle == MPI_COMM_WORLD  ? mpi->world
                 : handle == MPI_COMM_SELF ? mpi->self
                                           : handle_find(&mpi->handles, HANDLE_COMM, handle);
    return comm && comm->threadcomm ? threadcomm_get_member(comm, log->thread) : comm;
}

static int get_comm_length(const Comm *comm, const Invocation *call, char length)
{
    if (length == 'l')
        return comm->local->size;
    if (length == 'r') {
        const int root = (int)call->words[call->function->comm_index - 1];
        return root == (comm_is_inter(comm) ? MPI_ROOT : comm->rank) ? comm->remote->size : 0;
    }
    if (length == 'p' || length == 's')
        return length == 's' && call->words[0] == (Word)MPI_IN_PLACE ? 0 : comm->remote->size;
    if (!comm->topology)
        return 0;
    if (length == 'd')
        return comm->topology->kind == MPI_CART ? comm->topology->cart.ndims : 0;
    const Neighbors neighbors = topology_get_neighbors(comm->topology, comm->rank);
    return length == 'i' ? neighbors.source_count : neighbors.destination_count;
}

static uint64_t get_length(const ThreadLog *log, const Invocation *call, ParameterSpec parameter)
{
    if (parameter.length == '*' || parameter.length == '#')
        return parameter.length == '*' ? 1 : 2;
    if (!g_ascii_isdigit(parameter.length))
        return find_comm(log, call) ? get_comm_length(find_comm(log, call), call, parameter.length)
                                    : 0;
    const int index = parameter.length - '0';
    const int64_t count = call->function->parameters[index].type == 'l'
                              ? (int64_t)call->words[index]
                              : (int)call->words[index];
    return MAX(count, 0) * (parameter.is_tripled ? 3 : 1);
}

bool codec_prepare_call(ThreadLog *log, Invocation *call)
{
    const ParsedFunction *function = call->function;
    Word *words = call->words;
    for (int i = 0; i < function->parameter_count; i++) {
        const ParameterSpec parameter = function->parameters[i];
        if (parameter.type == 'v')
            return g_strcmp0((const char *)words[i], "OMP_NUM_THREADS") == 0;
        if (parameter.length)
            call->lengths[i] = get_length(log, call, parameter);
        if (parameter.type == 'r')
            log->process->has_wildcards |=
                (int)words[i] == MPI_ANY_SOURCE || (int)words[i + 1] == MPI_ANY_TAG;
        /* Only a wildcard can match another message, and the status then shows which. */
        if (parameter.type == 'T' && (call->compares_statuses = log->process->has_wildcards))
            words[i] =
                words[i] ?: (Word)allocate_zeroed(call, call->lengths[i] * sizeof(MPI_Status));
    }
    return true;
}

/* Sync objects of different types may reuse an address. */
static void write_sync_object(ThreadLog *log, const Invocation *call, char type, Word address)
{
    GHashTable **indices = &log->process->sync_objects;
    *indices = *indices ?: g_hash_table_new(nullptr, nullptr);
    const char *name = call->function->entry->name;
    const Word family =
        type == 'm' ? 0 : 1 + (g_str_has_prefix(name, "pthread_") ? name[8] : *name);
    void *key = (void *)(address | family << 56);
    if (!g_hash_table_contains(*indices, key))
        g_hash_table_insert(*indices, key, GUINT_TO_POINTER(g_hash_table_size(*indices)));
    event_log_put_unstable(log, GPOINTER_TO_UINT(g_hash_table_lookup(*indices, key)));
    if (type == 'm')
        event_log_put_unstable(log, (unsigned)((const TypedMutex *)address)->type);
}

static Word read_sync_object(ThreadLog *log, char type)
{
    GHashTable **objects = &log->process->sync_objects;
    *objects = *objects ?: g_hash_table_new(nullptr, nullptr);
    void *key = GSIZE_TO_POINTER(event_log_get(log));
    void *object = g_hash_table_lookup(*objects, key);
    if (!object)
        g_hash_table_insert(*objects, key, object = g_malloc0(SYNC_OBJECT_BYTES));
    if (type == 'm')
        ((TypedMutex *)object)->type = (int)event_log_get(log);
    return (Word)object;
}

static void write_string(ThreadLog *log, char type, const char *text)
{
    if (type == 'e' && g_strcmp0(text, "mpi://WORLD") != 0 && g_strcmp0(text, "mpi://SELF") != 0)
        event_log_reject("it uses a process set other than mpi://WORLD and mpi://SELF");
    event_log_put(log, text ? strlen(text) : 0);
    for (; text && *text; text++)
        event_log_put(log, (guint8)*text);
}

static Word read_string(ThreadLog *log, Invocation *call)
{
    const uint64_t length = event_log_get_below(log, G_MAXINT);
    char *text = allocate_zeroed(call, length);
    for (uint64_t i = 0; i < length; i++)
        text[i] = (char)event_log_get(log);
    return (Word)text;
}

static NameKind get_name_kind(char type)
{
    type = g_ascii_tolower(type);
    return type == 'q' ? NAME_REQUEST : type == 'p' ? NAME_POINTER : NAME_OBJECT;
}

static void write_value(ThreadLog *log, const Invocation *call, char type, Word value)
{
    size_t stack_bytes = 0;
    switch (type) {
    case 'y':
        if ((int)value != MPI_COMM_TYPE_SHARED && (int)value != MPI_UNDEFINED)
            event_log_reject("it calls MPI_Comm_split_type with a type other than "
                             "MPI_COMM_TYPE_SHARED");
        [[fallthrough]];
    case 'i':
    case 'd':
    case 'r':
    case 'l':
        event_log_put(log, zigzag_encode(type == 'l' ? (int64_t)value : (int)value));
        break;
    case 'h':
    case 'c':
    case 'q':
    case 'p':
        event_log_put_object(log, get_name_kind(type), value);
        break;
    case 'b':
        event_log_put(log, MIN(value, MIN_ADDRESS));
        break;
    case 's':
    case 'e':
    case 'v':
        write_string(log, type, (const char *)value);
        break;
    case 'k':
    case 'm':
        write_sync_object(log, call, type, value);
        break;
    case 'a':
        if (value)
            pthread_attr_getstacksize((const pthread_attr_t *)value, &stack_bytes);
        event_log_put(log, stack_bytes);
        break;
    case 't':
        event_log_put(log, ((const Pthread *)value)->thread->index);
        break;
    default:
        break;
    }
}

static Word read_thread_attributes(ThreadLog *log, Invocation *call)
{
    const size_t stack_bytes = event_log_get(log);
    if (stack_bytes == 0)
        return 0;
    pthread_attr_t *attributes = allocate_zeroed(call, sizeof *attributes);
    pthread_attr_init(attributes);
    pthread_attr_setstacksize(attributes, stack_bytes);
    return (Word)attributes;
}

static Word read_value(ThreadLog *log, Invocation *call, int index)
{
    const char type = call->function->parameters[index].type;
    const GPtrArray *threads = log->process->threads;
    switch (type) {
    case 'h':
    case 'c':
    case 'q':
    case 'p':
        return event_log_get_object(log, get_name_kind(type));
    case 'b':
        const Word address = event_log_get(log);
        return address < MIN_ADDRESS ? address : (index + 1) * BUFFER_SPACING;
    case 's':
    case 'e':
    case 'v':
        return read_string(log, call);
    case 'k':
    case 'm':
        return read_sync_object(log, type);
    case 'a':
        return read_thread_attributes(log, call);
    case 't':
        return (Word)thread_get_pthread(threads->pdata[event_log_get_below(log, threads->len)]);
    case '0':
        return 0;
    default:
        return zigzag_decode(event_log_get(log));
    }
}

static void write_array(ThreadLog *log, const Invocation *call, int index)
{
    const char type = call->function->parameters[index].type;
    const Word address = call->words[index];
    const bool is_constant = address < MIN_ADDRESS || (type == 'T' && !call->compares_statuses);
    /* Whether the program wants a status may change when another thread posts a wildcard. */
    (type == 'T' ? event_log_put_unstable : event_log_put)(
        log, is_constant ? (type == 'T' ? 0 : address) : MIN_ADDRESS + call->lengths[index]);
    for (uint64_t i = 0; !is_constant && g_ascii_islower(type) && i < call->lengths[index]; i++)
        write_value(log, call, type,
                    type == 'i' ? (Word)((const int *)address)[i] : ((const Word *)address)[i]);
}

static Word read_array(ThreadLog *log, Invocation *call, int index)
{
    const char type = call->function->parameters[index].type;
    const uint64_t header = event_log_get_below(log, G_MAXINT);
    if (header < MIN_ADDRESS)
        return header;
    call->compares_statuses |= type == 'T';
    call->lengths[index] = header - MIN_ADDRESS;
    void *array = allocate_zeroed(call, call->lengths[index] * get_element_bytes(type));
    for (uint64_t i = 0; g_ascii_islower(type) && i < call->lengths[index]; i++)
        if (type == 'i')
            ((int *)array)[i] = (int)read_value(log, call, index);
        else
            ((Word *)array)[i] = read_value(log, call, index);
    return (Word)array;
}

/* Messages with one envelope match in the order in which the threads of a process post them. */
static void match_envelope_order(ThreadLog *log, const Invocation *call)
{
    const ParsedFunction *function = call->function;
    for (int i = 0; function->has_envelope && i < function->parameter_count; i++) {
        const char type = function->parameters[i].type;
        if (type != 'd' && type != 'r')
            continue;
        const uint64_t envelope =
            (uint64_t)(uint32_t)call->words[i] << 32 | (uint32_t)call->words[i + 1];
        const uint64_t key =
            event_log_mix(event_log_mix((Word)find_comm(log, call), type), envelope);
        const uint64_t use_count =
            (int)call->words[i] == MPI_PROC_NULL ? 0 : event_log_count_use(log, key);
        if (!event_log_reader)
            event_log_put_unstable(log, use_count);
        else if (event_log_get(log) != use_count)
            event_log_reject("threads call %s with the same rank and tag in another order",
                             function->entry->name);
    }
}

void codec_write_inputs(ThreadLog *log, Invocation *call)
{
    for (int i = 0; i < call->function->parameter_count; i++)
        if (call->function->parameters[i].length)
            write_array(log, call, i);
        else
            write_value(log, call, call->function->parameters[i].type, call->words[i]);
    match_envelope_order(log, call);
}

void codec_read_inputs(ThreadLog *log, Invocation *call, void *(*callback)(void))
{
    for (int i = 0; i < call->function->parameter_count; i++) {
        const ParameterSpec parameter = call->function->parameters[i];
        call->words[i] = parameter.type == 'f' ? (Word)callback
                         : parameter.length    ? read_array(log, call, i)
                                               : read_value(log, call, i);
    }
    match_envelope_order(log, call);
}

static uint64_t hash_string(const char *text)
{
    uint64_t hash = text != nullptr;
    for (; text && *text; text++)
        hash = event_log_mix(hash, (guint8)*text);
    return hash;
}

static void match_value(ThreadLog *log, const Invocation *call, uint64_t value)
{
    if (!event_log_reader)
        event_log_put(log, value);
    else if (event_log_get(log) != value)
        event_log_reject("%s returns another result", call->function->entry->name);
}

static void match_output(ThreadLog *log, const Invocation *call, char type, const void *output)
{
    const MPI_Status *status = output;
    if (type == 'H' || type == 'Q' || type == 'P') {
        match_value(log, call, *(const Word *)output >= MIN_DYNAMIC_HANDLE);
        event_log_name_object(log, get_name_kind(type), *(const Word *)output);
    } else if (type == 'I') {
        match_value(log, call, zigzag_encode(*(const int *)output));
    } else if (type == 'S') {
        match_value(log, call, hash_string(output));
    } else if (type == 'A') {
        const bool is_set = *(const int *)call->words[call->function->parameter_count - 1];
        match_value(log, call, is_set ? 1 + zigzag_encode(**(int *const *)output) : 0);
    } else if (type == 'T' && call->compares_statuses) {
        match_value(log, call, zigzag_encode(status->MPI_SOURCE));
        match_value(log, call, zigzag_encode(status->MPI_TAG));
        match_value(log, call, status_get_bytes(status));
    }
}

uint64_t codec_hash_result(const ParsedFunction *function, Word result)
{
    switch (function->result_type) {
    case 'b':
        return (guint8)result;
    case 'l':
        return result;
    case 's':
        return hash_string((const char *)result);
    default:
        return zigzag_encode((int)result);
    }
}

void codec_match_outputs(ThreadLog *log, const Invocation *call, Word result)
{
    const ParsedFunction *function = call->function;
    if (function->is_mpi && (int)result != MPI_SUCCESS) {
        event_log_reject("%s returns an error", function->entry->name);
        return;
    }
    for (int i = 0; i < function->parameter_count; i++) {
        const char type = function->parameters[i].type;
        const bool is_output = g_ascii_isupper(type) && call->words[i] >= MIN_ADDRESS;
        for (uint64_t j = 0; is_output && j < call->lengths[i]; j++)
            match_output(log, call, type,
                         (const char *)call->words[i] + j * get_element_bytes(type));
    }
    if (function->result_type && function->result_type != 'w')
        match_value(log, call, codec_hash_result(function, result));
}

bool codec_order_call(ThreadLog *log, const Invocation *call, Word result)
{
    const ParsedFunction *function = call->function;
    const FunctionRole role = function->entry->role;
    if (function->result_type == 'w') {
        log->order_hash = event_log_mix(log->order_hash, codec_hash_result(function, result));
        return true;
    }
    if (role != ROLE_ACQUIRE && role != ROLE_HANDOFF)
        return false;
    const uint64_t key =
        function->parameter_count ? call->words[function->parameter_count - 1] : function->id;
    const uint64_t use_count = event_log_count_use(log, key);
    log->order_hash = use_count ? event_log_mix(log->order_hash, use_count) : log->order_hash;
    return true;
}
