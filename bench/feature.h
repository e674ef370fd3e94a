/* Selects the feature that a benchmark times, by name. */
#pragma once

#include <string.h>

typedef struct {
    const char *name;
    void (*run)(void);
} Feature;

#define FEATURE(name) ((Feature){ #name, run_##name })

/* Returns the entry of `list` called `name`, or NULL. An entry without a name ends `list`. */
static inline const Feature *find_feature(const Feature *list, const char *name)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return list->name ? list : NULL;
}
