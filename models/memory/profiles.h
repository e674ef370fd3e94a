/* The memory costs of real communication stacks. docs/memory.md gives each value's source. */
#pragma once

#include "models/cost/params.h"

/* A size of 0 means that the stack's sources do not give the value. */
typedef struct {
    Wiring wiring;
    uint64_t context_bytes, connection_bytes, address_bytes;
} MemoryProfile;

/* null-terminated. */
extern const char *const memory_profile_names[];

/* Indexed like memory_profile_names. */
extern const MemoryProfile memory_profiles[];
