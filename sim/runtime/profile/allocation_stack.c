/* The host's unwinder knows only the simulator's frames. Those of a process's image are unwound
 * with their DWARF rules. */
#include "sim/runtime/profile/allocation_stack.h"

#include <unwind.h>

static constexpr int MAX_UNWOUND_FRAMES = 8;

typedef struct {
    const Image *image;
    const char *return_address, *stack_pointer, *frame_pointer;
} ProgramFrame;

static _Unwind_Reason_Code find_program_frame(struct _Unwind_Context *context, void *data)
{
    ProgramFrame *frame = data;
    const char *return_address = (const char *)_Unwind_GetIP(context);
    if (image_find_module(frame->image, return_address) == NO_MODULE)
        return _URC_NO_REASON;
    frame->return_address = return_address;
    frame->stack_pointer = (const char *)_Unwind_GetCFA(context);
    frame->frame_pointer = (const char *)_Unwind_GetGR(context, DWARF_FRAME_POINTER);
    return _URC_NORMAL_STOP;
}

/* Replaces `frame`, which is at `location`, by its caller. Returns false if that is unknown. */
static bool unwind_frame(ProgramFrame *frame, SourceLocation *location)
{
    if (!location->has_frame_rule)
        location->frame_rule = symbolize_get_frame_rule(location->object, location->offset);
    location->has_frame_rule = true;
    const FrameRule *rule = &location->frame_rule;
    if (rule->return_address_offset == 0)
        return false;
    const char *base = (rule->uses_frame_pointer ? frame->frame_pointer : frame->stack_pointer) +
                       rule->base_offset;
    frame->return_address = *(const char *const *)(base + rule->return_address_offset);
    if (rule->frame_pointer_offset)
        frame->frame_pointer = *(const char *const *)(base + rule->frame_pointer_offset);
    frame->stack_pointer = base;
    return true;
}

AllocationStack allocation_stack_capture(const Process *process)
{
    ProgramFrame frame = { .image = process->image };
    _Unwind_Backtrace(find_program_frame, &frame);
    AllocationStack stack = { 0 };
    size_t count = 0;
    for (int i = 0; i < MAX_UNWOUND_FRAMES; i++) {
        SourceLocation *location = source_location_get(process, frame.return_address);
        if (location->object && location->object->is_wrapper_built)
            stack.frames[count++] = location;
        if (!location->object || count == G_N_ELEMENTS(stack.frames) ||
            !unwind_frame(&frame, location))
            break;
    }
    return stack;
}
