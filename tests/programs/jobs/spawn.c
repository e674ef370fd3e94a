/* Spawning, ranks across jobs, ports and published names. */
// run: -N 2 --ppn 2 --compute none
#include "test_cases.h"

static int get_appnum(void)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &value, &found);
    return found ? *value : -1;
}

static int get_env_int(const char *name)
{
    const char *value = getenv(name);
    CHECK(value);
    return atoi(value);
}

static void check_merged_comm(MPI_Comm intercomm, int is_child)
{
    MPI_Comm merged_comm;
    MPI_Intercomm_merge(intercomm, is_child, &merged_comm);
    CHECK(get_comm_size(merged_comm) == 7 &&
          get_comm_rank(merged_comm) == get_comm_rank(MPI_COMM_WORLD) + 4 * is_child);
    MPI_Barrier(merged_comm);
    MPI_Comm_free(&merged_comm);
    MPI_Comm_disconnect(&intercomm);
}

static void run_child(MPI_Comm parent, const char *argument)
{
    char port[MPI_MAX_PORT_NAME];
    CHECK(get_comm_size(MPI_COMM_WORLD) == 3 &&
          get_appnum() == (get_comm_rank(MPI_COMM_WORLD) > 0));
    CHECK(strcmp(argument, get_appnum() ? "second" : "first") == 0);
    CHECK(get_env_int("OMPI_COMM_WORLD_NODE_RANK") ==
          get_env_int("OMPI_COMM_WORLD_LOCAL_RANK") + 2);
    check_merged_comm(parent, 1);
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);

    MPI_Lookup_name("parents", MPI_INFO_NULL, port);
    MPI_Comm_connect(port, MPI_INFO_NULL, 2, MPI_COMM_WORLD, &parent);
    check_merged_comm(parent, 1);
}

static void run_parent(char *program_path)
{
    char port[MPI_MAX_PORT_NAME] = "";
    char **arguments[] = { (char *[]){ "first", NULL }, (char *[]){ "second", NULL } };
    const int is_root = get_comm_rank(MPI_COMM_WORLD) == 1;
    int error_codes[3] = { -1, -1, -1 };
    MPI_Comm children;
    if (is_root) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("parents", MPI_INFO_NULL, port);
    }
    MPI_Comm_spawn_multiple(2, (char *[]){ program_path, program_path }, arguments, (int[]){ 1, 2 },
                            (MPI_Info[]){ MPI_INFO_NULL, MPI_INFO_NULL }, 1, MPI_COMM_WORLD,
                            &children, error_codes);
    CHECK(error_codes[0] == MPI_SUCCESS && error_codes[2] == MPI_SUCCESS);
    check_merged_comm(children, 0);
    MPI_Comm_accept(port, MPI_INFO_NULL, 1, MPI_COMM_WORLD, &children);
    check_merged_comm(children, 0);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (is_root) {
        MPI_Unpublish_name("parents", MPI_INFO_NULL, port);
        CHECK_ERROR(MPI_ERR_NAME, MPI_Lookup_name("parents", MPI_INFO_NULL, port));
        MPI_Close_port(port);
    }
    CHECK_ERROR(MPI_ERR_PORT, MPI_Comm_connect(port, MPI_INFO_NULL, 1, MPI_COMM_WORLD, &children));
    CHECK_ERROR(MPI_ERR_SPAWN, MPI_Comm_spawn("no-such-program", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0,
                                              MPI_COMM_WORLD, &children, error_codes));
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        run_child(parent, argv[1]);
    else if (argc == 1)
        run_parent(argv[0]);
    else
        printf("%s %d %d\n", argv[1], get_comm_rank(MPI_COMM_WORLD), get_appnum());
    finish_checks();
    return MPI_Finalize();
}
