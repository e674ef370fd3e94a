"""Collectives as simulated messages: algorithm selection, cost and diagnostics."""

import re

import pytest
from harness import ROOT, build_program, run_epsim, run_self_checking

SINGLE_ALLREDUCE = "tests/programs/collectives/single_allreduce.c"
ALL_FORMS = "tests/programs/collectives/all_forms.c"


def count_allreduce_messages(options, element_count, endpoint_count=1):
    """Excludes start-up messages by subtracting a run whose allreduce is empty and sends none."""

    def count_all_messages(int_count):
        result = run_self_checking(
            "--compute none", options, build_program(SINGLE_ALLREDUCE), int_count, endpoint_count
        )
        return result.json["messages"]["count"]

    return count_all_messages(element_count) - count_all_messages(0)


def read_documented_algorithms():
    """Returns {collective: algorithm names}, from the table in docs/collectives.md."""
    algorithms = {}
    names = []
    for line in (ROOT / "docs" / "collectives.md").read_text().splitlines():
        row = re.match(r"\|([^|]*)\| `([a-z-]+)` \|", line)
        if row:
            names = re.findall(r"`(\w+)`", row[1]) if row[1].strip() else names
            for name in names:
                algorithms.setdefault(name, []).append(row[2])
    return algorithms


@pytest.mark.parametrize(
    "options, element_count, endpoint_count, expected_count",
    [
        ("-N 1 --ppn 16", 1, 1, 16 * 4),
        ("-N 4 --ppn 4", 1, 1, 2 * 12 + 4 * 2),
        ("-N 4 --ppn 4 --map-by cyclic", 1, 1, 2 * 12 + 4 * 2),
        ("-N 1 --ppn 2", 1, 8, 2 * 14 + 2),
        ("-N 4 --ppn 4", 513, 1, 2 * 16 * 4),
        ("-N 4 --ppn 4 --algorithm allreduce=doubling", 1, 1, 16 * 4),
        ("-N 4 --ppn 4 --algorithm MPI_Allreduce=Ring", 16, 1, 2 * 16 * 15),
    ],
)
def test_message_count_matches_algorithm(options, element_count, endpoint_count, expected_count):
    assert count_allreduce_messages(options, element_count, endpoint_count) == expected_count


def test_reduction_time_follows_reduce_bandwidth():
    def measure_time_s(bandwidth):
        return float(
            run_epsim(
                "run -n 2 --compute none --algorithm allreduce=doubling",
                f"--set mpi/reduce-bandwidth={bandwidth}",
                build_program(SINGLE_ALLREDUCE),
                250,
                1,
            ).stdout
        )

    assert measure_time_s("1MBps") - measure_time_s("2MBps") == pytest.approx(1000 / 2e6, rel=1e-3)


def test_manual_lists_all_algorithms():
    stderr = run_epsim("run --algorithm x=y", build_program(SINGLE_ALLREDUCE), status=125).stderr
    collectives = re.search(r"one of ([\w, ]+)", stderr)[1].split(", ")
    documented = read_documented_algorithms()
    assert sorted(documented) == collectives
    for collective in collectives:
        stderr = run_epsim(
            f"run --algorithm {collective}=x", build_program(SINGLE_ALLREDUCE), status=125
        ).stderr
        assert (
            re.search(r"valid algorithms: ([\w, -]+)", stderr)[1].split(", ")
            == documented[collective]
        )


@pytest.mark.parametrize("index", range(8))
def test_forced_algorithms_give_same_results(index):
    choices = [
        f"--algorithm {collective}={names[index % len(names)]}"
        for collective, names in read_documented_algorithms().items()
    ]
    run_self_checking("-N 2 --ppn 2 --compute none", *choices, build_program(ALL_FORMS))


@pytest.mark.parametrize("library", ["openmpi4", "openmpi5", "mpich", "cray-mpich", "intel-mpi"])
def test_libraries_give_same_results(library):
    options = f"-N 2 --ppn 3 --compute none --set mpi/library={library}"
    run_self_checking(options, build_program(ALL_FORMS))


def test_deadlock_report_names_collective():
    report = run_epsim("run -n 2", build_program(SINGLE_ALLREDUCE), 1, 0, status=123).stderr
    assert "bcast with root 0 on MPI_COMM_WORLD, waiting for rank 0" in report


def test_many_endpoints():
    assert count_allreduce_messages("-N 64 --ppn 4", 1, 32) == 2 * (8192 - 64) + 64 * 6
