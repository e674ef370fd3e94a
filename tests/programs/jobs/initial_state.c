// run: -n 1
/* A spawned process has the requested error handler and the default floating-point environment. */
#include <fenv.h>

#include "test_cases.h"

static void check_child(MPI_Comm parent)
{
    const MPI_Comm comms[] = { MPI_COMM_WORLD, MPI_COMM_SELF, parent };
    const int returns_errors = get_comm_rank(MPI_COMM_WORLD) == 0;
    for (int i = 0; i < 3; i++) {
        MPI_Errhandler handler;
        MPI_Comm_get_errhandler(comms[i], &handler);
        CHECK(handler == (returns_errors ? MPI_ERRORS_RETURN : MPI_ERRORS_ARE_FATAL));
    }
    char name[32];
    int capacity = sizeof name, found;
    MPI_Info_get_string(MPI_INFO_ENV, "mpi_initial_errhandler", &capacity, name, &found);
    CHECK(found && !strcmp(name, returns_errors ? "mpi_errors_return" : "mpi_errors_are_fatal"));
    CHECK(fegetround() == FE_TONEAREST && !fetestexcept(FE_OVERFLOW));
}

static MPI_Comm spawn_children(char *program)
{
    MPI_Comm children;
    MPI_Info hints[] = { MPI_INFO_NULL, MPI_INFO_NULL };
    MPI_Info_create(&hints[0]);
    MPI_Info_set(hints[0], "mpi_initial_errhandler", "unknown");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_SPAWN, MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, hints[0], 0,
                                              MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE));
    MPI_Info_set(hints[0], "mpi_initial_errhandler", "MPI_ERRORS_RETURN");
    fesetround(FE_UPWARD);
    feraiseexcept(FE_OVERFLOW);
    MPI_Comm_spawn_multiple(2, (char *[]){ program, program }, MPI_ARGVS_NULL, (int[]){ 1, 1 },
                            hints, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
    CHECK(fegetround() == FE_UPWARD);
    MPI_Info_free(&hints[0]);
    return children;
}

int main(int argc, char **argv)
{
    MPI_Comm peer;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&peer);
    if (peer == MPI_COMM_NULL)
        peer = spawn_children(argv[0]);
    else
        check_child(peer);
    MPI_Comm_disconnect(&peer);
    finish_checks();
    return MPI_Finalize();
}
