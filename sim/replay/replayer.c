#include "sim/replay/replayer.h"

#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/loader/image.h"
#include "sim/mpi/core/call.h"
#include "sim/mpi/datatype/buffer.h"
#include "sim/replay/interval_codec.h"
#include "sim/replay/manifest.h"
#include "sim/runtime/compute/compute.h"
#include "sim/runtime/compute/work_sampler.h"
#include "sim/runtime/memory/heap.h"
#include "sim/runtime/memory/host_pages.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/polling/access_order.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/storage_time.h"

typedef struct {
    bool expects_entry; /* an event has begun whose thread_enter() is not a LOCAL_RETURN */
} ReplayerThread;

/* A heap block or the globals of a process, at an address that is never accessed. */
typedef struct {
    uintptr_t address;
    int64_t untouched_page_count; /* -1 until the recording supplies it */
} ReplayedBlock;

static struct {
    RecordingManifest manifest;
    Program program;
    GHashTable *blocks; /* by the first whole page */
    uintptr_t next_address;
    bool has_reordered_reduction;
} replayer = { .next_address = (uintptr_t)1 << 56 };

static void reject_other_path(const ThreadLog *log)
{
    event_log_reject("thread %d of rank %d takes another path at %s", log->thread->index,
                     log->thread->process->rank, log->thread->call_name ?: "its start");
}

static void compare_order(ThreadLog *log)
{
    const bool is_reduction = event_log_get(log);
    const bool is_equal = event_log_get(log) == (uint32_t)log->order_hash;
    log->order_hash = 0;
    if (!is_equal && !is_reduction)
        event_log_reject("threads take a lock or access shared memory in another order");
    replayer.has_reordered_reduction |= !is_equal;
}

static ReplayedBlock *read_block(ThreadLog *log)
{
    ReplayedBlock *block =
        g_hash_table_lookup(replayer.blocks, (void *)event_log_get_object(log, NAME_BLOCK));
    if (!block)
        reject_other_path(log);
    return block;
}

/* Applies the events that only carry state. Returns the kind of the next other event. */
static EventKind apply_state_events(ThreadLog *log)
{
    for (;;) {
        if (event_log_accept(log, EVENT_SMALL_HEAP)) {
            log->thread->heap.net_bytes = zigzag_decode(event_log_get(log));
            log->thread->heap.peak_bytes = (int64_t)event_log_get(log);
        } else if (event_log_accept(log, EVENT_ORDER)) {
            compare_order(log);
        } else {
            return event_log_peek(log);
        }
    }
}

/* Applies the events that the recorder writes directly after an EVENT_INTERVAL. */
static void apply_trailing_events(ThreadLog *log)
{
    if (event_log_accept(log, EVENT_ORDER))
        compare_order(log);
    while (event_log_accept(log, EVENT_UNTOUCHED)) {
        ReplayedBlock *block = read_block(log);
        block->untouched_page_count = (int64_t)event_log_get(log);
    }
}

static const void *get_manifest_entry(const GPtrArray *entries, uint64_t index)
{
    if (index >= entries->len || !entries->pdata[index])
        event_log_reject("it holds a call that this version of epsim cannot replay");
    return entries->pdata[index];
}

static void check_entry(ThreadLog *log)
{
    ReplayerThread *state = log->state;
    apply_state_events(log);
    if (!event_log_accept(log, EVENT_INTERVAL))
        reject_other_path(log);
    const uint64_t return_number = event_log_get(log);
    const LocalCall *call =
        return_number ? get_manifest_entry(replayer.manifest.local_calls, return_number - 1)
                      : nullptr;
    if (call ? state->expects_entry || !g_str_equal(call->name, log->thread->call_name)
             : !state->expects_entry)
        reject_other_path(log);
    state->expects_entry = false;
}

