/* Uses stateful_library.c, which is either linked or, if argv[1] names it, opened with dlopen(). */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

int program_value;
static int rank;

void check_at_exit(int final_count)
{
    CHECK(final_count == 10 + 2 * rank);
    finish_checks();
}

/* Interposes the C library's function, and finds the original through that library's handle. */
int toascii(int character)
{
    int (*original)(int) = dlsym(dlopen("libc.so.6", RTLD_NOW), "toascii");
    CHECK(original != toascii);
    return original(character);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(!dlopen("libmissing.so", RTLD_NOW) && strstr(dlerror(), "libmissing.so") && !dlerror());
    CHECK(argc == 1 || !dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD));
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : RTLD_DEFAULT;
    CHECK(argc == 1 || (library && !dlsym(RTLD_DEFAULT, "add_to_counter")));
    int (*add_to_counter)(int) = dlsym(library, "add_to_counter");
    int (*sum_thread_counters)(void) = dlsym(library, "sum_thread_counters");
    long (*read_clock_s)(void) = dlsym(library, "read_clock_s");

    add_to_counter(rank);
    MPI_Barrier(MPI_COMM_WORLD);
    program_value = rank;
    CHECK(add_to_counter(0) == 10 + 2 * rank);
    CHECK(sum_thread_counters() == 303);
    sleep(1000);
    CHECK(read_clock_s() == time(NULL));

    int (*convert)(int) = dlsym(RTLD_DEFAULT, "toascii");
    CHECK(convert == toascii && convert(0x80 + 'a') == 'a');

    Dl_info info;
    CHECK(dladdr(read_clock_s, &info) && strcmp(info.dli_sname, "read_clock_s") == 0);
    return MPI_Finalize();
}
