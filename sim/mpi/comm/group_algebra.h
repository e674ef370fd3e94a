/* Set operations on rank maps. Ranks usually request the same operation, so recent results are
 * cached and shared; otherwise P ranks that each exclude one rank cost O(P^2) time and memory. */
#pragma once

#include "sim/mpi/comm/group.h"

typedef enum {
    DERIVE_UNION,
    DERIVE_INTERSECTION,
    DERIVE_DIFFERENCE,
    DERIVE_INCLUSION,
    DERIVE_EXCLUSION,
} DerivationKind;

typedef struct {
    int first, last, stride;
} RankRange;

typedef struct {
    DerivationKind kind;
    RankMap *a, *b;          /* `b` is nullptr for inclusion and exclusion */
    const RankRange *ranges; /* ranks of `a`; only for inclusion and exclusion */
    int range_count;
} Derivation;

/* Returns a new reference to the result of `derivation`. If the ranges contain a rank twice, stores
 * that rank in `*duplicate_rank` and returns nullptr. */
RankMap *rank_map_derive(const Derivation *derivation, int *duplicate_rank);
