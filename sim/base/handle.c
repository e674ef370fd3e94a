#include "sim/base/handle.h"

#include <glib.h>

static void *encode_handle(const HandleTable *table, uint32_t index)
{
    return (void *)((uintptr_t)table->slots[index].generation << 32 | (index + MIN_DYNAMIC_HANDLE));
}

static uint32_t allocate_slot(HandleTable *table)
{
    if (table->free_list_head) {
        const uint32_t index = table->free_list_head - 1;
        table->free_list_head = table->slots[index].kind_or_next;
        return index;
    }
    if (table->count == table->capacity) {
        table->capacity = MAX(4, 2 * table->capacity);
        table->slots = g_renew(HandleSlot, table->slots, table->capacity);
    }
    table->slots[table->count].generation = 0;
    return table->count++;
}

void *handle_add(HandleTable *table, unsigned kind, void *object)
{
    const uint32_t index = allocate_slot(table);
    table->slots[index].object = object;
    table->slots[index].kind_or_next = kind;
    return encode_handle(table, index);
}

void handle_remove(HandleTable *table, const void *handle)
{
    const uint32_t index = (uint32_t)(uintptr_t)handle - MIN_DYNAMIC_HANDLE;
    HandleSlot *slot = &table->slots[index];
    *slot =
        (HandleSlot){ .generation = slot->generation + 1, .kind_or_next = table->free_list_head };
    table->free_list_head = index + 1;
}

int handle_to_int(const void *handle)
{
    return (int)(uint32_t)(uintptr_t)handle;
}

void *handle_from_int(const HandleTable *table, int value)
{
    const uint32_t index = (uint32_t)value - MIN_DYNAMIC_HANDLE;
    return index < table->count ? encode_handle(table, index) : (void *)(uintptr_t)(uint32_t)value;
}
