/* Tests each rule of docs/sessions.md. Requires 2 nodes of 2 processes, with the process sets
 * app://low = 0-1 and app://high = 2-3. */
#include <omp.h>

#include "test_cases.h"

static MPI_Session session;
static int rank;

static MPI_Session open_session(void)
{
    MPI_Session new_session;
    CHECK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &new_session) == MPI_SUCCESS);
    return new_session;
}

static MPI_Group get_pset_group(MPI_Session owner, const char *pset_name)
{
    MPI_Group group;
    MPI_Session_set_errhandler(owner, MPI_ERRORS_ARE_FATAL);
    MPI_Group_from_session_pset(owner, pset_name, &group);
    MPI_Session_set_errhandler(owner, MPI_ERRORS_RETURN);
    return group;
}

static MPI_Comm create_pset_comm(MPI_Session owner, const char *pset_name, const char *tag)
{
    MPI_Comm comm;
    CHECK(MPI_Comm_create_from_group(get_pset_group(owner, pset_name), tag, MPI_INFO_NULL,
                                     MPI_ERRORS_RETURN, &comm) == MPI_SUCCESS);
    return comm;
}

static int count_members(MPI_Comm comm)
{
    int count = 1;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, comm);
    return count;
}

static const char *get_own_pset_name(void)
{
    return rank < 2 ? "app://low" : "app://high";
}

static int has_info_value(MPI_Info info, const char *key, const char *expected)
{
    char value[64];
    int found;
    MPI_Info_get_string(info, key, &(int){ sizeof value }, value, &found);
    return found && strcmp(value, expected) == 0;
}

static void test_rule_1_init_is_local_and_repeatable(void)
{
    int initialized;
    MPI_Initialized(&initialized);
    CHECK(!initialized);
    for (int i = 0; i < rank; i++) {
        MPI_Session_finalize(&session);
        session = open_session();
    }
#pragma omp parallel num_threads(3)
    {
        MPI_Session thread_session = open_session();
        CHECK(count_members(
                  create_pset_comm(thread_session, "mpi://WORLD",
                                   (const char *[]){ "a", "b", "c" }[omp_get_thread_num()])) == 4);
        MPI_Session_finalize(&thread_session);
    }
    MPI_Init(NULL, NULL);
    CHECK(count_members(MPI_COMM_WORLD) == 4);
    MPI_Finalize();
    CHECK(count_members(create_pset_comm(session, "mpi://WORLD", "after")) == 4);
}

static void test_misuse_world_without_init(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void test_rule_2_sessions_are_isolated(void)
{
    MPI_Session second_session = open_session();
    MPI_Comm comms[2] = { create_pset_comm(session, "mpi://SELF", ""),
                          create_pset_comm(second_session, "mpi://SELF", "") };
    MPI_Request requests[3] = { MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL };
    MPI_Datatype pair_type;
    MPI_Type_contiguous(2, MPI_INT, &pair_type);
    MPI_Type_commit(&pair_type);
    for (int i = 0; i < 2; i++)
        CHECK(MPI_Irecv(&(int[2]){ 0 }, 1, pair_type, MPI_PROC_NULL, 0, comms[i], &requests[i]) ==
              MPI_SUCCESS);
    CHECK_ERROR(MPI_ERR_SESSION, MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    CHECK(MPI_Waitall(2, &requests[1], MPI_STATUSES_IGNORE) == MPI_SUCCESS);
    CHECK_ERROR(MPI_ERR_SESSION,
                MPI_Comm_create(comms[0], get_pset_group(second_session, "mpi://SELF"), &comms[1]));
    MPI_Session_finalize(&second_session);
}

static void test_rule_3_creation_matches_on_members_and_tag(void)
{
    /* Odd ranks use their second session, and both process sets use the same tag concurrently. */
    MPI_Session second_session = open_session();
    MPI_Comm comm =
        create_pset_comm(rank % 2 ? second_session : session, get_own_pset_name(), "same");
    CHECK(count_members(comm) == 2 && get_comm_rank(comm) == rank % 2);

    int *value, found;
    MPI_Comm_get_attr(comm, MPI_TAG_UB, &value, &found);
    CHECK(found && *value >= 32767);
    MPI_Comm_get_attr(comm, MPI_WTIME_IS_GLOBAL, &value, &found);
    CHECK(!found);
    MPI_Session_finalize(&second_session);
}

static void test_rule_4_thread_level_is_a_string(void)
{
    MPI_Info info, session_info;
    MPI_Session other_session;
    MPI_Session_get_info(session, &session_info);
    CHECK(has_info_value(session_info, "thread_level", "MPI_THREAD_MULTIPLE"));
    for (int key_index = 0; key_index < 2; key_index++) {
        const char *key = key_index ? "thread_level" : "mpi_thread_support_level";
        MPI_Info_create(&info);
        MPI_Info_set(info, key, "funneled");
        CHECK_ERROR(MPI_ERR_ARG, MPI_Session_init(info, MPI_ERRORS_RETURN, &other_session));
        MPI_Info_set(info, key, "MPI_THREAD_FUNNELED");
        MPI_Session_init(info, MPI_ERRORS_RETURN, &other_session);
        MPI_Session_get_info(other_session, &session_info);
        CHECK(has_info_value(session_info, key, "MPI_THREAD_FUNNELED"));
        MPI_Session_finalize(&other_session);
    }
}

static void test_rule_5_listing_returns_psets_of_caller(void)
{
    const char *const expected[] = { "mpi://WORLD",     "mpi://SELF",       "mpix://SHARED",
                                     "hwloc://Package", "hwloc://NUMANode", get_own_pset_name() };
    int count;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    CHECK(count == 6);
    for (int n = 0; n < count; n++) {
        char name[MPI_MAX_PSET_NAME_LEN];
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &(int){ sizeof name }, name);
        CHECK(strcmp(name, expected[n]) == 0);
    }
    CHECK(count_members(create_pset_comm(session, "mpi://world", "")) == 4);
    CHECK(count_members(create_pset_comm(session, "mpi://self", "")) == 1);
    CHECK(count_members(create_pset_comm(session, "mpix://SHARED", "")) == 2);
    CHECK(count_members(create_pset_comm(session, "hwloc://Package", "")) == 1);
}

static void test_rule_6_nonmember_can_get_pset_group(void)
{
    MPI_Group remote_group = get_pset_group(session, rank < 2 ? "app://high" : "app://low");
    MPI_Comm intercomm;
    int own_rank, received;
    MPI_Group_rank(remote_group, &own_rank);
    CHECK(own_rank == MPI_UNDEFINED);
    MPI_Intercomm_create_from_groups(get_pset_group(session, get_own_pset_name()), 0, remote_group,
                                     0, "", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &intercomm);
    MPI_Sendrecv(&rank, 1, MPI_INT, rank % 2, 0, &received, 1, MPI_INT, rank % 2, 0, intercomm,
                 MPI_STATUS_IGNORE);
    CHECK(received == (rank + 2) % 4);
}

/* Prints the time to look up a process set's definition, in nanoseconds. */
static void test_rule_7_definitions_cost_memory_or_time(void)
{
    const double start_s = MPI_Wtime();
    get_pset_group(session, "app://high");
    if (rank == 0)
        printf("%.0f\n", (MPI_Wtime() - start_s) * 1e9);
}

static void test_rule_8_lengths_sizes_and_unknown_names(void)
{
    char name[8] = "unset";
    int length = 0;
    MPI_Info info;
    MPI_Group group;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, name);
    CHECK(length == sizeof "mpi://WORLD" && strcmp(name, "unset") == 0);
    length = 4;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, name);
    CHECK(length == sizeof "mpi://WORLD" && strcmp(name, "mpi") == 0);
    MPI_Session_get_pset_info(session, "app://low", &info);
    CHECK(has_info_value(info, "mpi_size", "2"));
    CHECK_ERROR(MPI_ERR_ARG, MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 6, &length, name));
    CHECK_ERROR(MPI_ERR_ARG, MPI_Group_from_session_pset(session, "app://none", &group));
}

