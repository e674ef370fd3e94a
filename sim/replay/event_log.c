#include "sim/replay/event_log.h"

#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/base/handle.h"

DEFINE_ATTACHMENT(Thread, thread_find_log)

static constexpr int THREAD_SHIFT = 40;
static constexpr int MAX_VARINT_BYTES = 10;

/* The low bits of an encoded object. */
typedef enum { OBJECT_PREDEFINED, OBJECT_OWN, OBJECT_FOREIGN, OBJECT_FORM_COUNT } ObjectForm;

ThreadLog *event_log_newest;
RecordingReader *event_log_reader;
char *event_log_rejection;

[[noreturn]] static void exit_with_error(const char *prefix, const char *message)
{
    libc_context_switch(libc_context_get_host());
    diag_print("%s%s", prefix, message);
    _exit(EXIT_BAD_INPUT);
}

void event_log_reject(const char *format, ...)
{
    if (event_log_rejection)
        return;
    va_list arguments;
    va_start(arguments, format);
    event_log_rejection = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (event_log_reader)
        exit_with_error("the recording does not apply to this configuration: ",
                        event_log_rejection);
}

ThreadLog *event_log_create(Thread *thread, size_t state_bytes)
{
    ThreadLog *log = thread_attach_log(thread, g_malloc0(sizeof *log + state_bytes));
    *log = (ThreadLog){ thread, event_log_newest, .events = g_byte_array_new(), .state = log + 1 };
    event_log_newest = log;
    if (thread->index > 0) {
        log->process = thread_find_log(thread_current)->process;
    } else {
        log->process = g_new(ProcessLog, 1);
        *log->process = (ProcessLog){ .threads = g_ptr_array_new() };
    }
    g_ptr_array_add(log->process->threads, thread);
    return log;
}

void event_log_put_unstable(ThreadLog *log, uint64_t value)
{
    guint8 bytes[MAX_VARINT_BYTES];
    guint length = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[length++] = (guint8)(value | 0x80);
    bytes[length++] = (guint8)value;
    g_byte_array_append(log->events, bytes, length);
}

void event_log_put(ThreadLog *log, uint64_t value)
{
    log->digest = event_log_mix(log->digest, value);
    event_log_put_unstable(log, value);
}

/* Returns false if the stream has ended. */
static bool fill_events(ThreadLog *log)
{
    if (G_LIKELY(log->read_offset < log->events->len))
        return true;
    if (!recording_has_chunk(event_log_reader, event_log_get_stream(log)))
        return false;
    GError *error = nullptr;
    if (!recording_read_chunk(event_log_reader, event_log_get_stream(log), log->events, &error))
        exit_with_error("", error->message);
    log->read_offset = 0;
    return true;
}

uint64_t event_log_get(ThreadLog *log)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && fill_events(log); shift += 7) {
        const guint8 byte = log->events->data[log->read_offset++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    event_log_reject("thread %d of rank %d runs beyond the end of its recording",
                     log->thread->index, log->thread->process->rank);
    return 0;
}

uint64_t event_log_get_below(ThreadLog *log, uint64_t limit)
{
    const uint64_t value = event_log_get(log);
    if (value >= limit)
        event_log_reject("thread %d of rank %d refers to something that does not exist",
                         log->thread->index, log->thread->process->rank);
    return value;
}

EventKind event_log_peek(ThreadLog *log)
{
    return fill_events(log) ? log->events->data[log->read_offset] : EVENT_END;
}

bool event_log_accept(ThreadLog *log, EventKind kind)
{
    const bool is_next = event_log_peek(log) == kind;
    log->read_offset += is_next;
    return is_next;
}

static guint hash_key(gconstpointer key)
{
    return (guint)event_log_mix(0, GPOINTER_TO_SIZE(key));
}

static GHashTable *get_table(GHashTable **table)
{
    return *table ? *table : (*table = g_hash_table_new(hash_key, nullptr));
}

static uint64_t find_value(GHashTable **table, uint64_t key)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(get_table(table), GSIZE_TO_POINTER(key)));
}

