/* Group accessors and constructors. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/comm/group_algebra.h"

static bool has_member(const Group *group, const Endpoint *endpoint)
{
    return rank_map_find_rank(group->map, endpoint) != MPI_UNDEFINED;
}

/* Returns true if `a` and `b` belong to different endpoints of one communicator. The group of an
 * endpoint and the group of its parent are not aliased, since the parent's group lacks the
 * endpoint. */
static bool is_aliased_pair(const Group *a, const Group *b)
{
    return a->self != b->self && has_member(a, b->self) && has_member(b, a->self);
}

static void check_not_aliased(Call *call, const Group *a, const Group *b)
{
    if (!call_has_failed(call) && is_aliased_pair(a, b))
        call_fail(call, MPI_ERR_GROUP, "group1 and group2 belong to different endpoints");
}

static void get_size(Call *call, MPI_Group handle, int *size)
{
    const Group *group = check_group(call, handle);
    CHECK_POINTER(call, size);
    if (!call_has_failed(call))
        *size = group->map->size;
}

static void get_rank(Call *call, MPI_Group handle, int *rank)
{
    const Group *group = check_group(call, handle);
    CHECK_POINTER(call, rank);
    if (!call_has_failed(call))
        *rank = rank_map_find_rank(group->map, group->self);
}

static void compare_groups(Call *call, MPI_Group group1, MPI_Group group2, int *result)
{
    const Group *a = check_group(call, group1), *b = check_group(call, group2);
    CHECK_POINTER(call, result);
    if (call_has_failed(call))
        return;
    const int relation = rank_map_compare(a->map, b->map);
    *result = relation == MPI_IDENT && is_aliased_pair(a, b) ? MPI_ALIASED : relation;
}

static void translate_ranks(Call *call, MPI_Group group1, int n, const int ranks1[],
                            MPI_Group group2, int ranks2[])
{
    const Group *from = check_group(call, group1), *to = check_group(call, group2);
    check_not_aliased(call, from, to);
    CHECK_ARRAY(call, ranks1, n);
    CHECK_ARRAY(call, ranks2, n);
    for (int i = 0; i < n && !call_has_failed(call); i++)
        if (ranks1[i] != MPI_PROC_NULL)
            check_rank_range(call, ranks1[i], from->map->size, "an element of ranks1");
    for (int i = 0; i < n && !call_has_failed(call); i++)
        ranks2[i] = ranks1[i] == MPI_PROC_NULL
                        ? MPI_PROC_NULL
                        : rank_map_find_rank(to->map, from->map->members[ranks1[i]]);
}

static void derive_group(Call *call, const Derivation *derivation, const Group *owner,
                         MPI_Group *newgroup)
{
    int duplicate_rank = 0;
    RankMap *map = rank_map_derive(derivation, &duplicate_rank);
    if (!map) {
        call_fail(call, MPI_ERR_RANK, "rank %d is listed twice", duplicate_rank);
        return;
    }
    *newgroup = group_create_handle(call->mpi, map, owner->self, owner->session);
    rank_map_unref(map);
}

static void combine_groups(Call *call, DerivationKind kind, MPI_Group group1, MPI_Group group2,
                           MPI_Group *newgroup)
{
    const Group *a = check_group(call, group1), *b = check_group(call, group2);
    check_not_aliased(call, a, b);
    CHECK_POINTER(call, newgroup);
    if (call_has_failed(call))
        return;
    /* If one group belongs to an endpoint and the other to its parent, the result belongs to the
     * endpoint. */
    const bool is_second_owner = !a->self || (b->self && b->self->id > a->self->id);
    derive_group(call, &(Derivation){ .kind = kind, .a = a->map, .b = b->map },
                 is_second_owner ? b : a, newgroup);
}

/* Only the ranks that `triplet` generates must exist, so the returned range ends at the last
 * generated rank. */
