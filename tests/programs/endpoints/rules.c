/* Tests each rule of docs/endpoints.md. Requires four processes. */
#include <omp.h>
#include <unistd.h>

#include "test_cases.h"

enum { RENDEZVOUS_BYTES = 1 << 20 };

static int rank;
static MPI_Comm handles[4];

static void create_endpoints(MPI_Comm parent, int endpoint_count)
{
    CHECK(MPI_Comm_create_endpoints(parent, endpoint_count, MPI_INFO_NULL, handles) == MPI_SUCCESS);
}

static void free_endpoints(int endpoint_count)
{
    for (int i = 0; i < endpoint_count; i++)
        MPI_Comm_free(&handles[i]);
}

static void test_rule_1_ranks_follow_parent_order(void)
{
    create_endpoints(MPI_COMM_WORLD, rank + 1);
    for (int i = 0; i <= rank; i++)
        CHECK(get_comm_rank(handles[i]) == rank * (rank + 1) / 2 + i &&
              get_comm_size(handles[i]) == 10);
    free_endpoints(rank + 1);
}

static void test_rule_2_counts_may_be_zero_but_not_negative(void)
{
    CHECK_ERROR(MPI_ERR_ARG, MPI_Comm_create_endpoints(MPI_COMM_WORLD, -1, MPI_INFO_NULL, handles));
    handles[0] = MPI_COMM_SELF;
    CHECK(MPIX_Comm_create_endpoints(MPI_COMM_WORLD, rank & 2, MPI_INFO_NULL,
                                     rank ? handles : NULL) == MPI_SUCCESS);
    CHECK(rank < 2 ? handles[0] == MPI_COMM_SELF : get_comm_size(handles[1]) == 4);
    free_endpoints(rank & 2);
}

static void test_rule_3_only_handle_0_translates_to_parent(void)
{
    int relation, world_ranks[2];
    MPI_Group world, endpoint_group;
    create_endpoints(MPI_COMM_WORLD, 1);
    MPI_Comm_compare(MPI_COMM_WORLD, handles[0], &relation);
    CHECK(relation == MPI_CONGRUENT);
    free_endpoints(1);

    create_endpoints(MPI_COMM_WORLD, 2);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Comm_group(handles[0], &endpoint_group);
    MPI_Group_translate_ranks(endpoint_group, 2, (int[]){ 2, 3 }, world, world_ranks);
    CHECK(world_ranks[0] == 1 && world_ranks[1] == MPI_UNDEFINED);
    free_endpoints(2);
}

static void test_rule_4_intercomm_parent_creates_intercomm(void)
{
    const int is_odd = rank % 2;
    MPI_Comm local_comm, intercomm;
    MPI_Comm_split(MPI_COMM_WORLD, is_odd, 0, &local_comm);
    MPI_Intercomm_create(local_comm, 0, MPI_COMM_WORLD, !is_odd, 0, &intercomm);
    create_endpoints(intercomm, 2 + is_odd);
#pragma omp parallel num_threads(2 + is_odd)
    {
        int one = 1, remote_count;
        MPI_Allreduce(&one, &remote_count, 1, MPI_INT, MPI_SUM, handles[omp_get_thread_num()]);
        CHECK(remote_count == (is_odd ? 4 : 6));
    }
    free_endpoints(2 + is_odd);

    create_endpoints(intercomm, 2 * is_odd);
    CHECK(!is_odd || (handles[0] == MPI_COMM_NULL && handles[1] == MPI_COMM_NULL));
}

static void test_rule_5_endpoint_supports_process_operations(void)
{
    create_endpoints(MPI_COMM_WORLD, 2);
#pragma omp parallel num_threads(2)
    {
        MPI_Comm endpoint = handles[omp_get_thread_num()], ring, nested[2];
        MPI_Win window;
        int own_rank = get_comm_rank(endpoint), left, right, received = -1;
        MPI_Cart_create(endpoint, 1, (int[]){ 8 }, (int[]){ 1 }, 0, &ring);
        MPI_Cart_shift(ring, 0, 1, &left, &right);
        MPI_Win_create(&received, sizeof received, sizeof received, MPI_INFO_NULL, ring, &window);
        MPI_Win_fence(0, window);
        MPI_Put(&own_rank, 1, MPI_INT, right, 0, 1, MPI_INT, window);
        MPI_Win_fence(0, window);
        CHECK(received == left && left == (own_rank + 7) % 8);
        MPI_Win_free(&window);
        MPI_Comm_free(&ring);

        MPI_Comm_create_endpoints(endpoint, 2, MPI_INFO_NULL, nested);
        CHECK(get_comm_rank(nested[1]) == 2 * own_rank + 1 && get_comm_size(nested[0]) == 16);
        MPI_Comm_free(&nested[0]);
        MPI_Comm_free(&nested[1]);
    }
    free_endpoints(2);
}

