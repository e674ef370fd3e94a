/* The names of one instruction of the program. */
#pragma once

/* The strings are interned, and valid UTF-8. */
typedef struct {
    /* The innermost function, even if it was inlined, without parameters. An outlined OpenMP region
     * or another clone has the name of its parent. */
    const char *function;
    const char *location; /* such as "halo.c:42", or "halo+0x1234" without a line table */
    const char *file;     /* the path of the source file; "" without a line table */
    int line;
} SourceNames;
