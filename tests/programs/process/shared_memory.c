// run: -N 2 --ppn 2 --compute none
// run: -n 3
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <mpi.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

typedef struct {
    pthread_mutex_t mutex;
    int leader_rank, count;
    volatile int flag, futex_word;
    char table[8 << 20];
} SharedSegmentData;

static MPI_Comm node_comm;
static int rank, local_rank, local_size;

static void increment_nonatomically(int *count)
{
    const int old_count = *count;
    usleep(100);
    *count = old_count + 1;
}

static void check_futex_wakes_other_processes(volatile int *word)
{
    if (local_rank == 0) {
        usleep(1000);
        *word = 1;
        CHECK(syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX) == local_size - 1);
    }
    while (!*word)
        syscall(SYS_futex, word, FUTEX_WAIT, 0, NULL);
}

static void check_shared_segment(SharedSegmentData *segment)
{
    int leader_rank = rank;
    MPI_Bcast(&leader_rank, 1, MPI_INT, 0, node_comm);
    if (local_rank == 0) {
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
        pthread_mutex_init(&segment->mutex, &attributes);
        segment->leader_rank = rank;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    pthread_mutex_lock(&segment->mutex);
    increment_nonatomically(&segment->count);
    pthread_mutex_unlock(&segment->mutex);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(segment->leader_rank == leader_rank && segment->count == local_size);
    check_futex_wakes_other_processes(&segment->futex_word);

    __attribute__((unused)) const double start_s = MPI_Wtime();
    if (local_rank == 0) {
        usleep(1000);
        segment->flag = 1;
        usleep(300000);
    }
    while (!segment->flag)
        continue;
#ifdef EPSIM
    CHECK(local_rank == 0 || MPI_Wtime() - start_s < 0.2);
#endif
}

static void test_posix_memory(void)
{
    const char *name = "/epsim-sharing-test";
    int fd = local_rank == 0 ? shm_open(name, O_CREAT | O_EXCL | O_RDWR, 0600) : 0;
    CHECK(local_rank > 0 || ftruncate(fd, sizeof(SharedSegmentData)) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    fd = local_rank == 0 ? fd : shm_open(name, O_RDWR, 0);
    SharedSegmentData *segment =
        mmap(NULL, sizeof *segment, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(segment != MAP_FAILED && close(fd) == 0);
    MPI_Barrier(node_comm);
    CHECK(local_rank > 0 || (shm_unlink(name) == 0 && shm_open(name, O_RDWR, 0) < 0));
    check_shared_segment(segment);
    munmap(segment, sizeof *segment);
}

static void test_system_v_memory(void)
{
    int segment_id = local_rank == 0 ? shmget(IPC_PRIVATE, sizeof(SharedSegmentData), 0600) : 0;
    MPI_Bcast(&segment_id, 1, MPI_INT, 0, node_comm);
    SharedSegmentData *segment = shmat(segment_id, NULL, 0);
    MPI_Barrier(node_comm);
    shmctl(segment_id, IPC_RMID, NULL);
    check_shared_segment(segment);
    CHECK(shmdt(segment) == 0);
}

static void test_file_lock(int use_flock)
{
    char path[] = "/var/tmp/epsim-sharing-XXXXXX"; /* /tmp is local to each node */
    CHECK(rank > 0 || close(mkstemp(path)) == 0);
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    const int fd = open(path, O_RDWR);
    CHECK(fd >= 0);
    MPI_Barrier(MPI_COMM_WORLD);
    unlink(path);

    int count = 0, size;
    CHECK((use_flock ? flock(fd, LOCK_EX) : lockf(fd, F_LOCK, 0)) == 0);
    CHECK(pread(fd, &count, sizeof count, 0) >= 0);
    increment_nonatomically(&count);
    CHECK(pwrite(fd, &count, sizeof count, 0) > 0);
    CHECK((use_flock ? flock(fd, LOCK_UN) : lockf(fd, F_ULOCK, 0)) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(pread(fd, &count, sizeof count, 0) > 0 && count == size);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_comm);
    MPI_Comm_rank(node_comm, &local_rank);
    MPI_Comm_size(node_comm, &local_size);
    test_posix_memory();
    test_system_v_memory();
    test_file_lock(0);
    test_file_lock(1);
    MPI_Comm_free(&node_comm);
    finish_checks();
    return MPI_Finalize();
}
