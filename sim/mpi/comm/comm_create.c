#include "sim/mpi/comm/comm_create.h"

#include "sim/mpi/comm/agreement.h"
#include "sim/net/wireup/wireup.h"

/* The result for one member: `rank` is the rank of its first handle, and `local` is nullptr if the
 * member gets no communicator. */
typedef struct {
    RankMap *local, *remote;
    int rank;
} RankAssignment;

typedef struct {
    GPtrArray *maps;
    bool rejected;
    RankAssignment assignments[]; /* by member index */
} CommCreationPlan;

static CommCreationPlan *create_plan(const RankMap *members)
{
    CommCreationPlan *plan = g_malloc0(sizeof *plan + members->size * sizeof *plan->assignments);
    plan->maps = g_ptr_array_new_with_free_func((GDestroyNotify)rank_map_unref);
    return plan;
}

static RankMap *add_rank_map(CommCreationPlan *plan, int size)
{
    RankMap *map = rank_map_new(size);
    g_ptr_array_add(plan->maps, map);
    return map;
}

static void free_plan(void *result)
{
    CommCreationPlan *plan = result;
    g_ptr_array_unref(plan->maps);
    g_free(plan);
}

static Comm *create_assigned_comm(const Comm *parent, uint64_t id, RankAssignment assignment)
{
    if (!assignment.local || (comm_is_inter(parent) && !assignment.remote))
        return nullptr;
    return comm_new((Membership){ id, assignment.local, assignment.remote, assignment.rank },
                    parent->session, parent->errors.handler);
}

Comm *comm_create_with_id(const Comm *parent, uint64_t id)
{
    return create_assigned_comm(parent, id,
                                (RankAssignment){ parent->local,
                                                  comm_is_inter(parent) ? parent->remote : nullptr,
                                                  parent->rank });
}

Comm *comm_clone(Call *call, Comm *parent)
{
    Agreement *agreement = agreement_join(call, parent, &agreement_empty_ops, nullptr);
    Comm *comm = comm_create_with_id(parent, agreement_get_comm_id(agreement));
    agreement_release(agreement);
    return comm;
}

/* Returns 1 if the local group of the intercommunicator `comm` comes second in an agreement, and
 * otherwise 0. */
static int get_side_index(const Comm *comm)
{
    return agreement_get_member_index(comm) != comm->rank;
}

typedef struct {
    int64_t color;
    int side, key, member_index;
} SplitRequest;

static int compare_split_requests(const void *first, const void *second)
{
    const SplitRequest *a = first, *b = second;
    if (a->color != b->color)
        return a->color < b->color ? -1 : 1;
    if (a->side != b->side)
        return a->side - b->side;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->member_index - b->member_index;
}

/* Assigns ranks to the leading `requests` that have `reference.color` and `side`. Returns their
 * rank map, or nullptr if no request qualifies. */
static RankMap *assign_side_ranks(CommCreationPlan *plan, const RankMap *members,
                                  const SplitRequest *requests, int request_count,
                                  SplitRequest reference, int side)
{
    int size = 0;
    while (size < request_count && requests[size].color == reference.color &&
           requests[size].side == side)
        size++;
    if (size == 0)
        return nullptr;
    RankMap *map = add_rank_map(plan, size);
    for (int rank = 0; rank < size; rank++) {
        map->members[rank] = members->members[requests[rank].member_index];
        plan->assignments[requests[rank].member_index] =
            (RankAssignment){ .local = map, .rank = rank };
    }
    return map;
}

static void *compute_split(RankMap *members, void *entries)
{
    CommCreationPlan *plan = create_plan(members);
    SplitRequest *requests = entries;
    qsort(requests, members->size, sizeof *requests, compare_split_requests);
    for (int next = 0; next < members->size;) {
        const int first = next;
        RankMap *sides[2];
        for (int side = 0; side < 2; side++) {
            sides[side] = assign_side_ranks(plan, members, requests + next, members->size - next,
                                            requests[first], side);
            next += sides[side] ? sides[side]->size : 0;
        }
        for (int i = first; i < next; i++)
            plan->assignments[requests[i].member_index].remote = sides[!requests[i].side];
    }
    return plan;
}

/* Stores the caller's result of the split in `*assignment`. Its rank maps are valid until the
 * caller releases the returned agreement. */
static Agreement *join_split_agreement(Call *call, Comm *parent, SplitRequest request,
                                       RankAssignment *assignment)
{
    static const AgreementOps ops = { sizeof(SplitRequest), 2 * sizeof(int), compute_split,
                                      free_plan };
    request.member_index = agreement_get_member_index(parent);
    Agreement *agreement = agreement_join(call, parent, &ops, &request);
    *assignment =
        ((CommCreationPlan *)agreement_get_result(agreement))->assignments[request.member_index];
    return agreement;
}

