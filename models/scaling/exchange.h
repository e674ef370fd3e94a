/* A closed-form estimate of the time that one rank needs for a round of concurrent messages, from
 * the same per-message costs as the simulation. */
#pragma once

#include "models/cost/message_costs.h"

static constexpr int NETWORK_DISTANCE_COUNT = 31;

/* The routes while every node sends to the node 2^i positions after it, indexed by i. */
typedef struct {
    double latency_s[NETWORK_DISTANCE_COUNT];  /* the mean over the routes */
    double s_per_byte[NETWORK_DISTANCE_COUNT]; /* of the most loaded link, times its route count */
} NetworkProfile;

typedef struct {
    const NodeParams *node;
    const NetworkProfile *network;
    int context_count;          /* active at once on a node */
    const CostFactors *factors; /* of a collective; may be nullptr */
} ExchangeMachine;

/* Messages of one size between a rank and its peers. The counts need not be integers. */
typedef struct {
    double sent_count, received_count;
    double size_bytes;
    double node_distance; /* between the node indexes; 0 within a node */
} MessageBatch;

/* The demands of a round on each resource. A zeroed round is empty. */
typedef struct {
    double core_s;    /* overheads and eager copies */
    double latency_s; /* the longest flight of one message on an idle network */
    double copy_s;    /* of long messages through shared memory */
    double send_context_s, receive_context_s;
    double send_nic_s, receive_nic_s; /* of the node's NICs and the links */
} ExchangeRound;

void exchange_add_batch(ExchangeRound *round, const ExchangeMachine *machine,
                        const MessageBatch *batch);

/* Returns the duration of `round` if `sharing` times its messages pass through the node's NICs, and
 * its messages form a chain of `depth` dependent flights. */
double exchange_compute_time(const ExchangeRound *round, double sharing, double depth);