static int get_split_size(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Comm split_comm;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_Comm_split_type(create_pset_comm(session, "mpi://WORLD", ""), MPI_COMM_TYPE_RESOURCE_GUIDED,
                        0, info, &split_comm);
    return split_comm == MPI_COMM_NULL ? 0 : count_members(split_comm);
}

static void test_rule_9_split_by_pset_or_hardware(void)
{
    CHECK(get_split_size("mpi_pset_name", "app://high") == (rank < 2 ? 0 : 2));
    CHECK(get_split_size("mpi_hw_resource_type", "mpi_shared_memory") == 2);
    CHECK(get_split_size("mpi_hw_resource_type", "hwloc://Package") == 1);
    CHECK(get_split_size("mpi_hw_resource_type", "no such thing") == 0);
}

static void test_rule_10_names_are_one_allocation(void)
{
    char **names;
    MPI_Session_get_names(session, &names);
    CHECK(strcmp(names[0], "mpi://WORLD") == 0 && strcmp(names[5], get_own_pset_name()) == 0 &&
          !names[6]);
    free(names);
}

static void test_endpoints_on_pset(void)
{
    MPI_Comm handles[2];
    MPI_Comm_create_endpoints(create_pset_comm(session, get_own_pset_name(), ""), 2, MPI_INFO_NULL,
                              handles);
#pragma omp parallel num_threads(2)
    {
        CHECK(count_members(handles[omp_get_thread_num()]) == 4);
        MPI_Comm_free(&handles[omp_get_thread_num()]);
    }
}

static void test_pset_startup(void)
{
    CHECK(count_members(create_pset_comm(session, get_own_pset_name(), "")) == 2);
}

static void test_world_startup(void)
{
    MPI_Init(NULL, NULL);
    CHECK(count_members(MPI_COMM_WORLD) == 4);
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    static const ProgramTestCase test_cases[] = {
        TEST_CASE(test_rule_1_init_is_local_and_repeatable),
        TEST_CASE(test_rule_2_sessions_are_isolated),
        TEST_CASE(test_rule_3_creation_matches_on_members_and_tag),
        TEST_CASE(test_rule_4_thread_level_is_a_string),
        TEST_CASE(test_rule_5_listing_returns_psets_of_caller),
        TEST_CASE(test_rule_6_nonmember_can_get_pset_group),
        TEST_CASE(test_rule_7_definitions_cost_memory_or_time),
        TEST_CASE(test_rule_8_lengths_sizes_and_unknown_names),
        TEST_CASE(test_rule_9_split_by_pset_or_hardware),
        TEST_CASE(test_rule_10_names_are_one_allocation),
        TEST_CASE(test_misuse_world_without_init),
        TEST_CASE(test_endpoints_on_pset),
        TEST_CASE(test_pset_startup),
        TEST_CASE(test_world_startup),
    };
    session = open_session();
    MPI_Group_rank(get_pset_group(session, "mpi://WORLD"), &rank);
    const int status =
        run_selected_test(argc, argv, test_cases, sizeof test_cases / sizeof *test_cases);
    MPI_Session_finalize(&session);
    return status;
}