static void test_rule_6_attributes_are_per_handle(void)
{
    int key, found[3];
    void *value;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &key);
    create_endpoints(MPI_COMM_WORLD, 3);
    MPI_Comm_set_attr(handles[1], key, &key);
    for (int i = 0; i < 3; i++)
        MPI_Comm_get_attr(handles[i], key, &value, &found[i]);
    CHECK(!found[0] && found[1] && !found[2]);
    free_endpoints(3);
}

static void test_rule_7_handles_of_one_communicator_are_aliased(void)
{
    int relation;
    MPI_Group groups[2], union_group;
    MPI_Comm new_comm;
    create_endpoints(MPI_COMM_WORLD, 2);
    MPI_Comm_compare(handles[0], handles[1], &relation);
    CHECK(relation == MPI_ALIASED);
    MPI_Comm_group(handles[0], &groups[0]);
    MPI_Comm_group(handles[1], &groups[1]);
    MPI_Group_compare(groups[0], groups[1], &relation);
    CHECK(relation == MPI_ALIASED);
    MPI_Group_rank(groups[1], &relation);
    CHECK(relation == 2 * rank + 1);
    CHECK_ERROR(MPI_ERR_GROUP, MPI_Group_union(groups[0], groups[1], &union_group));
    CHECK_ERROR(MPI_ERR_GROUP, MPI_Comm_create(handles[0], groups[1], &new_comm));
    free_endpoints(2);
}

static void test_rule_8_one_thread_may_use_several_endpoints(void)
{
    int ranks[3], sums[3];
    MPI_Request requests[3];
    create_endpoints(MPI_COMM_WORLD, 3);
    for (int i = 0; i < 3; i++) {
        ranks[i] = get_comm_rank(handles[i]);
        MPI_Iallreduce(&ranks[i], &sums[i], 1, MPI_INT, MPI_SUM, handles[i], &requests[i]);
    }
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    CHECK(sums[0] == 66 && sums[1] == 66 && sums[2] == 66);
    free_endpoints(3);
}

static void test_rule_9_free_does_not_synchronize(void)
{
    create_endpoints(MPI_COMM_WORLD, 3);
    const double start_s = MPI_Wtime();
    sleep(rank);
    free_endpoints(3);
    CHECK(MPI_Wtime() - start_s < rank + 0.5 && handles[2] == MPI_COMM_NULL);
}

static void test_rule_10_excess_count_fails_in_every_member(void)
{
    MPI_Comm *endpoints = calloc(5000, sizeof *endpoints);
    CHECK_ERROR(MPI_ERR_ENDPOINTS, MPI_Comm_create_endpoints(MPI_COMM_WORLD, rank == 2 ? 5000 : 2,
                                                             MPI_INFO_NULL, endpoints));
    free(endpoints);
}

/* Fails with MPI_ERR_ENDPOINTS if nic/contexts is too small and nic/share-contexts is false. */
static void test_rule_10_contexts_are_shared_when_exhausted(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "same_num_ep", "true");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_create_endpoints(MPI_COMM_WORLD, 4, info, handles);
    CHECK(get_comm_size(handles[3]) == 16);
    free_endpoints(4);
}

/* Prints the duration in seconds of a rendezvous send to an endpoint that no thread progresses for
 * 1 s. */
