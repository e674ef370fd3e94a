/* The dynamic relocations of an ELF file, independent of the architecture. */
#pragma once

#include "sim/loader/elf_object.h"

typedef enum {
    RELOCATION_ADDRESS,  /* of the symbol, or of the file itself, plus the addend */
    RELOCATION_INDIRECT, /* the result of the IFUNC resolver at the addend */
    RELOCATION_TLS_MODULE,
    RELOCATION_TLS_OFFSET,
} RelocationKind;

/* A word whose value depends on load addresses. */
typedef struct {
    RelocationKind kind;
    size_t offset;
    const Elf64_Sym *symbol; /* nullptr if the relocation has no symbol */
    intptr_t addend;
} Relocation;

/* Returns a new array of Relocation. Returns nullptr and sets `error` if `object` has a relocation
 * that a private copy cannot satisfy. */
GArray *elf_read_relocations(const ElfObject *object, GError **error);
