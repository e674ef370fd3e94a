#include "sim/replay/recorder.h"

#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/base/output_file.h"
#include "sim/replay/interposer.h"
#include "sim/replay/interval_codec.h"
#include "sim/replay/manifest.h"
#include "sim/runtime/compute/compute.h"
#include "sim/runtime/compute/work_sampler.h"
#include "sim/runtime/memory/host_pages.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/program_hooks.h"

static constexpr guint CHUNK_EVENT_BYTES = 16 << 10;
static constexpr int64_t MAX_TEMPORARY_BYTES = 1 << 30;
/* A thread that does less than this work outside locks between an access to shared state and the
 * next barrier is taken to contribute to a reduction. */
static constexpr uint64_t MAX_REDUCTION_WORK = 256;
static constexpr int SKETCH_SIZE = 4;

typedef struct {
    Invocation *unwritten_call; /* has begun, and is written once the interval has been measured */
    const void *call_site;
    uintptr_t thunk_bytes; /* the stack that the open calls use only because they are recorded */
    int open_call_count, heap_event_depth, lock_depth;
    uint64_t last_query;
    bool has_heap_call; /* a replay has PendingHeapUsage of its own, which must be replaced */

    bool is_reading_shared, is_writing_shared; /* the interval began with an ordered access */
    bool has_order;                            /* an EVENT_ORDER is due */
    bool knows_order;                          /* the thread has done more than write since then */
    uint64_t unlocked_work;                    /* since it became due */

    uint64_t sketched_work_count, clock_read_count;
    bool has_logged_call;
} RecorderThread;

static struct {
    OutputFile *file;
    FILE *stream;
    RecordingWriter *writer;
    bool is_measured, is_temporary, reads_clock;
    /* Random linear combinations of the work before each call. */
    int64_t work_sketch[SKETCH_SIZE];
    /* Those of the latest function that codec_invoke() has called. */
    uintptr_t callee_frame;
    const void *callee_return_address;
} recorder;

static void reject_recording(const char *reason)
{
    event_log_reject("%s", reason);
}

static void flush_events(ThreadLog *log)
{
    const int64_t size_bytes =
        recording_write_chunk(recorder.writer, event_log_get_stream(log), log->events);
    g_byte_array_set_size(log->events, 0);
    if (recorder.is_temporary && size_bytes > MAX_TEMPORARY_BYTES)
        event_log_reject("its recording exceeds 1 GiB");
}

/* With measured compute, where the time slices and ordered accesses fall depends on the host. */
static void put_scheduling_value(ThreadLog *log, uint64_t value)
{
    (recorder.is_measured ? event_log_put_unstable : event_log_put)(log, value);
}

static void write_small_heap(ThreadLog *log)
{
    const PendingHeapUsage *heap = &log->thread->heap;
    RecorderThread *state = log->state;
    if (!heap->net_bytes && !heap->peak_bytes && !state->has_heap_call)
        return;
    state->has_heap_call = false;
    put_scheduling_value(log, EVENT_SMALL_HEAP);
    put_scheduling_value(log, zigzag_encode(heap->net_bytes));
    put_scheduling_value(log, heap->peak_bytes);
}

static void write_order(ThreadLog *log, bool is_reduction)
{
    RecorderThread *state = log->state;
    if (!state->has_order)
        return;
    event_log_put_unstable(log, EVENT_ORDER);
    event_log_put_unstable(log, is_reduction || !state->knows_order);
    event_log_put_unstable(log, (uint32_t)log->order_hash);
    log->order_hash = state->unlocked_work = 0;
    state->has_order = state->knows_order = false;
}

static void write_call(ThreadLog *log)
{
    RecorderThread *state = log->state;
    Invocation *call = g_steal_pointer(&state->unwritten_call);
    write_small_heap(log);
    event_log_put(log, EVENT_CALL);
    event_log_put(log, call->function->id);
    codec_write_inputs(log, call);
}

