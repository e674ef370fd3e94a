/* Linked into an application, prints when rank 0 calls MPI_Allreduce and MPI_Wtime, from which
 * applications.py finds the time per iteration. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_call_time(const char *name)
{
    if (strcmp(getenv("PMI_RANK") ?: "", "0") == 0)
        printf("called %s at %.9f\n", name, PMPI_Wtime());
}

int MPI_Allreduce(const void *input, void *output, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    print_call_time("MPI_Allreduce");
    return PMPI_Allreduce(input, output, count, type, op, comm);
}

double MPI_Wtime(void)
{
    print_call_time("MPI_Wtime");
    return PMPI_Wtime();
}

/* Only Fortran programs call this, and link the library that defines its target. */
[[gnu::weak]] void pmpi_allreduce_(const void *input, void *output, const MPI_Fint *count,
                                   const MPI_Fint *type, const MPI_Fint *op, const MPI_Fint *comm,
                                   MPI_Fint *error);

void mpi_allreduce_(const void *input, void *output, const MPI_Fint *count, const MPI_Fint *type,
                    const MPI_Fint *op, const MPI_Fint *comm, MPI_Fint *error)
{
    print_call_time("MPI_Allreduce");
    pmpi_allreduce_(input, output, count, type, op, comm, error);
}
