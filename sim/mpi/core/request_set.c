#include "sim/mpi/core/request_set.h"

#include <stdlib.h>

/* The array is compared with its last contents in blocks of this many handles. */
static constexpr int BLOCK_LENGTH = 64;
/* Each call may compare this many handles on average even if the set answers its query. */
static constexpr int READ_LENGTH_PER_CALL = 1024;

static int compare_completions(gconstpointer a, gconstpointer b)
{
    const Request *left = a, *right = b;
    if (left->completion_ps != right->completion_ps)
        return left->completion_ps < right->completion_ps ? -1 : 1;
    return left->set_index - right->set_index;
}

static void count_endpoint_use(RequestSet *set, Endpoint *endpoint, int delta)
{
    for (guint i = 0; i < set->endpoints->len; i++) {
        EndpointUse *use = &g_array_index(set->endpoints, EndpointUse, i);
        if (use->endpoint != endpoint)
            continue;
        if ((use->request_count += delta) == 0)
            g_array_remove_index(set->endpoints, i);
        return;
    }
    g_array_append_vals(set->endpoints, &(EndpointUse){ endpoint, delta }, 1);
}

static void count_request(Request *request, int delta)
{
    RequestSet *set = request->set;
    if (!request->active)
        return;
    set->requests[request->set_index] = delta > 0 ? request : nullptr;
    set->active_count += delta;
    if (!request->done)
        set->pending_count += delta;
    else if (set->completed && delta > 0)
        g_tree_insert(set->completed, request, nullptr);
    else if (set->completed)
        g_tree_remove(set->completed, request);
    if (request->comm)
        count_endpoint_use(set, request->comm->endpoint, delta);
}

void request_set_record_completion(Request *request)
{
    request->set->pending_count--;
    if (request->set->completed)
        g_tree_insert(request->set->completed, request, nullptr);
}

void request_set_begin_change(Request *request)
{
    count_request(request, -1);
    if (request->done)
        request->set->vacated_index = request->set_index;
}

void request_set_end_change(Request *request)
{
    count_request(request, 1);
}

static void free_if_unused(RequestSet *set)
{
    if (set->member_count > 0 || set->is_acquired)
        return;
    g_hash_table_remove(set->mpi->request_sets, set->array);
    g_clear_pointer(&set->completed, g_tree_unref);
    g_array_unref(set->endpoints);
    g_free(set->requests);
    g_free(set->members);
    g_free(set->handles);
    g_free(set);
}

void request_set_remove(Request *request)
{
    RequestSet *set = request->set;
    g_assert(set);
    request_set_begin_change(request);
    set->members[request->set_index] = nullptr;
    set->handles[request->set_index] = MPI_REQUEST_NULL;
    set->member_count--;
    request->set = nullptr;
    free_if_unused(set);
}

static bool can_add(const RequestSet *set, const Request *request)
{
    const struct Session *session = request->comm ? request->comm->session : nullptr;
    return !request->orphaned && !request->ops->waits_for_storage &&
           (!request->set || !request->set->is_acquired) &&
           (!session || !set->session || session == set->session);
}

/* Reads the handle at `index`, whose previous member has been removed. */
static bool add_member(RequestSet *set, int index)
{
    MPI_Request handle = set->array[index];
    if (handle == MPI_REQUEST_NULL)
        return true;
    Request *request = handle_find(&set->mpi->handles, HANDLE_REQUEST, handle);
    /* The program has moved the handle from an index that has not been read yet. */
    if (request && request->set == set && set->array[request->set_index] != handle)
        request_set_remove(request);
    if (!request || !can_add(set, request))
        return false;
    if (request->set)
        request_set_remove(request);
    if (request->comm && request->comm->session)
        set->session = request->comm->session;
    request->set = set;
    request->set_index = index;
    set->handles[index] = handle;
    set->members[index] = request;
    set->member_count++;
    request_set_end_change(request);
    return true;
}

static bool is_unchanged(const RequestSet *set, int index)
{
    return set->array[index] == set->handles[index];
}

/* Updates `set` from the array's indexes in [`first`, `end`). Returns false if it cannot represent
 * them. */
static bool read_range(RequestSet *set, int first, int end)
{
    for (int block = first; block < end; block += BLOCK_LENGTH) {
        const int length = MIN(BLOCK_LENGTH, end - block);
        if (memcmp(set->array + block, set->handles + block, length * sizeof(MPI_Request)) == 0)
            continue;
        for (int i = block; i < block + length; i++) {
            if (is_unchanged(set, i))
                continue;
            if (set->members[i])
                request_set_remove(set->members[i]);
            if (!add_member(set, i))
                return false;
        }
    }
    return true;
}