static void test_rule_11_progress_requires_a_thread(void)
{
    char *data = calloc(RENDEZVOUS_BYTES, 1);
    MPI_Request request;
    create_endpoints(MPI_COMM_WORLD, 2);
    const double start_s = MPI_Wtime();
    if (rank == 0) {
        MPI_Send(data, RENDEZVOUS_BYTES, MPI_BYTE, 7, 0, handles[0]);
        printf("%.0f\n", MPI_Wtime() - start_s);
    } else if (rank == 2) {
        sleep(1);
        MPI_Send(NULL, 0, MPI_BYTE, 6, 0, handles[0]);
    } else if (rank == 3) {
        MPI_Irecv(data, RENDEZVOUS_BYTES, MPI_BYTE, 0, 0, handles[1], &request);
        MPI_Recv(NULL, 0, MPI_BYTE, 4, 0, handles[0], MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    free_endpoints(2);
    free(data);
}

static void send_to_sibling_endpoint(int use_polling)
{
    char *data = calloc(2, RENDEZVOUS_BYTES);
    MPI_Request send_request, recv_request;
    create_endpoints(MPI_COMM_WORLD, 2);
    MPI_Irecv(data, RENDEZVOUS_BYTES, MPI_BYTE, 2 * rank, 0, handles[1], &recv_request);
    data[RENDEZVOUS_BYTES] = 1;
    MPI_Isend(data + RENDEZVOUS_BYTES, RENDEZVOUS_BYTES, MPI_BYTE, 2 * rank + 1, 0, handles[0],
              &send_request);
    for (int done = !use_polling; !done;)
        MPI_Test(&send_request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&send_request, MPI_STATUS_IGNORE);
    MPI_Wait(&recv_request, MPI_STATUS_IGNORE);
    CHECK(data[0] == 1);
    free_endpoints(2);
    free(data);
}

static void test_rule_11_waiting_thread_avoids_deadlock(void)
{
    send_to_sibling_endpoint(0);
}

static void test_rule_11_polling_thread_avoids_deadlock(void)
{
    send_to_sibling_endpoint(1);
}

static void test_misuse_unfreed_endpoints(void)
{
    create_endpoints(MPI_COMM_WORLD, 3);
}

static void test_misuse_sequential_blocking_collectives(void)
{
    create_endpoints(MPI_COMM_WORLD, 2);
    for (int i = 0; i < 2; i++)
        MPI_Barrier(handles[i]);
}

static void test_misuse_mismatched_collectives(void)
{
    int sum = 0;
    if (rank == 0)
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    else
        MPI_Barrier(MPI_COMM_WORLD);
}

static void test_misuse_threads_under_funneled(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    static const ProgramTestCase test_cases[] = {
        TEST_CASE(test_rule_1_ranks_follow_parent_order),
        TEST_CASE(test_rule_2_counts_may_be_zero_but_not_negative),
        TEST_CASE(test_rule_3_only_handle_0_translates_to_parent),
        TEST_CASE(test_rule_4_intercomm_parent_creates_intercomm),
        TEST_CASE(test_rule_5_endpoint_supports_process_operations),
        TEST_CASE(test_rule_6_attributes_are_per_handle),
        TEST_CASE(test_rule_7_handles_of_one_communicator_are_aliased),
        TEST_CASE(test_rule_8_one_thread_may_use_several_endpoints),
        TEST_CASE(test_rule_9_free_does_not_synchronize),
        TEST_CASE(test_rule_10_excess_count_fails_in_every_member),
        TEST_CASE(test_rule_10_contexts_are_shared_when_exhausted),
        TEST_CASE(test_rule_11_progress_requires_a_thread),
        TEST_CASE(test_rule_11_waiting_thread_avoids_deadlock),
        TEST_CASE(test_rule_11_polling_thread_avoids_deadlock),
        TEST_CASE(test_misuse_unfreed_endpoints),
        TEST_CASE(test_misuse_mismatched_collectives),
        TEST_CASE(test_misuse_sequential_blocking_collectives),
        TEST_CASE(test_misuse_threads_under_funneled),
    };
    int thread_level;
    MPI_Init_thread(&argc, &argv,
                    strstr(argv[argc - 1], "funneled") ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE,
                    &thread_level);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    rank = get_comm_rank(MPI_COMM_WORLD);
    const int status =
        run_selected_test(argc, argv, test_cases, sizeof test_cases / sizeof *test_cases);
    MPI_Finalize();
    return status;
}
