/* Group operations, at sizes below and above the threshold at which ranks share the results. */
// run: --compute none -n 4
// run: --compute none -n 70
#include "run_on_both_comms.h"

static int get_group_size(MPI_Group group)
{
    int size;
    MPI_Group_size(group, &size);
    return size;
}

static int compare_groups(MPI_Group a, MPI_Group b)
{
    int result;
    MPI_Group_compare(a, b, &result);
    return result;
}

static int translate_rank(MPI_Group source_group, int rank, MPI_Group target_group)
{
    int result;
    MPI_Group_translate_ranks(source_group, 1, &rank, target_group, &result);
    return result;
}

static void test_set_operations(MPI_Group full_group, int rank, int size)
{
    MPI_Group even, odd, union_group, intersection, difference;
    int even_range[1][3] = { { 0, size - 1, 2 } }, group_rank;
    MPI_Group_range_incl(full_group, 1, even_range, &even);
    MPI_Group_range_excl(full_group, 1, even_range, &odd);
    CHECK(get_group_size(even) == (size + 1) / 2 && get_group_size(odd) == size / 2);
    MPI_Group_rank(odd, &group_rank);
    CHECK(group_rank == (rank % 2 ? rank / 2 : MPI_UNDEFINED));

    MPI_Group_union(odd, even, &union_group);
    CHECK(compare_groups(union_group, full_group) == MPI_SIMILAR &&
          translate_rank(union_group, size / 2, full_group) == 0);
    MPI_Group_intersection(odd, even, &intersection);
    CHECK(compare_groups(intersection, MPI_GROUP_EMPTY) == MPI_IDENT);
    MPI_Group_difference(union_group, even, &difference);
    CHECK(compare_groups(difference, odd) == MPI_IDENT &&
          compare_groups(difference, even) == MPI_UNEQUAL);
    CHECK(translate_rank(full_group, 0, odd) == MPI_UNDEFINED);
    CHECK(translate_rank(full_group, MPI_PROC_NULL, odd) == MPI_PROC_NULL);

    MPI_Group *groups[] = { &even, &odd, &union_group, &intersection, &difference };
    for (int i = 0; i < 5; i++) {
        MPI_Group_free(groups[i]);
        CHECK(*groups[i] == MPI_GROUP_NULL);
    }
}

static void test_rank_lists(MPI_Group full_group, int rank, int size)
{
    MPI_Group pair, complement, reversed;
    const int pair_ranks[] = { (rank + 1) % size, rank };
    int descending_range[1][3] = { { size - 1, 0, -1 } }, group_rank;
    MPI_Group_incl(full_group, 2, pair_ranks, &pair);
    MPI_Group_rank(pair, &group_rank);
    CHECK(group_rank == 1 && translate_rank(pair, 0, full_group) == pair_ranks[0]);
    MPI_Group_excl(full_group, 2, pair_ranks, &complement);
    CHECK(get_group_size(complement) == size - 2 &&
          translate_rank(full_group, pair_ranks[0], complement) == MPI_UNDEFINED);
    MPI_Group_range_incl(full_group, 1, descending_range, &reversed);
    MPI_Group_rank(reversed, &group_rank);
    CHECK(group_rank == size - 1 - rank);
    MPI_Group_free(&pair);
    MPI_Group_free(&complement);
    MPI_Group_free(&reversed);
}

static void test_errors(MPI_Group full_group, int size)
{
    MPI_Group new_group;
    int zero_stride_range[1][3] = { { 0, 1, 0 } },
        overlapping_ranges[2][3] = { { 0, 2, 1 }, { 2, 3, 1 } };
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_RANK, MPI_Group_incl(full_group, 1, &size, &new_group));
    CHECK_ERROR(MPI_ERR_RANK, MPI_Group_excl(full_group, 2, (int[]){ 1, 1 }, &new_group));
    CHECK_ERROR(MPI_ERR_ARG, MPI_Group_range_incl(full_group, 1, zero_stride_range, &new_group));
    CHECK_ERROR(MPI_ERR_RANK, MPI_Group_range_incl(full_group, 2, overlapping_ranges, &new_group));
    CHECK_ERROR(MPI_ERR_GROUP, MPI_Group_size(MPI_GROUP_NULL, &size));
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    MPI_Group full_group;
    MPI_Comm_group(comm, &full_group);
    CHECK(MPI_Group_fromint(MPI_Group_toint(full_group)) == full_group);
    test_set_operations(full_group, rank, size);
    test_rank_lists(full_group, rank, size);
    test_errors(full_group, size);
    MPI_Group stale = full_group;
    MPI_Group_free(&full_group);
    CHECK_ERROR(MPI_ERR_GROUP, MPI_Group_size(stale, &size));
    finish_checks();
}