static void resize_set(RequestSet *set, int count)
{
    for (int i = count; i < set->count; i++)
        if (set->members[i])
            request_set_remove(set->members[i]);
    if (count > set->capacity) {
        set->capacity = (int)MIN(MAX(count, 2L * set->capacity), G_MAXINT);
        set->requests = g_renew(Request *, set->requests, set->capacity);
        set->members = g_renew(Request *, set->members, set->capacity);
        set->handles = g_renew(MPI_Request, set->handles, set->capacity);
    }
    for (int i = set->count; i < count; i++) {
        set->requests[i] = set->members[i] = nullptr;
        set->handles[i] = MPI_REQUEST_NULL;
    }
    set->count = count;
}

static GTreeNode *get_first_completed(RequestSet *set)
{
    if (!set->completed) {
        set->completed = g_tree_new(compare_completions);
        for (int i = 0; i < set->count; i++)
            if (set->requests[i] && set->requests[i]->done)
                g_tree_insert(set->completed, set->requests[i], nullptr);
    }
    return g_tree_node_first(set->completed);
}

static int get_node_index(GTreeNode *node)
{
    return ((Request *)g_tree_node_key(node))->set_index;
}

static bool array_has_pending_member(RequestSet *set)
{
    if (set->pending_count == 0)
        return false;
    int index = set->pending_index % set->count;
    while (!set->requests[index] || set->requests[index]->done)
        index = index + 1 < set->count ? index + 1 : 0;
    return is_unchanged(set, set->pending_index = index);
}

/* Returns true if the answer to `query` is correct whatever the unread handles are. Reporting some
 * complete requests is, and so is reporting none while every request of the process is a member. */
static bool can_answer(RequestSet *set, RequestQuery query)
{
    if (query == REQUEST_QUERY_ALL)
        return array_has_pending_member(set);
    if (set->active_count == set->pending_count)
        return set->member_count == set->mpi->request_handle_count && array_has_pending_member(set);
    for (GTreeNode *node = get_first_completed(set); node;
         node = query == REQUEST_QUERY_SOME ? g_tree_node_next(node) : nullptr)
        if (!is_unchanged(set, get_node_index(node)))
            return false;
    return true;
}

/* Reads the whole array. */
static bool read_array(RequestSet *set)
{
    set->unread_call_count = 0;
    return read_range(set, 0, set->count);
}

static void discard_set(RequestSet *set)
{
    resize_set(set, 0);
    request_set_release(set);
}

bool request_set_refresh(RequestSet *set, RequestQuery query)
{
    if (set->unread_call_count == 0 || can_answer(set, query) || read_array(set))
        return true;
    discard_set(set);
    return false;
}

static RequestSet *find_or_create_set(MpiProcess *mpi, const MPI_Request *array)
{
    if (!mpi->request_sets)
        mpi->request_sets = g_hash_table_new(nullptr, nullptr);
    RequestSet *set = g_hash_table_lookup(mpi->request_sets, array);
    if (!set) {
        set = g_new(RequestSet, 1);
        *set = (RequestSet){ .endpoints = g_array_new(false, false, sizeof(EndpointUse)),
                             .mpi = mpi,
                             .array = array };
        g_hash_table_insert(mpi->request_sets, (void *)array, set);
    }
    return set;
}

RequestSet *request_set_acquire(MpiProcess *mpi, const MPI_Request *array, int count,
                                RequestQuery query)
{
    RequestSet *set = find_or_create_set(mpi, array);
    if (set->is_acquired)
        return nullptr;
    set->is_acquired = true;
    const int old_count = set->count, vacated_index = set->vacated_index;
    resize_set(set, count);
    const bool is_valid = ++set->unread_call_count >= count / READ_LENGTH_PER_CALL
                              ? read_array(set)
                              : read_range(set, vacated_index, MIN(vacated_index + 1, count)) &&
                                    read_range(set, old_count, count);
    if (!is_valid)
        discard_set(set);
    return is_valid && request_set_refresh(set, query) ? set : nullptr;
}

void request_set_release(RequestSet *set)
{
    set->is_acquired = false;
    free_if_unused(set);
}

int request_set_find_earliest(RequestSet *set)
{
    return set->active_count > set->pending_count ? get_node_index(get_first_completed(set))
                                                  : MPI_UNDEFINED;
}

static int compare_indexes(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int request_set_list_complete(RequestSet *set, int *indexes)
{
    int count = 0;
    for (GTreeNode *node = get_first_completed(set); node; node = g_tree_node_next(node))
        indexes[count++] = get_node_index(node);
    qsort(indexes, count, sizeof *indexes, compare_indexes);
    return count;
}