static void write_result(ThreadLog *log, const Invocation *call, Word result)
{
    RecorderThread *state = log->state;
    const ParsedFunction *function = call->function;
    const FunctionRole role = function->entry->role;
    const uint64_t query =
        event_log_mix(function->id, role == ROLE_QUERY ? codec_hash_result(function, result) : 0);
    if (role == ROLE_QUERY && state->unwritten_call && function->parameter_count == 0 &&
        query == state->last_query) {
        state->unwritten_call = nullptr;
        return;
    }
    state->last_query = query;
    if (state->unwritten_call)
        write_call(log);
    else if (role == ROLE_HEAP)
        state->has_heap_call = true;
    else if (log->thread->heap.net_bytes || log->thread->heap.peak_bytes)
        event_log_reject("a callback allocates memory during %s", function->entry->name);
    event_log_put(log, EVENT_RESULT);
    codec_match_outputs(log, call, result);
    if (role == ROLE_ACQUIRE && function->result_type && (int)result != 0)
        event_log_reject("%s fails", function->entry->name);
    state->lock_depth += (role == ROLE_ACQUIRE) - (role == ROLE_RELEASE);
    if (codec_order_call(log, call, result))
        state->has_order = state->knows_order = true;
    if (role == ROLE_HANDOFF || function->result_type == 'w')
        write_order(log, role != ROLE_HANDOFF);
}

static Word locate_callee(void)
{
    recorder.callee_frame = (uintptr_t)__builtin_dwarf_cfa();
    recorder.callee_return_address = __builtin_return_address(0);
    return 0;
}

static Word record_call(Invocation *call, const void *call_site, uintptr_t program_frame)
{
    Thread *thread = thread_current;
    ThreadLog *log = thread_find_log(thread);
    RecorderThread *state = log->state;
    if (thread->call_depth > 0) {
        if (call->function->entry->role != ROLE_QUERY)
            event_log_reject("a callback calls %s", call->function->entry->name);
        return codec_invoke(call->function->address, call->words);
    }
    const bool is_recorded = !event_log_rejection && codec_prepare_call(log, call);
    codec_invoke((WordFunction *)(void (*)(void))locate_callee, call->words);
    const uintptr_t thunk_bytes = program_frame - recorder.callee_frame;
    state->unwritten_call = is_recorded ? call : nullptr;
    state->call_site = call_site;
    state->thunk_bytes += thunk_bytes;
    state->open_call_count++;
    const Word result = codec_invoke(call->function->address, call->words);
    const int saved_errno = errno;
    state->open_call_count--;
    state->thunk_bytes -= thunk_bytes;
    if (is_recorded && !event_log_rejection)
        write_result(log, call, result);
    codec_clear_call(call);
    errno = saved_errno;
    return result;
}

static bool is_scheduling_call(const LocalCall *call)
{
    return call && (call->kind == LOCAL_TIME_SLICE || call->kind == LOCAL_SHARED_READ ||
                    call->kind == LOCAL_SHARED_WRITE);
}

static void write_local_call(ThreadLog *log, const LocalCall *call)
{
    RecorderThread *state = log->state;
    const bool is_main = log->thread->index == 0;
    write_small_heap(log);
    if (call->kind == LOCAL_RETURN) {
        if (g_str_equal(call->name, "exit") ? !is_main || state->open_call_count > 0
                                            : is_main && g_str_equal(call->name, "pthread_exit"))
            event_log_reject("it ends a process or its main thread from a thread or a callback");
        return;
    }
    auto const put = is_scheduling_call(call) ? put_scheduling_value : event_log_put;
    put(log, EVENT_LOCAL_CALL);
    put(log, call - local_calls);
    recorder.reads_clock |= call->kind == LOCAL_CLOCK;
    state->clock_read_count += call->kind == LOCAL_CLOCK;
}

/* Returns true if the interval that `local_call` ends has accessed shared state. */
static bool take_shared_access(ThreadLog *log, const LocalCall *local_call)
{
    RecorderThread *state = log->state;
    ImportUse *use = &interposer_use;
    /* An ordered access calls the runtime first, and happens in the next interval. */
    const bool is_read = local_call && local_call->kind == LOCAL_SHARED_READ;
    const bool is_write = local_call && local_call->kind == LOCAL_SHARED_WRITE;
    const bool has_read = state->is_reading_shared || use->shared_read_count > is_read;
    const bool has_write = state->is_writing_shared || use->shared_write_count > is_write;
    state->is_reading_shared = is_read;
    state->is_writing_shared = is_write;
    use->shared_read_count = use->shared_write_count = 0;
    if (log->process->threads->len == 1)
        return false;
    state->knows_order |= has_read || (has_write && use->has_exchange);
    return has_read || has_write;
}

