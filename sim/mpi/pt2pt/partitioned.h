/* Partitioned communication. Each partition is a separate message. It is sent after the receiver
 * has started, on the context of the thread that marked the partition ready. */
#pragma once

#include "sim/mpi/pt2pt/p2p.h"

/* Returns an inactive request, matched with the request of `peer` in creation order. `data`
 * describes the first of `partition_count` consecutive partitions. */
Request *partitioned_create_request(Comm *comm, Envelope peer, Buffer data, int partition_count,
                                    bool is_send);

/* Returns the number of partitions, or -1 unless `request` is a partitioned send (if `is_send`) or
 * a partitioned receive (otherwise). */
int partitioned_get_partition_count(const Request *request, bool is_send);

/* Marks `partition_index` of the active request `send` ready. Returns false if the partition was
 * already ready. */
bool partitioned_mark_ready(Thread *thread, Request *send, int partition_index);

bool partitioned_has_arrived(const Request *receive, int partition_index);
