/* Tests each constructor that derives a communicator from another. */
// run: -N 2 --ppn 3 --compute none
#include <string.h>

#include "run_on_both_comms.h"

/* Checks the rank and size of `comm` and an allreduce on it, then frees `comm`. */
static void check_and_free_comm(MPI_Comm comm, int expected_rank, int expected_size)
{
    int rank, size, sum;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    CHECK(rank == expected_rank && size == expected_size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK(sum == size * (size - 1) / 2);
    MPI_Comm_free(&comm);
}

static void test_duplication(MPI_Comm comm, int rank, int size)
{
    MPI_Comm copies[3];
    MPI_Request requests[2];
    int relation, length;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Comm_idup(comm, &copies[0], &requests[0]);
    MPI_Comm_idup(comm, &copies[1], &requests[1]);
    MPI_Comm_dup(comm, &copies[2]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_compare(comm, copies[0], &relation);
    CHECK(relation == MPI_CONGRUENT);
    MPI_Comm_set_name(copies[0], "first");
    MPI_Comm_get_name(copies[0], name, &length);
    CHECK(strcmp(name, "first") == 0 && length == 5);

    /* Messages with the same tag match only within their own communicator. */
    for (int i = 0; i < 3; i++)
        MPI_Send(&i, 1, MPI_INT, (rank + 1) % size, 0, copies[i]);
    for (int i = 3, received; i-- > 0;) {
        MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, 0, copies[i], MPI_STATUS_IGNORE);
        CHECK(received == i);
        check_and_free_comm(copies[i], rank, size);
    }
}

static void test_creation_from_groups(MPI_Comm comm, int rank, int size)
{
    MPI_Group full_group, last_two;
    MPI_Comm new_comms[2];
    MPI_Comm_group(comm, &full_group);
    MPI_Group_incl(full_group, 2, (int[]){ size - 1, size - 2 }, &last_two);
    MPI_Comm_create(comm, last_two, &new_comms[0]);
    MPI_Comm_create_group(comm, last_two, 5, &new_comms[1]);
    for (int i = 0; i < 2; i++) {
        if (rank >= size - 2)
            check_and_free_comm(new_comms[i], size - 1 - rank, 2);
        else
            CHECK(new_comms[i] == MPI_COMM_NULL);
    }
    MPI_Group_free(&last_two);
    MPI_Group_free(&full_group);
}

static void test_intercommunicators(MPI_Comm comm, int rank, int size)
{
    const int is_odd = rank % 2, even_count = (size + 1) / 2, odd_count = size / 2;
    MPI_Comm local_comm, intercomm, new_comm;
    int remote_size, received;
    MPI_Comm_split(comm, is_odd, rank, &local_comm);
    MPI_Intercomm_create(local_comm, 0, comm, !is_odd, 9, &intercomm);
    MPI_Comm_remote_size(intercomm, &remote_size);
    CHECK(remote_size == (is_odd ? even_count : odd_count));

    MPI_Intercomm_merge(intercomm, !is_odd, &new_comm);
    check_and_free_comm(new_comm, rank / 2 + (is_odd ? 0 : odd_count), size);

    /* Only color 0 has members in both groups. */
    MPI_Comm_split(intercomm, rank < 2 ? 0 : 1 + is_odd, 0, &new_comm);
    CHECK((new_comm != MPI_COMM_NULL) == (rank < 2));
    if (rank < 2) {
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &received, 1, MPI_INT, 0, 0, new_comm,
                     MPI_STATUS_IGNORE);
        CHECK(received == !rank);
        MPI_Comm_free(&new_comm);
    }
    MPI_Comm_free(&intercomm);
    check_and_free_comm(local_comm, rank / 2, is_odd ? odd_count : even_count);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    MPI_Comm new_comm;
    int relation;
    test_duplication(comm, rank, size);
    test_creation_from_groups(comm, rank, size);
    test_intercommunicators(comm, rank, size);

    MPI_Comm_split(comm, 0, -rank, &new_comm);
    MPI_Comm_compare(comm, new_comm, &relation);
    CHECK(relation == MPI_SIMILAR);
    check_and_free_comm(new_comm, size - 1 - rank, size);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &new_comm);
    check_and_free_comm(new_comm, rank % (size / 2), size / 2);
    finish_checks();
}
