/* Groups and attributes of two endpoints in one process, and of two sessions. */
// run: --compute none -n 3
#include <mpi.h>

#include "check.h"

static void test_groups(const MPI_Comm *handles, int rank)
{
    MPI_Group world, first, second, new_group;
    int result, world_ranks[2];
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Comm_group(handles[0], &first);
    MPI_Comm_group(handles[1], &second);
    MPI_Group_compare(first, second, &result);
    CHECK(result == MPI_ALIASED);
    MPI_Group_rank(second, &result);
    CHECK(result == 2 * rank + 1);

    MPI_Group_translate_ranks(second, 2, (int[]){ 2 * rank, 2 * rank + 1 }, world, world_ranks);
    CHECK(world_ranks[0] == rank && world_ranks[1] == MPI_UNDEFINED);
    MPI_Group_difference(second, world, &new_group);
    MPI_Group_rank(new_group, &result);
    CHECK(result == rank);

    CHECK_ERROR(MPI_ERR_GROUP, MPI_Group_union(first, second, &new_group));
    CHECK_ERROR(MPI_ERR_GROUP, MPI_Group_translate_ranks(first, 1, &rank, second, &result));
}

static int has_attribute(MPI_Comm comm, int key)
{
    void *value;
    int flag;
    MPI_Comm_get_attr(comm, key, &value, &flag);
    return flag;
}

static void test_sessions(void)
{
    MPI_Session sessions[2];
    MPI_Group groups[2], new_group;
    MPI_Comm comm;
    for (int i = 0; i < 2; i++) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &sessions[i]);
        MPI_Group_from_session_pset(sessions[i], "mpi://WORLD", &groups[i]);
    }
    CHECK_ERROR(MPI_ERR_SESSION, MPI_Group_union(groups[0], groups[1], &new_group));
    MPI_Comm_create_from_group(groups[0], "aliases", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    CHECK(has_attribute(comm, MPI_TAG_UB) && !has_attribute(comm, MPI_APPNUM));
    MPI_Comm_free(&comm);
    for (int i = 0; i < 2; i++) {
        MPI_Group_free(&groups[i]);
        MPI_Session_finalize(&sessions[i]);
    }
}

int main(int argc, char **argv)
{
    int rank, key;
    MPI_Comm handles[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &rank);
    MPI_Comm_create_endpoints(MPI_COMM_WORLD, 2, MPI_INFO_NULL, handles);

    CHECK(!has_attribute(handles[0], key) && has_attribute(handles[1], MPI_TAG_UB));
    MPI_Comm_set_attr(handles[1], key, &rank);
    CHECK(!has_attribute(handles[0], key) && has_attribute(handles[1], key));
    test_groups(handles, rank);
    test_sessions();

    MPI_Comm_free(&handles[0]);
    MPI_Comm_free(&handles[1]);
    finish_checks();
    return MPI_Finalize();
}
