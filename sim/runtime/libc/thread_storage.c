#include "sim/runtime/libc/thread_storage.h"

#include "sim/loader/binding.h"
#include "sim/loader/image.h"
#include "sim/runtime/memory/memory_tracker.h"

typedef struct {
    void (*function)(void *);
    void *object;
} Destructor;

typedef struct {
    GArray *destructors;
    GPtrArray *opened_blocks; /* by module index */
    int64_t opened_bytes;
} ThreadStorage;

DECLARE_ATTACHMENT(Thread, ThreadStorage, thread_find_storage, thread_attach_storage)
DEFINE_ATTACHMENT(Thread, thread_find_storage)

static ThreadStorage *get_storage(Thread *thread)
{
    if (!thread_find_storage(thread))
        *thread_attach_storage(thread, g_new(ThreadStorage, 1)) =
            (ThreadStorage){ .destructors = g_array_new(false, false, sizeof(Destructor)),
                             .opened_blocks = g_ptr_array_new_with_free_func(g_aligned_free) };
    return thread_find_storage(thread);
}

static char *get_opened_block(Thread *thread, guint module_index)
{
    const Image *image = thread->process->image;
    ThreadStorage *storage = get_storage(thread);
    if (storage->opened_blocks->len <= module_index)
        g_ptr_array_set_size(storage->opened_blocks, (int)module_index + 1);
    void **block = &storage->opened_blocks->pdata[module_index];
    if (!*block) {
        const int64_t bytes = image->program->modules[module_index].object->tls->p_memsz;
        *block = image_create_opened_tls_block(image, (int)module_index);
        storage->opened_bytes += bytes;
        memory_tracker_record_heap_change(thread, bytes);
    }
    return *block;
}

char *thread_storage_get_address(Thread *thread, size_t module_id)
{
    if (module_id & TLS_OPENED_MODULE_FLAG)
        return get_opened_block(thread, module_id & ~TLS_OPENED_MODULE_FLAG);
    if (!thread->tls)
        thread->tls = image_create_tls_block(thread->process->image);
    return (char *)thread->tls + module_id;
}

void thread_storage_add_destructor(Thread *thread, void (*destructor)(void *), void *object)
{
    g_array_append_vals(get_storage(thread)->destructors, &(Destructor){ destructor, object }, 1);
}

void thread_storage_run_destructors(Thread *thread)
{
    GArray *destructors =
        thread_find_storage(thread) ? thread_find_storage(thread)->destructors : nullptr;
    while (destructors && destructors->len > 0) {
        const Destructor last = g_array_index(destructors, Destructor, destructors->len - 1);
        g_array_set_size(destructors, destructors->len - 1);
        last.function(last.object);
    }
}

void thread_storage_free_opened(Thread *thread)
{
    ThreadStorage *storage = thread_find_storage(thread);
    if (!storage)
        return;
    memory_tracker_record_heap_change(thread, -storage->opened_bytes);
    g_array_unref(storage->destructors);
    g_ptr_array_unref(storage->opened_blocks);
    g_free(storage);
    thread_attach_storage(thread, nullptr);
}
