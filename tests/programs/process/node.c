/* A program observes the simulated node: its name, its 56 cores, and the process's affinity mask.
 */
// run: -N 2 --ppn 4 -t 3 --compute none
#define _GNU_SOURCE
#include <mpi.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "check.h"

enum { CORES_PER_NODE = 56, PPN = 4, CORES_PER_PROCESS = CORES_PER_NODE / PPN, WORLD_SIZE = 8 };

static void test_identity(int rank)
{
    char name[MPI_MAX_PROCESSOR_NAME], hostnames[WORLD_SIZE][64], hostname[64];
    struct utsname system_info;
    CHECK(gethostname(hostname, sizeof hostname) == 0 && uname(&system_info) == 0);
    MPI_Get_processor_name(name, &(int){ 0 });
    CHECK(strcmp(hostname, name) == 0 && strcmp(hostname, system_info.nodename) == 0);
    CHECK(gethostname(name, 1) == -1);

    int pids[WORLD_SIZE];
    MPI_Allgather(hostname, 64, MPI_CHAR, hostnames, 64, MPI_CHAR, MPI_COMM_WORLD);
    MPI_Allgather(&(int){ getpid() }, 1, MPI_INT, pids, 1, MPI_INT, MPI_COMM_WORLD);
    for (int other_rank = 0; other_rank < WORLD_SIZE; other_rank++) {
        CHECK((strcmp(hostnames[other_rank], hostname) == 0) == (other_rank / PPN == rank / PPN));
        CHECK((pids[other_rank] == getpid()) == (other_rank == rank));
    }
    CHECK(atoi(getenv("OMPI_COMM_WORLD_LOCAL_RANK")) == rank % PPN);
    CHECK(atoi(getenv("OMPI_COMM_WORLD_SIZE")) == WORLD_SIZE &&
          atoi(getenv("OMP_NUM_THREADS")) == 3);
}

static void test_cores(int first_core)
{
    CHECK(sysconf(_SC_NPROCESSORS_ONLN) == CORES_PER_NODE && get_nprocs() == CORES_PER_NODE);
    CHECK(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) == 192L << 30);
    cpu_set_t cores;
    CHECK(sched_getaffinity(0, sizeof cores, &cores) == 0 &&
          CPU_COUNT(&cores) == CORES_PER_PROCESS);
    CHECK(CPU_ISSET(first_core, &cores) && CPU_ISSET(first_core + CORES_PER_PROCESS - 1, &cores));
#pragma omp parallel
    {
        CHECK(sched_getcpu() == first_core + omp_get_thread_num());
        CHECK((syscall(SYS_gettid) == getpid()) == (omp_get_thread_num() == 0));
    }

    CPU_ZERO(&cores);
    CHECK(sched_setaffinity(0, sizeof cores, &cores) == -1);
    CPU_SET(first_core + 2, &cores);
    CHECK(pthread_setaffinity_np(pthread_self(), sizeof cores, &cores) == 0);
    CHECK(sched_getcpu() == first_core + 2);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    test_identity(rank);
    test_cores(rank % PPN * CORES_PER_PROCESS);
    finish_checks();
    return MPI_Finalize();
}
