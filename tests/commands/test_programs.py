"""The self-checking programs, with the options of each of their `// run:` lines."""

import pytest
from harness import build_program, list_self_checking_runs, run_self_checking

EARLY_EXIT = "tests/programs/harness/early_exit.c"

EARLY_RETURN_SOURCE = """
#include "run_on_both_comms.h"
static void run_tests(MPI_Comm comm, int rank, int size)
{
    if (rank == RETURNING_RANK && size == COMM_SIZE)
        return;
    finish_checks();
}
"""


@pytest.mark.parametrize("source, options", list_self_checking_runs())
def test_program(source, options):
    run_self_checking(options, build_program(source))


@pytest.mark.parametrize("rank, completed_count", [("0", 2), ("2", 2), ("all", 0)])
@pytest.mark.parametrize(
    "mode",
    ["return", "exit", "_exit", "quick_exit", "pthread_exit", "thread-return", "thread-exit"],
)
def test_early_exit_with_status_0_fails(mode, rank, completed_count):
    with pytest.raises(AssertionError, match=f"^{completed_count} of 3 processes completed"):
        run_self_checking("-n 3 --compute none", build_program(EARLY_EXIT), mode, rank)


@pytest.mark.parametrize("rank, comm_size", [(1, 2), (3, 5)], ids=["world", "endpoints"])
def test_early_return_from_run_tests_fails(tmp_path, rank, comm_size):
    source = tmp_path / "early_return.c"
    source.write_text(EARLY_RETURN_SOURCE)
    program = build_program(source, f"-DRETURNING_RANK={rank}", f"-DCOMM_SIZE={comm_size}")
    with pytest.raises(AssertionError, match="^1 of 2 processes completed"):
        run_self_checking("-n 2 --compute none", program)
