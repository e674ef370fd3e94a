/* Intrusive doubly linked lists, inline because every message passes through several.
 * A zeroed List is empty. */
#pragma once

#include <stddef.h>

#define CONTAINER_OF(pointer, Type, member) ((Type *)((char *)(pointer) - offsetof(Type, member)))

typedef struct ListLink {
    struct ListLink *next, *previous;
} ListLink;

typedef struct {
    ListLink *first, *last;
} List;

static inline void list_append(List *list, ListLink *link)
{
    *link = (ListLink){ .previous = list->last };
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

static inline void list_remove(List *list, ListLink *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
}

static inline void *list_get_item(ListLink *link, size_t offset)
{
    return link ? (char *)link - offset : nullptr;
}

/* The first item of `list`, or nullptr if `list` is empty. */
#define LIST_FIRST_ITEM(list, Type, member) \
    ((Type *)list_get_item((list)->first, offsetof(Type, member)))

/* Iterates over `list` in order. The loop body may remove only the current `item`. */
#define LIST_FOR_EACH(Type, item, list, member)                                               \
    for (Type *item = LIST_FIRST_ITEM(list, Type, member), *item##_next = nullptr;            \
         item && (item##_next = list_get_item(item->member.next, offsetof(Type, member)), 1); \
         item = item##_next)