static uintptr_t charge_interval(Thread *thread, [[maybe_unused]] const void *call_site,
                                 [[maybe_unused]] uintptr_t frame)
{
    ThreadLog *log = thread_find_log(thread);
    check_entry(log);
    const uint64_t flags = event_log_get(log);
    if (flags & 1)
        event_log_order_shared_access(log);
    log->stack_page_count += flags >> 1;
    const StackBounds stack = actor_get_stack(thread->actor);
    if (log->stack_page_count >= ((uintptr_t)stack.high - (uintptr_t)stack.low) / STACK_PAGE_BYTES)
        event_log_reject("the program needs a larger stack; pass --stack-size");
    const void *recorded_site = GSIZE_TO_POINTER(event_log_get(log));
    compute_interval = work_summary_restore(thread, interval_codec_read(log),
                                            (Thread **)log->process->threads->pdata);
    apply_trailing_events(log);
    compute_charge_interval(thread, recorded_site);
    return (uintptr_t)stack.high - log->stack_page_count * STACK_PAGE_BYTES - 1;
}

static void *run_events(void);

static void replay_call(ThreadLog *log)
{
    ReplayerThread *state = log->state;
    Invocation call = { .function =
                            get_manifest_entry(replayer.manifest.functions, event_log_get(log)) };
    codec_read_inputs(log, &call, run_events);
    state->expects_entry = true;
    const Word result = codec_invoke(call.function->address, call.words);
    state->expects_entry = false;
    if (!event_log_accept(log, EVENT_RESULT))
        reject_other_path(log);
    codec_match_outputs(log, &call, result);
    codec_order_call(log, &call, result);
    codec_clear_call(&call);
}

static void replay_timed_call(ThreadLog *log, const LocalCall *call)
{
    Thread *thread = thread_enter(call->name, nullptr);
    if (call->kind == LOCAL_CLOCK)
        poll_read_clock(thread);
    if (event_log_accept(log, EVENT_STORAGE)) {
        StorageAccess access = { .request_count = (int64_t)event_log_get(log) };
        access.size_bytes = (int64_t)event_log_get(log);
        storage_time_charge_access(thread, access);
    }
    thread_leave(thread);
}

static void replay_local_call(ThreadLog *log)
{
    const LocalCall *call = get_manifest_entry(replayer.manifest.local_calls, event_log_get(log));
    ((ReplayerThread *)log->state)->expects_entry = true;
    Call mpi_call;
    switch (call->kind) {
    case LOCAL_MPI:
        call_begin(&mpi_call, call->name, nullptr, true);
        call_end(&mpi_call);
        break;
    case LOCAL_TIME_SLICE:
        sampler_end_time_slice(log->thread, nullptr);
        break;
    case LOCAL_SHARED_READ:
        access_order_sync_read(log->thread, nullptr);
        break;
    case LOCAL_SHARED_WRITE:
        access_order_sync_write(log->thread, nullptr);
        break;
    default:
        replay_timed_call(log, call);
    }
}

/* Returns a page-aligned range of `size_bytes` that no other block uses. */
static uintptr_t reserve_addresses(uint64_t size_bytes)
{
    const uintptr_t address = replayer.next_address;
    replayer.next_address += (size_bytes / getpagesize() + 2) * getpagesize();
    return address;
}

static void add_block(ThreadLog *log, uintptr_t address)
{
    const uintptr_t first_page = host_pages_round_up(address);
    g_hash_table_insert(replayer.blocks, (void *)first_page,
                        g_memdup2(&(ReplayedBlock){ address, -1 }, sizeof(ReplayedBlock)));
    event_log_name_object(log, NAME_BLOCK, first_page);
}

static void replay_heap_event(ThreadLog *log)
{
    ReplayerThread *state = log->state;
    HeapEvent event = { .kind = event_log_get_below(log, HEAP_RELEASE + 1) };
    event.bytes = zigzag_decode(event_log_get(log));
    if (event.kind == HEAP_ALLOCATE) {
        event.block = (void *)(reserve_addresses(event.bytes) + event_log_get(log));
        add_block(log, (uintptr_t)event.block);
    } else if (event.kind == HEAP_RELEASE) {
        event.block = (void *)read_block(log)->address;
    }
    state->expects_entry = true;
    heap_replay_event(event);
    state->expects_entry = false;
    if (event.kind == HEAP_RELEASE)
        g_hash_table_remove(replayer.blocks, (void *)host_pages_round_up((uintptr_t)event.block));
}

