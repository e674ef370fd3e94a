/* Temporary memory for collectives. Blocks are cached, because the host takes longer to fault in a
 * new page than a reduction takes to fill the page. */
#pragma once

#include <stddef.h>

void *scratch_alloc(size_t size_bytes);

/* `size_bytes` must be the size that was passed to scratch_alloc(). */
void scratch_free(void *memory, size_t size_bytes);
