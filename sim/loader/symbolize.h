/* Maps addresses to source locations, using the line tables that epsim-cc enables. */
#pragma once

#include <signal.h>

#include "sim/base/source_names.h"
#include "sim/loader/image.h"

/* Returns the source location of `instruction`, such as "halo.c:42", or "halo+0x1234" without a
 * line table. In a prebuilt library, returns the function and the library. The caller frees the
 * string. */
char *symbolize_format_location(const Image *image, const void *instruction);

#if defined(__x86_64__)
static constexpr int DWARF_FRAME_POINTER = 6;
static constexpr int DWARF_STACK_POINTER = 7;
#else
static constexpr int DWARF_FRAME_POINTER = 29;
static constexpr int DWARF_STACK_POINTER = 31;
#endif

/* How to unwind one frame. Its base, the caller's stack pointer, is `base_offset` from the frame or
 * stack pointer. The other offsets are from that base, and 0 if the value is not saved there. */
typedef struct {
    bool uses_frame_pointer;
    ptrdiff_t base_offset, return_address_offset, frame_pointer_offset;
} FrameRule;

/* Returns the rule of the instruction at `offset` in `object`; zeroed if it has no such rule. */
FrameRule symbolize_get_frame_rule(const ElfObject *object, size_t offset);

/* Returns the names of the instruction at `offset` in `object`, which may be nullptr. */
SourceNames symbolize_get_names(const ElfObject *object, size_t offset);

/* Returns the address of the instruction that the signal with `context` interrupted. */
const void *symbolize_get_interrupted_pc(const ucontext_t *context);

/* Appends to `text` one line per stack frame of `context`, innermost first. */
void symbolize_append_backtrace(const Image *image, const ucontext_t *context, GString *text);
