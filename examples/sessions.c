/* MPI Sessions with no MPI_Init: each process lists its sets and makes a communicator of each.
 *
 *     epsim run -n 6 --pset app://ocean=0-3 --pset app://air=4,5 ./sessions
 */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);

    int sets;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets);
    for (int n = 0; n < sets; n++) {
        char name[MPI_MAX_PSET_NAME_LEN];
        int length = sizeof name;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, name);

        MPI_Group group;
        MPI_Comm comm;
        MPI_Group_from_session_pset(session, name, &group);
        MPI_Comm_create_from_group(group, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);

        int rank, members = 1;
        MPI_Comm_rank(comm, &rank);
        MPI_Allreduce(MPI_IN_PLACE, &members, 1, MPI_INT, MPI_SUM, comm);
        if (rank == 0 && members > 1)
            printf("%s has %d processes\n", name, members);
        MPI_Comm_free(&comm);
        MPI_Group_free(&group);
    }
    return MPI_Session_finalize(&session);
}
