/* The resolved form of an array of request handles that a program tests or waits for repeatedly.
 * It persists between calls, so that a call costs what has changed and not the array's length. */
#pragma once

#include "sim/mpi/core/request.h"

/* Scanning a shorter array is faster than keeping a set for it. */
static constexpr int REQUEST_SET_MIN_LENGTH = 8;

/* What a call needs to know about its array. */
typedef enum { REQUEST_QUERY_ANY, REQUEST_QUERY_SOME, REQUEST_QUERY_ALL } RequestQuery;

typedef struct {
    Endpoint *endpoint;
    int request_count;
} EndpointUse;

typedef struct RequestSet {
    Request **requests; /* by array index; nullptr where the handle is null or inactive */
    int count, active_count, pending_count;
    GArray *endpoints;     /* of EndpointUse, for the active requests */
    RequestWaiter *waiter; /* the thread that is blocked on the set, or nullptr */

    /* Private. */
    MpiProcess *mpi;
    const MPI_Request *array;
    MPI_Request *handles; /* the array's contents when they were last read */
    Request **members;    /* like `requests`, with the inactive ones */
    int capacity, member_count;
    int vacated_index; /* of the last request to leave, which programs often replace */
    int pending_index; /* where the search for a pending request continues */
    int unread_call_count;
    bool is_acquired;
    struct Session *session;
    GTree *completed; /* by completion time, then index; created by the first query that needs it */
} RequestSet;

/* Returns the set for the `count` handles at `array`, valid for `query` until the caller blocks or
 * polls. Returns nullptr if the array must be scanned instead, for example because it has
 * an invalid handle. */
RequestSet *request_set_acquire(MpiProcess *mpi, const MPI_Request *array, int count,
                                RequestQuery query);

/* Makes the acquired `set` valid for `query` again. Returns false and releases `set` if the array
 * must be scanned instead. */
bool request_set_refresh(RequestSet *set, RequestQuery query);

void request_set_release(RequestSet *set);

/* Returns the index of the request that completed first, or MPI_UNDEFINED. */
int request_set_find_earliest(RequestSet *set);

/* Stores the indexes of the complete requests in ascending order, and returns their number. */
int request_set_list_complete(RequestSet *set, int *indexes);

/* Records that the pending member `request` has become complete. */
void request_set_record_completion(Request *request);

/* Bracket the activation or deactivation of `request`, which belongs to a set. */
void request_set_begin_change(Request *request);
void request_set_end_change(Request *request);

/* Removes `request` from its set. */
void request_set_remove(Request *request);
