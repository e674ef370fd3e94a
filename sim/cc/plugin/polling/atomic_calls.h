/* Decodes GCC's __atomic and __sync built-ins, and the internal functions that replace them. */
#pragma once

#include "sim/cc/plugin/gcc_headers.h"

enum class AtomicKind {
    NONE,
    FENCE,
    LOAD,
    STORE,
    ADD,
    SUBTRACT,
    MODIFY,
    EXCHANGE,
    COMPARE_AND_SWAP
};

struct AtomicCall {
    AtomicKind kind = AtomicKind::NONE;
    tree pointer = NULL_TREE;
    int size_bytes = 0;              /* 0 for the generic functions of libatomic */
    tree operand = NULL_TREE;        /* the argument after `pointer`, such as the expected value */
    bool is_operand_pointer = false; /* `operand` points to the expected value */
};

/* Returns a kind of NONE unless `statement` is an atomic operation. */
AtomicCall decode_atomic_call(const gimple *statement);
