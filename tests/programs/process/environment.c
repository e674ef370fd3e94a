/* Each process has its own environment, working directory, time zone, locale and file mode mask. */
// run: -n 3 --compute none
#define _GNU_SOURCE
#include <limits.h>
#include <locale.h>
#include <mpi.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

static int rank;

static char *get_required_env(const char *name)
{
    char *value = getenv(name);
    CHECK(value);
    return value;
}

static void test_environment(void)
{
    char text[64];
    for (int i = 0; i < 3; i++) {
        sprintf(text, "%d", rank + i);
        setenv((char[]){ 'V', (char)('0' + i), 0 }, text, 1);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 1) {
        unsetenv("V0");
        putenv("V1=put");
    }
    char *path = get_required_env("PATH"), first_character = path[0];
    CHECK(first_character != '?');
    path[0] = '?';
    MPI_Barrier(MPI_COMM_WORLD);
    path[0] = first_character;
    CHECK(rank == 1 ? !getenv("V0") && !strcmp(get_required_env("V1"), "put")
                    : atoi(get_required_env("V0")) == rank);
    CHECK(atoi(get_required_env("PMI_RANK")) == rank);

    int match_count = 0;
    sprintf(text, "V2=%d", rank + 2);
    for (char **entry = environ; *entry; entry++)
        match_count += strcmp(*entry, text) == 0;
    CHECK(match_count == 1);
    sprintf(text, "test $V2 = %d", rank + 2);
    CHECK(system(text) == 0);
}

static void test_directory(void)
{
    char directory[] = "/tmp/epsim-directory-XXXXXX", working_directory[PATH_MAX];
    CHECK(mkdtemp(directory) && chdir(directory) == 0);
    umask(rank % 2 ? 077 : 022);
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *file = fopen("file", "wx");
    CHECK(file && fclose(file) == 0);
    MPI_Barrier(MPI_COMM_WORLD);

    struct stat file_status;
    CHECK(stat("file", &file_status) == 0 &&
          (file_status.st_mode & 0777) == (rank % 2 ? 0600U : 0644U));
    CHECK(getcwd(working_directory, sizeof working_directory) &&
          strstr(working_directory, directory + 4));
    CHECK(unlink("file") == 0 && chdir("/") == 0 && rmdir(directory) == 0);
}

static void test_time_zone_and_locale(void)
{
    char zone[16];
    sprintf(zone, "ZONE-%d", rank);
    setenv("TZ", zone, 1);
    tzset();
    CHECK(setlocale(LC_ALL, rank % 2 ? "C.UTF-8" : "C"));
    MPI_Barrier(MPI_COMM_WORLD);
    struct tm date;
    CHECK(localtime_r(&(time_t){ 0 }, &date)->tm_hour == rank);
    CHECK((MB_CUR_MAX > 1) == rank % 2);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    test_environment();
    test_directory();
    test_time_zone_and_locale();
    finish_checks();
    return MPI_Finalize();
}