static RankRange check_range(Call *call, const int triplet[3], int size)
{
    const int first = triplet[0], stride = triplet[2];
    const int64_t distance = (int64_t)triplet[1] - first;
    if (stride == 0 || distance * stride < 0) {
        call_fail(call, MPI_ERR_ARG, "stride is %d, which is invalid for a range from %d to %d",
                  stride, first, triplet[1]);
        return (RankRange){ 0 };
    }
    const int last = (int)(triplet[1] - distance % stride);
    check_rank_range(call, first, size, "the start of a range");
    check_rank_range(call, last, size, "the end of a range");
    return (RankRange){ first, last, stride };
}

/* One of `ranks` and `triplets` is nullptr; the other has `count` elements. */
static void select_ranks(Call *call, DerivationKind kind, MPI_Group handle, int count,
                         const int ranks[], int triplets[][3], MPI_Group *newgroup)
{
    const Group *group = check_group(call, handle);
    check_array(call, ranks ? (const void *)ranks : triplets, count, "the array of ranks");
    CHECK_POINTER(call, newgroup);
    if (!call_has_failed(call) && count > group->map->size)
        call_fail(call, MPI_ERR_ARG, "n is %d, but group has %d ranks", count, group->map->size);
    if (call_has_failed(call))
        return;

    RankRange *ranges = g_new(RankRange, count);
    for (int i = 0; i < count; i++) {
        if (ranks)
            check_rank_range(call, ranks[i], group->map->size, "an element of ranks");
        ranges[i] = ranks ? (RankRange){ ranks[i], ranks[i], 1 }
                          : check_range(call, triplets[i], group->map->size);
    }
    if (!call_has_failed(call))
        derive_group(call, &(Derivation){ kind, group->map, nullptr, ranges, count }, group,
                     newgroup);
    g_free(ranges);
}

static void free_group(Call *call, MPI_Group *handle)
{
    check_pointer(call, handle, "group");
    Group *group = handle ? check_group(call, *handle) : nullptr;
    if (!group || call_has_failed(call))
        return;
    if (*handle != MPI_GROUP_EMPTY) {
        handle_remove(&call->mpi->handles, *handle);
        rank_map_unref(group->map);
        g_free(group);
    }
    *handle = MPI_GROUP_NULL;
}

ENTRY(MPI_Group_size, (MPI_Group group, int *size), get_size(call, group, size))
ENTRY(MPI_Group_rank, (MPI_Group group, int *rank), get_rank(call, group, rank))
ENTRY(MPI_Group_compare, (MPI_Group group1, MPI_Group group2, int *result),
      compare_groups(call, group1, group2, result))
ENTRY(MPI_Group_translate_ranks,
      (MPI_Group group1, int n, const int ranks1[], MPI_Group group2, int ranks2[]),
      translate_ranks(call, group1, n, ranks1, group2, ranks2))
ENTRY(MPI_Group_union, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup),
      combine_groups(call, DERIVE_UNION, group1, group2, newgroup))
ENTRY(MPI_Group_intersection, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup),
      combine_groups(call, DERIVE_INTERSECTION, group1, group2, newgroup))
ENTRY(MPI_Group_difference, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup),
      combine_groups(call, DERIVE_DIFFERENCE, group1, group2, newgroup))
ENTRY(MPI_Group_incl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup),
      select_ranks(call, DERIVE_INCLUSION, group, n, ranks, nullptr, newgroup))
ENTRY(MPI_Group_excl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup),
      select_ranks(call, DERIVE_EXCLUSION, group, n, ranks, nullptr, newgroup))
ENTRY(MPI_Group_range_incl, (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup),
      select_ranks(call, DERIVE_INCLUSION, group, n, nullptr, ranges, newgroup))
ENTRY(MPI_Group_range_excl, (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup),
      select_ranks(call, DERIVE_EXCLUSION, group, n, nullptr, ranges, newgroup))
ENTRY(MPI_Group_free, (MPI_Group * group), free_group(call, group))