/* Stands for each function of the program that the runtime calls. */
static void *run_events(void)
{
    ThreadLog *log = thread_find_log(thread_current);
    while (apply_state_events(log) != EVENT_INTERVAL) {
        if (event_log_accept(log, EVENT_CALL))
            replay_call(log);
        else if (event_log_accept(log, EVENT_LOCAL_CALL))
            replay_local_call(log);
        else if (event_log_accept(log, EVENT_LARGE_HEAP))
            replay_heap_event(log);
        else
            reject_other_path(log);
    }
    return nullptr;
}

static void run_main(void)
{
    run_events();
}

static size_t count_untouched_pages(uintptr_t first_page, [[maybe_unused]] size_t page_count,
                                    [[maybe_unused]] const uint8_t *flags)
{
    const ReplayedBlock *block = g_hash_table_lookup(replayer.blocks, (void *)first_page);
    if (block->untouched_page_count < 0 &&
        thread_current->process->simulation->stats.status == RUN_OK)
        event_log_reject("threads allocate and free large blocks in another order");
    return MAX(block->untouched_page_count, 0);
}

static void start_thread(Thread *thread)
{
    ThreadLog *log = event_log_create(thread, sizeof(ReplayerThread));
    const Process *process = thread->process;
    if (thread->index > 0) {
        if (!recording_has_chunk(event_log_reader, event_log_get_stream(log)))
            event_log_reject("rank %d starts more threads", process->rank);
        if (event_log_get(log) != (uint64_t)thread_current->index)
            event_log_reject("rank %d starts its threads in another order", process->rank);
        return;
    }
    if (event_log_get(log) != (uint64_t)process->slot.node->index)
        event_log_reject("rank %d is on another node", process->rank);
    add_block(log, (uintptr_t)process->image->bases[0] + replayer.manifest.data_offset);
}

/* The image has globals, but no module that holds code. */
static Image *create_image([[maybe_unused]] const Process *process)
{
    const uintptr_t base = reserve_addresses(replayer.manifest.span_bytes);
    const Image image = { .program = &replayer.program, .bases = g_memdup2(&base, sizeof base) };
    return g_memdup2(&image, sizeof image);
}

bool replayer_start(const RunConfig *config, const Machine *machine, GError **error)
{
    static const ProgramHooks hooks = { start_thread, charge_interval, count_untouched_pages,
                                        .create_image = create_image, .run_main = run_main };
    static ElfObject executable;
    static Module module = { .object = &executable };
    const char *path = config->apps[0].argv[0];
    if (!recording_has_magic(path))
        return true;
    if (config->profile)
        return diag_fail(error, "--profile needs the program, but %s is a recording", path);
    RecordingManifest *manifest = &replayer.manifest;
    if (!(event_log_reader = recording_open(path, error)))
        return false;
    if (!manifest_parse(recording_get_manifest(event_log_reader), config, machine, manifest,
                        error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    executable.data_offset = manifest->data_offset;
    executable.span_bytes = manifest->span_bytes;
    replayer.program = (Program){ .modules = &module,
                                  .global_bytes = manifest->global_bytes,
                                  .tls_bytes = manifest->tls_bytes };
    replayer.blocks = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    buffer_omits_payloads = true;
    program_hooks = &hooks;
    return true;
}

static void check_consumed(void)
{
    for (ThreadLog *log = event_log_newest; log; log = log->older)
        if (event_log_peek(log) != EVENT_END)
            reject_other_path(log);
    if (!recording_is_exhausted(event_log_reader))
        event_log_reject("the program starts fewer threads");
}

void replayer_finish(const Simulation *simulation, json_t *result)
{
    if (!event_log_reader)
        return;
    if (simulation->stats.status == RUN_OK)
        check_consumed();
    const bool reads_clock = replayer.manifest.reads_clock;
    json_object_set_new(result, "replay",
                        json_pack("{sb sb sb}", "replayed", true, "reads_clock", reads_clock,
                                  "reorders_reduction", replayer.has_reordered_reduction));
    if (simulation->config->quiet)
        return;
    if (reads_clock)
        diag_print("the program reads a clock; the replay assumes that its path does not depend on "
                   "the time");
    if (replayer.has_reordered_reduction)
        diag_print("threads contribute to a reduction in another order; the replay assumes that "
                   "the program's path does not depend on that order");
}
