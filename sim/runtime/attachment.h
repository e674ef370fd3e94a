/* Lets a higher layer attach its state to a Simulation, Job, Process or Thread, so that the runtime
 * need not know the layer's types. Callbacks are attached with simulation_add_hooks(). */
#pragma once

#include <glib.h>

static constexpr int MAX_ATTACHMENTS = 8;

/* The field `attachments` of an owner type. Every slot starts as nullptr. */
typedef struct {
    void *slots[MAX_ATTACHMENTS];
} Attachments;

/* The number of slots that have been allocated for each owner type. */
extern struct AttachmentCounts {
    int Simulation, Job, Process, Thread;
} attachment_counts;

/* Declares `Type *getter(const Owner *)`, which returns nullptr until something is attached, and
 * `Type *setter(Owner *, Type *)`, which returns its argument. The layer owns the state. */
#define DECLARE_ATTACHMENT(Owner, Type, getter, setter)                    \
    [[gnu::visibility("hidden")]] extern int getter##_slot;                \
    [[maybe_unused]] static inline Type *getter(const Owner *owner)        \
    {                                                                      \
        return owner->attachments.slots[getter##_slot];                    \
    }                                                                      \
    [[maybe_unused]] static inline Type *setter(Owner *owner, Type *state) \
    {                                                                      \
        return owner->attachments.slots[getter##_slot] = state;            \
    }

/* Allocates the slot of a declared attachment. Must appear in exactly one source file. */
#define DEFINE_ATTACHMENT(Owner, getter)                     \
    int getter##_slot;                                       \
    [[gnu::constructor]] static void allocate_##getter(void) \
    {                                                        \
        getter##_slot = attachment_counts.Owner++;           \
        g_assert(getter##_slot < MAX_ATTACHMENTS);           \
    }
