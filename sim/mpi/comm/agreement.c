#include "sim/mpi/comm/agreement.h"

#include "sim/mpi/coll/executor.h"
#include "sim/mpi/core/progress.h"

/* Communicators from one split share an ID, so `group_id` distinguishes them. */
typedef struct {
    uint64_t scope, group_id;
    unsigned sequence;
    const char *tag;
} AgreementKey;

struct Agreement {
    AgreementKey key;
    const AgreementOps *ops;
    RankMap *members;
    uint64_t internal_comm_id, comm_id;
    int missing_count, ref_count;
    char *entries;
    void *result;
};

static guint hash_key(gconstpointer pointer)
{
    const AgreementKey *key = pointer;
    return (guint)(key->scope * 7919 + key->group_id * 1000003 + key->sequence) +
           g_str_hash(key->tag);
}

static gboolean are_keys_equal(gconstpointer first, gconstpointer second)
{
    const AgreementKey *a = first, *b = second;
    return a->scope == b->scope && a->group_id == b->group_id && a->sequence == b->sequence &&
           g_str_equal(a->tag, b->tag);
}

/* The members are `first`, followed by `second` unless `second` is nullptr. */
static Agreement *find_or_create_agreement(MpiShared *shared, AgreementKey key,
                                           const AgreementOps *ops, RankMap *first,
                                           const RankMap *second)
{
    if (!shared->agreements)
        shared->agreements = g_hash_table_new(hash_key, are_keys_equal);
    Agreement *agreement = g_hash_table_lookup(shared->agreements, &key);
    if (agreement)
        return agreement;

    RankMap *members = second ? rank_map_concat(first, second) : rank_map_ref(first);
    key.tag = g_strdup(key.tag);
    agreement = g_new(Agreement, 1);
    *agreement = (Agreement){
        .key = key,
        .ops = ops,
        .members = members,
        .missing_count = members->size,
        .ref_count = members->size,
        .entries = g_malloc_n(members->size, ops->entry_bytes),
    };
    agreement->internal_comm_id = mpi_allocate_id(shared);
    agreement->comm_id = mpi_allocate_id(shared);
    g_hash_table_add(shared->agreements, agreement);
    return agreement;
}

/* Stores the `entry` of `member_index`. Returns the inactive request that models the member's
 * messages, on a communicator internal to `agreement`. */
static Request *register_member(Agreement *agreement, int member_index, const void *entry,
                                const Comm *parent)
{
    const AgreementOps *ops = agreement->ops;
    Comm *internal_comm = comm_new(
        (Membership){ agreement->internal_comm_id, agreement->members, nullptr, member_index },
        parent ? parent->session : nullptr, nullptr);
    if (parent) {
        internal_comm->ordinal = parent->ordinal;
        internal_comm->name = g_strdup(parent->name);
    }
    if (entry)
        memcpy(agreement->entries + member_index * ops->entry_bytes, entry, ops->entry_bytes);
    if (--agreement->missing_count == 0) {
        g_hash_table_remove(process_find_mpi(internal_comm->endpoint->process)->shared->agreements,
                            agreement);
        agreement->result = ops->compute_result
                                ? ops->compute_result(agreement->members, agreement->entries)
                                : agreement->entries;
    }
    Request *request = coll_create_dummy_allgather(internal_comm, ops->wire_bytes);
    comm_unref(internal_comm);
    return request;
}

static bool is_local_group_first(const Comm *comm)
{
    return comm->local->members[0]->id <= comm->remote->members[0]->id;
}

int agreement_get_member_index(const Comm *comm)
{
    return comm->rank + (is_local_group_first(comm) ? 0 : comm->remote->size);
}

static Agreement *get_next_agreement(Comm *comm, const AgreementOps *ops)
{
    RankMap *first = is_local_group_first(comm) ? comm->local : comm->remote;
    const RankMap *second = first == comm->local ? comm->remote : comm->local;
    const AgreementKey key = { comm->id, first->members[0]->id, ++comm->agreement_count, "" };
    return find_or_create_agreement(process_find_mpi(comm->endpoint->process)->shared, key, ops,
                                    first, comm_is_inter(comm) ? second : nullptr);
}

/* Members in different MPI calls contribute incompatible entries, so a mismatch is fatal. */
static void check_same_ops(Call *call, const Agreement *agreement, const AgreementOps *ops)
{
    if (agreement->ops != ops)
        errhandler_raise(call->thread, &(ErrorTarget){ .kind = HANDLE_COMM }, call->name,
                         MPI_ERR_OTHER, "other ranks are in a different collective call");
}

Agreement *agreement_join(Call *call, Comm *comm, const AgreementOps *ops, const void *entry)
{
    Agreement *agreement = get_next_agreement(comm, ops);
    check_same_ops(call, agreement, ops);
    call_wait_request(
        call,
        call_start_request(
            call, register_member(agreement, agreement_get_member_index(comm), entry, comm)),
        MPI_STATUS_IGNORE);
    return agreement;
}

Agreement *agreement_join_group(Call *call, RankMap *members, int rank, uint64_t scope,
                                const char *tag, const AgreementOps *ops, const void *entry)
{
    const AgreementKey key = { .scope = scope,
                               .group_id = rank_map_get_fingerprint(members),
                               .tag = tag };
    Agreement *agreement = find_or_create_agreement(call->mpi->shared, key, ops, members, nullptr);
    check_same_ops(call, agreement, ops);
    call_wait_request(call,
                      call_start_request(call, register_member(agreement, rank, entry, nullptr)),
                      MPI_STATUS_IGNORE);
    return agreement;
}

const AgreementOps agreement_empty_ops;

Request *agreement_join_nonblocking(Call *call, Comm *comm, uint64_t *comm_id)
{
    Agreement *agreement = get_next_agreement(comm, &agreement_empty_ops);
    check_same_ops(call, agreement, &agreement_empty_ops);
    *comm_id = agreement->comm_id;
    Request *request = register_member(agreement, agreement_get_member_index(comm), nullptr, comm);
    agreement_release(agreement);
    return request;
}

void *agreement_get_result(Agreement *agreement)
{
    return agreement->result;
}

RankMap *agreement_get_members(Agreement *agreement)
{
    return agreement->members;
}

uint64_t agreement_get_comm_id(const Agreement *agreement)
{
    return agreement->comm_id;
}

void agreement_release(Agreement *agreement)
{
    if (--agreement->ref_count > 0)
        return;
    if (agreement->ops->free_result)
        agreement->ops->free_result(agreement->result);
    rank_map_unref(agreement->members);
    g_free((char *)agreement->key.tag);
    g_free(agreement->entries);
    g_free(agreement);
}

void agreement_run_barrier(Call *call, Comm *comm)
{
    agreement_release(agreement_join(call, comm, &agreement_empty_ops, nullptr));
}