/* Decides whether the order so far must be reproduced, as soon as that is known. */
static void update_order(ThreadLog *log, FunctionRole role, const LocalCall *local_call)
{
    RecorderThread *state = log->state;
    if (state->has_order && state->lock_depth == 0)
        state->unlocked_work += compute_interval.work;
    const bool is_barrier =
        role == ROLE_BARRIER || (local_call && local_call->kind == LOCAL_RETURN);
    const bool may_continue = role == ROLE_ACQUIRE || role == ROLE_RELEASE ||
                              is_scheduling_call(local_call) ||
                              (local_call && local_call->kind == LOCAL_CLOCK);
    const bool is_short = state->unlocked_work <= MAX_REDUCTION_WORK;
    if (!may_continue || !is_short)
        write_order(log, is_barrier && is_short && state->lock_depth == 0);
}

static void add_to_sketch(ThreadLog *log)
{
    RecorderThread *state = log->state;
    const uint64_t work_count = log->thread->work_count + compute_interval.work;
    const StreamId id = event_log_get_stream(log);
    const uint64_t weights = event_log_mix(event_log_mix(log->digest, id.rank), id.thread_index);
    for (int i = 0; i < SKETCH_SIZE; i++)
        recorder.work_sketch[i] +=
            (int8_t)(weights >> 8 * i) * (int64_t)(work_count - state->sketched_work_count);
    state->sketched_work_count = work_count;
}

/* A thread that blocks in a logged loop keeps its PollState, which a replay would reset. */
static void check_poll_state(ThreadLog *log, const LocalCall *local_call)
{
    RecorderThread *state = log->state;
    const Thread *thread = log->thread;
    state->has_logged_call |= thread->is_logging && !local_call;
    if (state->has_logged_call &&
        (state->clock_read_count > FREE_CLOCK_READ_COUNT || thread->poll_state.read_wait_ps > 0))
        event_log_reject("it polls a clock or a flag, and takes a lock in a loop");
}

/* Call sites are numbered from 1, only to tell them apart. */
static uint64_t get_call_site_number(const ThreadLog *log, const void *call_site)
{
    GHashTable **numbers = &log->process->call_sites;
    *numbers = *numbers ?: g_hash_table_new(nullptr, nullptr);
    void *number = g_hash_table_lookup(*numbers, call_site);
    if (!number)
        g_hash_table_insert(*numbers, (void *)call_site,
                            number = GUINT_TO_POINTER(g_hash_table_size(*numbers) + 1));
    return GPOINTER_TO_UINT(number);
}

static void write_interval(ThreadLog *log, const LocalCall *local_call, bool has_shared_access,
                           const void *call_site, uintptr_t frame)
{
    const StackBounds stack = actor_get_stack(log->thread->actor);
    if (frame < (uintptr_t)stack.low || frame >= (uintptr_t)stack.high)
        event_log_reject("it calls %s on a stack of its own", log->thread->call_name);
    const uint64_t page_count = ((uintptr_t)stack.high - frame) / STACK_PAGE_BYTES;
    const uint64_t growth_page_count = page_count - MIN(page_count, log->stack_page_count);
    log->stack_page_count += growth_page_count;
    event_log_put_unstable(log, EVENT_INTERVAL);
    event_log_put_unstable(
        log, local_call && local_call->kind == LOCAL_RETURN ? 1 + local_call - local_calls : 0);
    event_log_put_unstable(log, growth_page_count << 1 | has_shared_access);
    event_log_put_unstable(log, get_call_site_number(log, call_site));
    interval_codec_write(log, work_summary_take(log->thread, &compute_interval));
}