static void set_value(GHashTable **table, uint64_t key, uint64_t value)
{
    g_hash_table_insert(get_table(table), GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(value));
}

/* A freed handle's slot is reused, which bounds the tables. */
static uint64_t get_object_key(NameKind kind, uintptr_t object)
{
    return kind == NAME_OBJECT || kind == NAME_REQUEST ? (uint32_t)object : ~object;
}

static ObjectName make_name(uint64_t thread_index, uint64_t serial, NameKind kind)
{
    return thread_index << THREAD_SHIFT | (serial * NAME_KIND_COUNT + kind);
}

void event_log_name_object(ThreadLog *log, NameKind kind, uintptr_t object)
{
    if (object < MIN_DYNAMIC_HANDLE)
        return;
    ProcessLog *process = log->process;
    const ObjectName name = make_name(log->thread->index, ++log->name_counts[kind], kind);
    if (event_log_reader) {
        const ObjectName old_name = find_value(&process->names, get_object_key(kind, object));
        if (old_name && find_value(&process->objects, old_name) != object)
            g_hash_table_remove(process->objects, GSIZE_TO_POINTER(old_name));
        set_value(&process->objects, name, object);
    }
    set_value(&process->names, get_object_key(kind, object), name);
}

/* Converts between a serial number of the thread of `log` and its stored form. Requests and blocks
 * are short-lived, so their age repeats from one iteration of the program to the next. */
static uint64_t convert_serial(const ThreadLog *log, NameKind kind, uint64_t serial)
{
    return kind == NAME_OBJECT ? serial : log->name_counts[kind] - serial;
}

void event_log_put_object(ThreadLog *log, NameKind kind, uintptr_t object)
{
    if (object < MIN_DYNAMIC_HANDLE) {
        event_log_put(log, object * OBJECT_FORM_COUNT + OBJECT_PREDEFINED);
        return;
    }
    const ObjectName name = find_value(&log->process->names, get_object_key(kind, object));
    if (!name || name % NAME_KIND_COUNT != kind)
        event_log_reject("it uses a handle or memory that no recorded call has returned");
    const uint64_t serial = name % (UINT64_C(1) << THREAD_SHIFT) / NAME_KIND_COUNT;
    const uint64_t thread_index = name >> THREAD_SHIFT;
    if (thread_index == (uint64_t)log->thread->index) {
        event_log_put(log, convert_serial(log, kind, serial) * OBJECT_FORM_COUNT + OBJECT_OWN);
    } else {
        event_log_put(log, serial * OBJECT_FORM_COUNT + OBJECT_FOREIGN);
        event_log_put(log, thread_index);
    }
}

uintptr_t event_log_get_object(ThreadLog *log, NameKind kind)
{
    const uint64_t encoded = event_log_get(log), number = encoded / OBJECT_FORM_COUNT;
    if (encoded % OBJECT_FORM_COUNT == OBJECT_PREDEFINED)
        return number;
    const ObjectName name =
        encoded % OBJECT_FORM_COUNT == OBJECT_OWN
            ? make_name(log->thread->index, convert_serial(log, kind, number), kind)
            : make_name(event_log_get(log), number, kind);
    const uintptr_t object = find_value(&log->process->objects, name);
    if (!object)
        event_log_reject("a thread uses an object before another thread has created it");
    return object;
}

uint64_t event_log_count_use(ThreadLog *log, uint64_t key)
{
    if (log->process->threads->len == 1)
        return 0;
    const uint64_t last_use = find_value(&log->process->last_uses, key);
    const uint64_t use_count = last_use % (UINT64_C(1) << THREAD_SHIFT);
    const uint64_t thread_index = log->thread->index;
    set_value(&log->process->last_uses, key, thread_index << THREAD_SHIFT | (use_count + 1));
    return last_use >> THREAD_SHIFT == thread_index ? 0 : use_count;
}

void event_log_order_shared_access(ThreadLog *log)
{
    log->order_hash = event_log_mix(log->order_hash, log->process->shared_access_count++);
}