Comm *comm_split(Call *call, Comm *parent, int64_t color, int key)
{
    RankAssignment assignment;
    Agreement *agreement = join_split_agreement(
        call, parent, (SplitRequest){ .color = color, .side = get_side_index(parent), .key = key },
        &assignment);
    Comm *comm = color == MPI_UNDEFINED
                     ? nullptr
                     : create_assigned_comm(parent, agreement_get_comm_id(agreement), assignment);
    agreement_release(agreement);
    return comm;
}

Comm *comm_merge(Call *call, Comm *parent, bool high)
{
    RankAssignment assignment;
    Agreement *agreement =
        join_split_agreement(call, parent, (SplitRequest){ .key = high }, &assignment);
    Comm *comm = comm_new((Membership){ agreement_get_comm_id(agreement), assignment.local, nullptr,
                                        assignment.rank },
                          parent->session, parent->errors.handler);
    agreement_release(agreement);
    return comm;
}

Comm *comm_create_from_group(Call *call, const Group *group, uint64_t scope, const char *tag,
                             Errhandler *handler)
{
    const int rank = rank_map_find_rank(group->map, group->self);
    Agreement *agreement =
        agreement_join_group(call, group->map, rank, scope, tag, &agreement_empty_ops, nullptr);
    Comm *comm = comm_new((Membership){ agreement_get_comm_id(agreement),
                                        agreement_get_members(agreement), nullptr, rank },
                          group->session, handler);
    agreement_release(agreement);
    return comm;
}

typedef struct {
    Endpoint **endpoints;
    int endpoint_count, side;
    bool rejected;
} EndpointRequest;

static void *compute_endpoint_ranks(RankMap *members, void *entries)
{
    CommCreationPlan *plan = create_plan(members);
    const EndpointRequest *requests = entries;
    int sizes[2] = { 0, 0 };
    for (int member_index = 0; member_index < members->size; member_index++) {
        plan->rejected |= requests[member_index].rejected;
        plan->assignments[member_index].rank = sizes[requests[member_index].side];
        sizes[requests[member_index].side] += requests[member_index].endpoint_count;
    }

    RankMap *sides[2];
    for (int side = 0; side < 2; side++)
        sides[side] = sizes[side] ? add_rank_map(plan, sizes[side]) : nullptr;
    for (int member_index = 0; member_index < members->size; member_index++) {
        RankAssignment *assignment = &plan->assignments[member_index];
        assignment->local = sides[requests[member_index].side];
        assignment->remote = sides[!requests[member_index].side];
        for (int i = 0; i < requests[member_index].endpoint_count; i++)
            assignment->local->members[assignment->rank + i] = requests[member_index].endpoints[i];
    }
    return plan;
}

static EndpointRequest open_endpoints(Call *call, const Comm *parent, int endpoint_count)
{
    if (endpoint_count > 1 && !endpoint_can_create(call->thread->process, endpoint_count - 1))
        return (EndpointRequest){ .rejected = true };
    EndpointRequest request = { .endpoints = g_new(Endpoint *, endpoint_count),
                                .endpoint_count = endpoint_count,
                                .side = get_side_index(parent) };
    for (int i = 0; i < endpoint_count; i++)
        request.endpoints[i] =
            i == 0 ? endpoint_ref(parent->endpoint) : endpoint_create(call->thread);
    return request;
}

void comm_create_endpoints(Call *call, Comm *parent, int endpoint_count, Comm **new_comms)
{
    static const AgreementOps ops = { sizeof(EndpointRequest), sizeof(int), compute_endpoint_ranks,
                                      free_plan };
    thread_sync(call->thread);
    const EndpointRequest request = open_endpoints(call, parent, endpoint_count);
    Agreement *agreement = agreement_join(call, parent, &ops, &request);
    const CommCreationPlan *plan = agreement_get_result(agreement);
    if (plan->rejected)
        call_fail(call, MPI_ERR_ENDPOINTS,
                  "a member requests too many endpoints: the limit is %d per process and, if "
                  "nic/share-contexts is off, the number of contexts per node",
                  MAX_ENDPOINTS);
    else
        wireup_connect_process(call->thread,
                               rank_map_get_process_set(agreement_get_members(agreement)));

    RankAssignment assignment = plan->assignments[agreement_get_member_index(parent)];
    for (int i = 0; i < request.endpoint_count; i++, assignment.rank++) {
        if (!plan->rejected)
            new_comms[i] =
                create_assigned_comm(parent, agreement_get_comm_id(agreement), assignment);
        endpoint_unref(request.endpoints[i]);
    }
    g_free(request.endpoints);
    agreement_release(agreement);
}
