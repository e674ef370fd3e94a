/* Buffered sends. An attached buffer is used only for accounting; message copies are allocated on
 * the host's heap. */
#pragma once

#include "sim/mpi/pt2pt/p2p.h"

typedef struct BsendBuffer BsendBuffer;

/* `base` may be MPI_BUFFER_AUTOMATIC, in which case `capacity_bytes` is ignored. */
BsendBuffer *bsend_attach_buffer(void *base, MPI_Count capacity_bytes);

/* Stores the attached address and size in `*base` and `*capacity_bytes`, and releases `buffer`.
 * Pending sends from the buffer continue. */
void bsend_detach_buffer(BsendBuffer *buffer, void **base, MPI_Count *capacity_bytes);

/* Returns an inactive request that completes when the messages in `buffer` at its start have been
 * sent. A nullptr `buffer` is treated as empty. */
Request *bsend_create_flush_request(BsendBuffer *buffer);

/* Returns an inactive send request that completes as soon as it is started. It uses the first
 * attached buffer among those of `comm`, its session and its process, and completes with
 * MPI_ERR_BUFFER if that buffer lacks capacity for `data`. */
Request *bsend_create_request(Comm *comm, Envelope destination, Buffer data);
