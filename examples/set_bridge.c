/* Two parts of a job that know only their own sets build an intercommunicator. The leaders swap the
 * names of their sets in a message, and each asks for the group of the set that it is not in.
 *
 *     epsim run -n 8 --pset app://ocean=0-3 --pset app://air=4-7 ./set_bridge
 *
 * The leaders are the job's first and last ranks. Add --pset-storage to compare holding every
 * definition with asking for one.
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void find_own_set(MPI_Session session, char *name)
{
    int sets;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets);
    for (int n = 0; n < sets; n++) {
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &(int){ MPI_MAX_PSET_NAME_LEN }, name);
        if (strncmp(name, "app://", 6) == 0)
            return;
    }
    fprintf(stderr, "each process must be in a set named app://...\n");
    MPI_Abort(MPI_COMM_SELF, 2);
}

static void swap_names(MPI_Group world, int size, const char *own, char *other)
{
    int rank;
    MPI_Group leaders;
    MPI_Comm pair;
    MPI_Group_incl(world, 2, (int[]){ 0, size - 1 }, &leaders);
    MPI_Comm_create_from_group(leaders, "leaders", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &pair);
    MPI_Comm_rank(pair, &rank);
    MPI_Sendrecv(own, (int)strlen(own) + 1, MPI_CHAR, 1 - rank, 0, other, MPI_MAX_PSET_NAME_LEN,
                 MPI_CHAR, 1 - rank, 0, pair, MPI_STATUS_IGNORE);
    MPI_Comm_free(&pair);
    MPI_Group_free(&leaders);
}

/* Returns the rank in `group` of the job's first or last process, whichever `group` contains. */
static int find_leader(MPI_Group group, MPI_Group world, int size)
{
    int ends[2];
    MPI_Group_translate_ranks(world, 2, (int[]){ 0, size - 1 }, group, ends);
    return ends[0] != MPI_UNDEFINED ? ends[0] : ends[1];
}

int main(void)
{
    char own_name[MPI_MAX_PSET_NAME_LEN], other_name[MPI_MAX_PSET_NAME_LEN];
    MPI_Session session;
    MPI_Group world, own, other;
    int rank, size;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group_rank(world, &rank);
    MPI_Group_size(world, &size);
    find_own_set(session, own_name);
    MPI_Group_from_session_pset(session, own_name, &own);

    /* The remote group is significant only at the leaders. */
    double wait = 0;
    other = own;
    if (rank == 0 || rank == size - 1) {
        swap_names(world, size, own_name, other_name);
        const double start = MPI_Wtime();
        MPI_Group_from_session_pset(session, other_name, &other);
        wait = MPI_Wtime() - start;
    }

    MPI_Comm inter;
    MPI_Intercomm_create_from_groups(own, find_leader(own, world, size), other,
                                     find_leader(other, world, size), "coupler", MPI_INFO_NULL,
                                     MPI_ERRORS_ARE_FATAL, &inter);
    int others, one = 1;
    MPI_Allreduce(&one, &others, 1, MPI_INT, MPI_SUM, inter);
    if (rank == 0)
        printf("%s reaches %d processes of %s; the lookup took %.1f us\n", own_name, others,
               other_name, wait * 1e6);

    MPI_Comm_free(&inter);
    if (other != own)
        MPI_Group_free(&other);
    MPI_Group_free(&own);
    MPI_Group_free(&world);
    return MPI_Session_finalize(&session);
}
