/* Files, pipes and sockets that several processes use. argv[1] selects the test case, and the
 * variable SCRATCH_PATH names an entry of /tmp or /dev/shm. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "test_cases.h"

enum { LINE_COUNT = 30000, LARGE_BYTES = 1 << 24 };

static int rank;
static const char *scratch_path;

static void write_number(const char *path, const char *mode, long number)
{
    FILE *file = fopen(path, mode);
    CHECK(file && fprintf(file, "%ld\n", number) > 0 && fclose(file) == 0);
}

/* Returns the number after `key` in the file at `path`, or -1. */
static long read_field(const char *path, const char *key)
{
    char line[256];
    long value = -1;
    FILE *file = fopen(path, "r");
    CHECK(file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            value = strtol(line + strlen(key), NULL, 10);
    fclose(file);
    return value;
}

static void test_fifo(void)
{
    CHECK(rank > 0 || mkfifo("fifo", 0600) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *stream = fopen("fifo", rank == 0 ? "r" : "w");
    char line[32];
    CHECK(stream);
    for (long i = 0; i < LINE_COUNT; i++)
        CHECK(rank == 0 ? fgets(line, sizeof line, stream) && strtol(line, NULL, 10) == i
                        : fprintf(stream, "%ld\n", i) > 0);
    MPI_Finalize();
    /* The writer's exit closes its end. */
    CHECK(rank > 0 || fgetc(stream) == EOF);
}

/* Returns the socket of a connection that rank 1 makes to rank 0 after a second. */
static int connect_ranks(struct sockaddr *address, socklen_t address_bytes)
{
    int fd = socket(address->sa_family, SOCK_STREAM, 0);
    CHECK(fd >= 0);
    if (rank == 0)
        CHECK(bind(fd, address, address_bytes) == 0 && listen(fd, 1) == 0 &&
              getsockname(fd, address, &(socklen_t){ address_bytes }) == 0);
    MPI_Bcast(address, (int)address_bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        fd = accept(fd, NULL, NULL);
        CHECK(fd >= 0);
    } else {
        sleep(1);
        CHECK(connect(fd, address, address_bytes) == 0);
    }
    return fd;
}

static void transfer_over_socket(struct sockaddr *address, socklen_t address_bytes)
{
    static char buffer[LARGE_BYTES];
    const double start_s = MPI_Wtime();
    const int fd = connect_ranks(address, address_bytes);
    if (rank == 0) {
        CHECK(recv(fd, buffer, LARGE_BYTES, MSG_WAITALL) == LARGE_BYTES);
        CHECK(buffer[LARGE_BYTES - 1] == 7 && MPI_Wtime() - start_s > 0.9);
    } else {
        buffer[LARGE_BYTES - 1] = 7;
        CHECK(write(fd, buffer, LARGE_BYTES) == LARGE_BYTES);
    }
    close(fd);
}

static void test_sockets(void)
{
    struct sockaddr_un local = { AF_UNIX, "socket" };
    struct sockaddr_in loopback = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    transfer_over_socket((struct sockaddr *)&local, sizeof local);
    transfer_over_socket((struct sockaddr *)&loopback, sizeof loopback);
}

static void test_exit_releases_locks(void)
{
    const int flock_fd = open("a", O_CREAT | O_RDWR, 0600),
              lockf_fd = open("b", O_CREAT | O_RDWR, 0600);
    CHECK(flock_fd >= 0 && lockf_fd >= 0);
    MPI_Finalize();
    CHECK(flock(flock_fd, LOCK_EX) == 0 && lockf(lockf_fd, F_LOCK, 0) == 0);
    sleep(1);
    printf("%ld\n", (long)time(NULL) % 100);
}

static void test_pipe_deadlock(void)
{
    int fds[2];
    CHECK(pipe(fds) == 0 && read(fds[0], &(char){ 0 }, 1) < 0);
}

/* Each of two processes locks its own file, and then the other's. */
static void lock_in_opposite_orders(int (*lock)(int fd))
{
    const int fds[] = { open("a", O_CREAT | O_RDWR, 0600), open("b", O_CREAT | O_RDWR, 0600) };
    CHECK(lock(fds[rank]) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(lock(fds[1 - rank]) == 0);
}

static int lock_whole_file(int fd)
{
    return flock(fd, LOCK_EX);
}

static int lock_first_bytes(int fd)
{
    return lockf(fd, F_LOCK, 10);
}

static void test_flock_deadlock(void)
{
    lock_in_opposite_orders(lock_whole_file);
}

static void test_lockf_deadlock(void)
{
    lock_in_opposite_orders(lock_first_bytes);
}

static void test_tcp_deadlock(void)
{
    struct sockaddr_in loopback = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    const int fd = connect_ranks((struct sockaddr *)&loopback, sizeof loopback);
    CHECK(read(fd, &(char){ 0 }, 1) < 0);
}

/* Rank 0 waits on a FIFO that rank 1 has not yet opened. */
static void test_late_fifo_writer(void)
{
    for (int i = 0; i < 2; i++) {
        const char *path = i ? "read-write" : "read-only";
        CHECK(rank > 0 || mkfifo(path, 0600) == 0);
        const int fd = rank == 0 ? open(path, i ? O_RDWR : O_RDONLY | O_NONBLOCK) : -1;
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0) {
            CHECK(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, -1) == 1);
        } else {
            sleep(1);
            write_number(path, "w", 1);
        }
    }
}

/* The test harness holds a lock on "a". */
static void test_external_lock(void)
{
    CHECK(lock_whole_file(open("a", O_RDWR)) == 0);
}

/* Needs two processes per node. */
static void test_scratch_file(void)
{
    if (rank % 2 == 0)
        write_number(scratch_path, "w", rank);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(read_field(scratch_path, "") == rank / 2 * 2);
}

static void test_scratch_directory(void)
{
    char temporary[256], final[256];
    struct stat status;
    snprintf(temporary, sizeof temporary, "%s/XXXXXX", scratch_path);
    snprintf(final, sizeof final, "%s/data", scratch_path);
    if (rank % 2 == 0) {
        CHECK(stat(scratch_path, &status) == 0 || mkdir(scratch_path, 0700) == 0);
        CHECK(close(mkstemp(temporary)) == 0);
        write_number(temporary, "a", rank);
        CHECK(rename(temporary, final) == 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(read_field(final, "") == rank / 2 * 2);
    CHECK(chdir(scratch_path) == 0 && read_field("data", "") == rank / 2 * 2);
}

static void test_scratch_cleanup(void)
{
    test_scratch_file();
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(rank % 2 || unlink(scratch_path) == 0);
}

static void test_scratch_visibility(void)
{
    if (rank == 3)
        write_number(scratch_path, "w", 3);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK((access(scratch_path, F_OK) == 0) == (rank / 2 == 1));
}

static int has_scratch_prefix(const struct dirent *entry)
{
    const char *prefix = strrchr(scratch_path, '/') + 1;
    return strncmp(entry->d_name, prefix, strlen(prefix)) == 0;
}

/* Checks that each way of listing finds `expected_count` entries, which are the scratch file. */
static void check_scratch_listing(int expected_count)
{
    char root[256], pattern[256];
    const char *name = strrchr(scratch_path, '/') + 1;
    snprintf(root, sizeof root, "%.*s", (int)(name - scratch_path), scratch_path);
    snprintf(pattern, sizeof pattern, "%s*", scratch_path);
    MPI_Barrier(MPI_COMM_WORLD);
    DIR *directory = opendir(root);
    CHECK(directory);
    int entry_count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (has_scratch_prefix(entry)) {
            CHECK(strcmp(entry->d_name, name) == 0 && entry->d_type == DT_REG);
            entry_count++;
        }
    CHECK(closedir(directory) == 0 && entry_count == expected_count);
    struct dirent **entries;
    CHECK(scandir(root, &entries, has_scratch_prefix, alphasort) == expected_count);
    glob_t matches;
    CHECK(glob(pattern, 0, NULL, &matches) == (expected_count ? 0 : GLOB_NOMATCH));
    CHECK(matches.gl_pathc == (size_t)expected_count);
    CHECK(expected_count == 0 || strcmp(matches.gl_pathv[0], scratch_path) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void test_scratch_listing(void)
{
    for (int writer = 0; writer <= 2; writer += 2) {
        if (rank == writer)
            write_number(scratch_path, "w", rank);
        check_scratch_listing(rank < writer + 2);
    }
    CHECK(rank > 0 || unlink(scratch_path) == 0);
    check_scratch_listing(rank / 2 == 1);
}

static void run_command(const char *command)
{
    CHECK(system(command) == 0); // NOLINT(bugprone-command-processor)
}

static void test_scratch_subprocess(void)
{
    char path[256];
    snprintf(path, sizeof path, "%s/inner/data", scratch_path);
    run_command("mkdir -p $SCRATCH_PATH/inner");
    if (rank % 2 == 0)
        run_command("cd $SCRATCH_PATH/inner && echo $PMI_RANK > data");
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(read_field(path, "") == rank / 2 * 2);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank % 2)
        write_number(path, "w", rank);
    MPI_Barrier(MPI_COMM_WORLD);
    run_command("test $(cat $SCRATCH_PATH/inner/data) = $((PMI_RANK | 1))");
    for (int remover = 0; remover <= 2; remover += 2) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == remover)
            run_command("rm -rf $SCRATCH_PATH*");
        MPI_Barrier(MPI_COMM_WORLD);
        run_command(rank < remover + 2 ? "test ! -e $SCRATCH_PATH" : "test -d $SCRATCH_PATH");
    }
}

static void test_scratch_concurrent_subprocess(void)
{
    test_scratch_file();
    // NOLINTNEXTLINE(bugprone-command-processor)
    FILE *stream = popen(rank == 2 ? "rm $SCRATCH_PATH" : "true", "r");
    CHECK(stream && pclose(stream) >= 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static int stop_walk(const char *path, const struct stat *status, int type)
{
    return 1;
}

static void test_scratch_walk(void)
{
    CHECK(ftw("/dev/shm", stop_walk, 1) == 1);
}

static void test_background_subprocess(void)
{
    run_command("(read line < go; echo $line > done) > /dev/null 2>&1 &");
}

static void test_scratch_unique_names(void)
{
    char paths[2][256];
    for (int i = 0; i < 2; i++)
        snprintf(paths[i], sizeof paths[i], "%s-XXXXXX", scratch_path);
    CHECK(rank > 0 || (close(mkstemp(paths[0])) == 0 && mkdtemp(paths[1])));
    MPI_Bcast(paths, sizeof paths, MPI_CHAR, 0, MPI_COMM_WORLD);
    for (int i = 0; i < 2; i++)
        CHECK((access(paths[i], F_OK) == 0) == (rank < 2));
}

static void test_scratch_socket(void)
{
    struct sockaddr_un local = { .sun_family = AF_UNIX };
    const struct sockaddr *address = (struct sockaddr *)&local;
    snprintf(local.sun_path, sizeof local.sun_path, "%s", scratch_path);
    const int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
    CHECK(fd >= 0);
    CHECK(rank % 2 || bind(fd, address, sizeof local) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank % 2) {
        CHECK(sendto(fd, &rank, sizeof rank, 0, address, sizeof local) == sizeof rank);
        CHECK(connect(fd, address, sizeof local) == 0);
        CHECK(write(fd, &rank, sizeof rank) == sizeof rank);
    }
    for (int i = 0, sender; rank % 2 == 0 && i < 2; i++)
        CHECK(read(fd, &sender, sizeof sender) == sizeof sender && sender == rank + 1);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Each of 3 processes locks a range; the last range extends to the end of the file. */
static void test_lock_owner(void)
{
    const int fd = open("locked", O_CREAT | O_RDWR, 0600), pid = getpid();
    int pids[3];
    CHECK(fd >= 0);
    struct flock range = { .l_type = rank == 0 ? F_RDLCK : F_WRLCK,
                           .l_start = rank * 10L,
                           .l_len = rank == 2 ? 0 : 10 };
    CHECK(fcntl(fd, F_SETLK, &range) == 0);
    MPI_Allgather(&pid, 1, MPI_INT, pids, 1, MPI_INT, MPI_COMM_WORLD);
    for (int owner = 0; owner < 3; owner++) {
        range = (struct flock){ .l_type = F_WRLCK, .l_start = owner * 10L + 5, .l_len = 1 };
        CHECK(fcntl(fd, F_GETLK, &range) == 0);
        CHECK(owner == rank ? range.l_type == F_UNLCK : range.l_pid == pids[owner]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void test_user_file(void)
{
    CHECK(read_field(scratch_path, "") == 77);
    MPI_Barrier(MPI_COMM_WORLD);
    write_number(scratch_path, "a", 77);
}

static void test_system_files(void)
{
    char path[256], host_name[64], expected[64];
    const long core_count = sysconf(_SC_NPROCESSORS_ONLN);
    const long initial_kib = read_field("/proc/self/status", "VmRSS:");
    char *volatile block = memset(malloc(LARGE_BYTES), 1, LARGE_BYTES);
    const long growth_kib = read_field("/proc/self/status", "VmRSS:") - initial_kib;
    CHECK(growth_kib >= LARGE_BYTES / 1024 && growth_kib < LARGE_BYTES / 1024 + 256);
    CHECK(read_field("/proc/self/statm", "") * getpagesize() > LARGE_BYTES);
    free(block);
    CHECK(read_field("/proc/self/status", "VmRSS:") < initial_kib + 256);
    CHECK(read_field("/proc/self/status", "VmHWM:") >= initial_kib + LARGE_BYTES / 1024);
    snprintf(path, sizeof path, "/proc/%d/stat", getpid());
    CHECK(read_field(path, "") == getpid());
    const long total_kib = read_field("/proc/meminfo", "MemTotal:");
    CHECK(total_kib == sysconf(_SC_PHYS_PAGES) * getpagesize() / 1024);
    CHECK(read_field("/proc/meminfo", "MemAvailable:") <= total_kib - initial_kib);
    CHECK(read_field("/proc/cpuinfo", "processor\t:") == core_count - 1);
    CHECK(read_field("/sys/devices/system/cpu/online", "0-") == core_count - 1);
    FILE *file = fopen("/proc/sys/kernel/hostname", "r");
    CHECK(file && fscanf(file, "%63s", host_name) == 1 && fclose(file) == 0);
    CHECK(gethostname(expected, sizeof expected) == 0 && strcmp(host_name, expected) == 0);
    const ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    CHECK(length > 6 && memcmp(path + length - 6, "/files", 6) == 0);
    CHECK(access("/proc/stat", R_OK) < 0 && errno == ENOENT);
}

static void test_checked_output(void)
{
    int error_number = 0;
    for (int i = 0; i < LINE_COUNT * 4; i++)
        if (printf("%d\n", i) < 0)
            error_number = errno;
    fprintf(stderr, "printf: %s, ferror: %d\n", strerror(error_number), ferror(stdout));
}

static void test_reopened_output(void)
{
    struct stat status;
    puts("first");
    write_number("/dev/stdout", "w", 2);
    CHECK(fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode));
    CHECK(lseek(STDOUT_FILENO, 0, SEEK_SET) < 0 && ftruncate(STDOUT_FILENO, 0) < 0);
    CHECK(freopen("redirected", "w", stdout));
    run_command("echo 3");
    CHECK(read_field("redirected", "") == 3);
}

static void test_large_stack(void)
{
    volatile char array[4 * LARGE_BYTES];
    struct rlimit limit;
    array[0] = 1;
    CHECK(array[0] == 1 && getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur > sizeof array);
}

int main(int argc, char **argv)
{
    static const ProgramTestCase test_cases[] = {
        TEST_CASE(test_fifo),
        TEST_CASE(test_sockets),
        TEST_CASE(test_exit_releases_locks),
        TEST_CASE(test_pipe_deadlock),
        TEST_CASE(test_flock_deadlock),
        TEST_CASE(test_lockf_deadlock),
        TEST_CASE(test_tcp_deadlock),
        TEST_CASE(test_late_fifo_writer),
        TEST_CASE(test_external_lock),
        TEST_CASE(test_scratch_file),
        TEST_CASE(test_scratch_directory),
        TEST_CASE(test_scratch_cleanup),
        TEST_CASE(test_scratch_visibility),
        TEST_CASE(test_scratch_listing),
        TEST_CASE(test_scratch_subprocess),
        TEST_CASE(test_scratch_concurrent_subprocess),
        TEST_CASE(test_scratch_walk),
        TEST_CASE(test_background_subprocess),
        TEST_CASE(test_scratch_unique_names),
        TEST_CASE(test_scratch_socket),
        TEST_CASE(test_lock_owner),
        TEST_CASE(test_user_file),
        TEST_CASE(test_system_files),
        TEST_CASE(test_checked_output),
        TEST_CASE(test_reopened_output),
        TEST_CASE(test_large_stack),
    };
    int is_finalized;
    MPI_Init(&argc, &argv);
    rank = get_comm_rank(MPI_COMM_WORLD);
    scratch_path = getenv("SCRATCH_PATH");
    const int status =
        run_selected_test(argc, argv, test_cases, sizeof test_cases / sizeof *test_cases);
    MPI_Finalized(&is_finalized);
    return is_finalized ? status : MPI_Finalize() | status;
}