static void record_entry(ThreadLog *log, const void *call_site, uintptr_t frame)
{
    RecorderThread *state = log->state;
    const Invocation *call = state->unwritten_call;
    const bool is_local = !call && state->heap_event_depth == 0;
    const char *call_name = log->thread->call_name;
    const LocalCall *local_call = is_local ? allow_list_find_local_call(call_name) : nullptr;
    if (interposer_use.unlisted_name || (is_local && !local_call)) {
        const char *name = interposer_use.unlisted_name ?: call_name;
        event_log_reject("it %s %s", strchr(name, ' ') ? "uses" : "calls", name);
        return;
    }
    /* The simulator's own arithmetic follows the mode, and a replay would not set it. */
    if (fegetround() != FE_TONEAREST)
        event_log_reject("it changes the floating-point rounding mode");
    if (call)
        write_call(log);
    else if (local_call)
        write_local_call(log, local_call);
    const bool has_shared_access = take_shared_access(log, local_call);
    write_interval(log, local_call, has_shared_access, call_site, frame);
    if (has_shared_access)
        event_log_order_shared_access(log);
    state->has_order |= has_shared_access;
    update_order(log, call ? call->function->entry->role : ROLE_NONE, local_call);
    check_poll_state(log, local_call);
    if (call || (local_call && !is_scheduling_call(local_call)))
        add_to_sketch(log);
    if (log->events->len >= CHUNK_EVENT_BYTES)
        flush_events(log);
}

static uintptr_t charge_interval(Thread *thread, const void *call_site, uintptr_t frame)
{
    ThreadLog *log = thread_find_log(thread);
    const RecorderThread *state = log->state;
    if (call_site == recorder.callee_return_address && call_site)
        call_site = state->call_site;
    frame += state->thunk_bytes;
    sampler_end_interval(thread, call_site);
    const int saved_errno = errno;
    if (!event_log_rejection)
        record_entry(log, call_site, frame);
    work_summary_is_enabled &= !event_log_rejection;
    errno = saved_errno;
    compute_charge_interval(thread, call_site);
    return frame;
}

static void start_thread(Thread *thread)
{
    ThreadLog *log = event_log_create(thread, sizeof(RecorderThread));
    event_log_put(log, thread->index ? thread_current->index : thread->process->slot.node->index);
    if (thread->index == 0) {
        char *low, *high;
        process_get_globals_range(thread->process, &low, &high);
        event_log_name_object(log, NAME_BLOCK, host_pages_round_up((uintptr_t)low));
    }
}

static void begin_heap_event(Thread *thread, HeapEvent event)
{
    ThreadLog *log = thread ? thread_find_log(thread) : nullptr;
    if (!log || ((RecorderThread *)log->state)->heap_event_depth++ > 0 || event_log_rejection)
        return;
    if (thread->call_depth > 0)
        event_log_reject("memory is allocated or freed during %s", thread->call_name);
    write_small_heap(log);
    auto const put = event.kind == HEAP_CHANGE ? put_scheduling_value : event_log_put;
    put(log, EVENT_LARGE_HEAP);
    put(log, event.kind);
    put(log, zigzag_encode(event.bytes));
    if (event.kind == HEAP_ALLOCATE) {
        event_log_put_unstable(log, (uintptr_t)event.block % getpagesize());
        event_log_name_object(log, NAME_BLOCK, host_pages_round_up((uintptr_t)event.block));
    } else if (event.kind == HEAP_RELEASE) {
        event_log_put_object(log, NAME_BLOCK, host_pages_round_up((uintptr_t)event.block));
    }
}

static void end_heap_event(Thread *thread)
{
    if (thread)
        ((RecorderThread *)thread_find_log(thread)->state)->heap_event_depth--;
}

static size_t count_untouched_pages(uintptr_t first_page, size_t page_count, const uint8_t *flags)
{
    const size_t untouched_count = host_pages_count_untouched(first_page, page_count, flags);
    if (event_log_rejection || thread_current->process->simulation->stats.status != RUN_OK)
        return untouched_count;
    ThreadLog *log = thread_find_log(thread_current);
    const uint64_t digest = log->digest; /* a process's blocks are measured in any order */
    event_log_put(log, EVENT_UNTOUCHED);
    event_log_put_object(log, NAME_BLOCK, first_page);
    event_log_put(log, untouched_count);
    log->digest = digest;
    return untouched_count;
}

