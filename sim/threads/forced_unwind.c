#include "sim/threads/forced_unwind.h"

#include <stdlib.h>
#include <unwind.h>

#include "sim/loader/image.h"

typedef struct {
    struct _Unwind_Exception exception;
    uintptr_t limit;
    _Unwind_Word (*get_frame_address)(struct _Unwind_Context *context);
    void (*resume)(Thread *thread);
} ForcedUnwind;

/* Only the process's own unwinder can find the frames of the process's modules. */
static void *find_unwinder_function(const Image *image, const char *name)
{
    void *function = nullptr;
    for (int i = 0; !function && i < image->module_count; i++)
        function = image_find_symbol(image, i, name, nullptr);
    return function;
}

static _Unwind_Reason_Code stop_at_limit([[maybe_unused]] int version, _Unwind_Action actions,
                                         [[maybe_unused]] _Unwind_Exception_Class exception_class,
                                         [[maybe_unused]] struct _Unwind_Exception *exception,
                                         struct _Unwind_Context *context, void *data)
{
    ForcedUnwind *unwind = data;
    if (actions & _UA_END_OF_STACK || unwind->get_frame_address(context) > unwind->limit) {
        void (*resume)(Thread *) = unwind->resume;
        g_free(unwind);
        resume(thread_current);
    }
    return _URC_NO_REASON;
}

/* As in glibc, a catch (...) clause that does not rethrow is fatal. */
static void reject_caught_unwind([[maybe_unused]] _Unwind_Reason_Code reason,
                                 [[maybe_unused]] struct _Unwind_Exception *exception)
{
    fputs("FATAL: exception not rethrown\n", stderr);
    abort();
}

void forced_unwind_run(Thread *thread, const void *limit, void (*resume)(Thread *thread))
{
    const Image *image = thread->process->image;
    _Unwind_Reason_Code (*start_unwind)(struct _Unwind_Exception *, _Unwind_Stop_Fn, void *) =
        find_unwinder_function(image, "_Unwind_ForcedUnwind");
    if (!start_unwind)
        return;
    ForcedUnwind *unwind = g_new(ForcedUnwind, 1);
    *unwind = (ForcedUnwind){
        .exception.exception_cleanup = reject_caught_unwind,
        .limit = (uintptr_t)(limit ? limit : actor_get_stack(thread->actor).high),
        .get_frame_address = find_unwinder_function(image, "_Unwind_GetCFA"),
        .resume = resume,
    };
    start_unwind(&unwind->exception, stop_at_limit, unwind);
    g_free(unwind);
}
