/* Maps objects to validated handles: the lookup of a stale or foreign handle fails. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Smaller values are reserved for predefined handles. */
static constexpr uint32_t MIN_DYNAMIC_HANDLE = 0x1000;

typedef struct {
    void *object;
    uint32_t generation;
    uint32_t kind_or_next; /* the object's kind; in a free slot, the next free index plus 1 */
} HandleSlot;

/* A zeroed table is empty. */
typedef struct {
    HandleSlot *slots;
    uint32_t count, capacity, free_list_head;
} HandleTable;

/* Returns a new handle for `object`. The handle is a pointer because MPI's handle types are. */
void *handle_add(HandleTable *table, unsigned kind, void *object);

/* Invalidates `handle`, which must be live. */
void handle_remove(HandleTable *table, const void *handle);

/* Returns the object of `handle`, or nullptr if `handle` is not live or its kind is not `kind`. */
static inline void *handle_find(const HandleTable *table, unsigned kind, const void *handle)
{
    const uint32_t index = (uint32_t)(uintptr_t)handle - MIN_DYNAMIC_HANDLE;
    if (index >= table->count)
        return nullptr;
    const HandleSlot *slot = &table->slots[index];
    return slot->generation == (uintptr_t)handle >> 32 && slot->kind_or_next == kind ? slot->object
                                                                                     : nullptr;
}

/* Convert a live or predefined handle to and from an int. */
int handle_to_int(const void *handle);
void *handle_from_int(const HandleTable *table, int value);