static void access_storage(Thread *thread, StorageAccess access)
{
    if (event_log_rejection)
        return;
    ThreadLog *log = thread_find_log(thread);
    event_log_put(log, EVENT_STORAGE);
    event_log_put(log, access.request_count);
    event_log_put(log, access.size_bytes);
}

static bool open_stream(const RunConfig *config, GError **error)
{
    if (config->record_path && config->try_record_path)
        return diag_fail(error, "specify only one of --record and --try-record");
    if (config->record_path) {
        recorder.file = output_file_open(config->record_path, error);
        recorder.stream = recorder.file ? output_file_get_stream(recorder.file) : nullptr;
        return recorder.file;
    }
    recorder.stream = fopen(config->try_record_path, "we");
    return recorder.stream ||
           diag_fail(error, "cannot write %s: %s", config->try_record_path, g_strerror(errno));
}

bool recorder_start(const RunConfig *config, GError **error)
{
    static const ProgramHooks hooks = { start_thread,
                                        charge_interval,
                                        count_untouched_pages,
                                        begin_heap_event,
                                        end_heap_event,
                                        access_storage,
                                        .reject_recording = reject_recording };
    if (!config->record_path && !config->try_record_path)
        return true;
    if (program_hooks)
        return diag_fail(error, "%s is a recording already", config->apps[0].argv[0]);
    if (!open_stream(config, error))
        return false;
    recorder.writer = recording_writer_new(recorder.stream);
    recorder.is_measured = config->compute == COMPUTE_MEASURED;
    recorder.is_temporary = config->try_record_path;
    work_summary_is_enabled = recorder.is_measured;
    if (config->app_count > 1)
        event_log_reject("it consists of several programs");
    interposer_install(record_call);
    program_hooks = &hooks;
    return true;
}

/* Returns the sum of the threads' digests. */
static uint64_t flush_all_events(void)
{
    uint64_t digest = 0;
    for (ThreadLog *log = event_log_newest; log; log = log->older) {
        const StreamId id = event_log_get_stream(log);
        digest += event_log_mix(event_log_mix(log->digest, id.rank), id.thread_index);
        if (log->events->len > 0)
            flush_events(log);
    }
    return digest;
}

static json_t *complete_recording(const Simulation *simulation, const json_t *result)
{
    g_autofree char *digest = g_strdup_printf("%016" PRIx64, flush_all_events());
    json_auto_t *manifest = manifest_create(simulation, json_object_get(result, "config"),
                                            recorder.reads_clock, interposer_use.has_opened_file);
    const int64_t size_bytes = recording_write_manifest(recorder.writer, manifest);
    if (recorder.is_temporary && (fflush(recorder.stream) != 0 || ferror(recorder.stream)))
        event_log_reject("its recording cannot be written: %s", g_strerror(errno));
    json_t *sketch = json_array();
    for (int i = 0; i < SKETCH_SIZE; i++)
        json_array_append_new(sketch, json_real((double)recorder.work_sketch[i] / -INT8_MIN));
    return json_pack("{sb sI sb sb ss so}", "replayed", false, "recording_bytes",
                     (json_int_t)size_bytes, "reads_clock", recorder.reads_clock, "opens_files",
                     interposer_use.has_opened_file, "call_digest", digest, "work_sketch", sketch);
}

void recorder_finish(const Simulation *simulation, json_t *result, GError **error)
{
    if (!recorder.writer)
        return;
    if (simulation->stats.status != RUN_OK)
        event_log_reject("the run did not succeed");
    if (!event_log_rejection)
        json_object_set_new(result, "replay", complete_recording(simulation, result));
    if (event_log_rejection)
        json_object_set_new(result, "replay",
                            json_pack("{sb ss}", "replayed", false, "reason", event_log_rejection));
    if (recorder.file && event_log_rejection)
        diag_fail(error, "--record: the program cannot be replayed, because %s",
                  event_log_rejection);
    else if (recorder.file)
        output_file_commit(recorder.file, error);
}
