/* Helpers for MPI test programs, and selection of a test case by argv[1]. */
#pragma once

#include <mpi.h>
#include <string.h>

#include "check.h"

typedef struct {
    const char *name;
    void (*run)(void);
} ProgramTestCase;

#define TEST_CASE(function) { #function, function }

/* Runs the element of `test_cases` that argv[1] names. Returns the exit status. */
static inline int run_selected_test(int argc, char **argv, const ProgramTestCase *test_cases,
                                    size_t test_case_count)
{
    for (size_t i = 0; argc == 2 && i < test_case_count; i++) {
        if (strcmp(argv[1], test_cases[i].name) == 0) {
            test_cases[i].run();
            finish_checks();
            return 0;
        }
    }
    fprintf(stderr, "usage: %s TEST_CASE, where TEST_CASE is a test function's name\n", argv[0]);
    return 2;
}

static inline int get_comm_rank(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int get_comm_size(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}
