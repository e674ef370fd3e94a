"""The estimator that calibration and projection share, against the simulator."""

import subprocess

import pytest
from harness import BUILD, build_program, run_epsim


def compare_times(collective, algorithm, node_count, ppn, size_bytes, *settings):
    """Returns the estimated time over the simulated time."""
    settings += ("mpi/wiring=connectionless", f"mpi/measured-collectives={collective} {algorithm}")
    arguments = ["hdr100", collective, node_count, ppn, size_bytes, *settings]
    estimate = subprocess.check_output([BUILD / "tests/estimate_collective", *map(str, arguments)])
    result = run_epsim(
        f"run -q -p hdr100 --compute none -N {node_count} --ppn {ppn} -t 1",
        *(f"--set '{setting}'" for setting in settings),
        build_program("tests/programs/collectives/time_last_rank.c"),
        f"{collective} {size_bytes}",
    )
    return float(estimate) / float(result.stdout)


@pytest.mark.parametrize(
    "case",
    [
        ("allgather", "doubling", 8, 8, 512),
        ("allgather", "hierarchical", 6, 7, 4096),
        ("allgather", "ring", 4, 8, 16384),
        ("allgather", "neighbor-exchange", 5, 4, 100),
        ("allreduce", "doubling", 6, 8, 1024),
        ("allreduce", "hierarchical shm=3 copy=2", 8, 12, 8192),
        ("allreduce", "scatter-allgather", 8, 8, 1 << 18),
        ("allreduce", "ring", 3, 4, 100000, "nic/count=2"),
        ("alltoall", "bruck overhead=2 transfer=3", 5, 8, 64),
        ("alltoall", "scattered", 4, 16, 2048, "link/alltoall-congestion=2:1 8:2"),
        ("alltoall", "hierarchical", 4, 4, 512, "mpi/block-cost=100ns"),
        ("barrier", "default", 7, 8, 0),
        ("bcast", "binary", 4, 4, 32768),
        ("reduce", "default", 6, 4, 65536),
    ],
)
def test_a_whole_pattern_agrees(case):
    assert compare_times(*case) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    "case",
    [
        ("allgather", "bruck", 2000, 1, 8),
        ("allgather", "ring", 12, 80, 8),
        ("allreduce", "doubling", 2048, 2, 8),
        ("allreduce", "doubling", 3000, 2, 1024),
        ("allreduce", "scatter-allgather", 1500, 2, 16384),
        ("allreduce", "hierarchical", 1500, 12, 8),
        ("allreduce", "ring", 600, 1, 20000),
        ("alltoall", "bruck", 1024, 1, 8),
        ("alltoall", "pairwise", 12, 80, 8),
        ("bcast", "scatter-ring", 500, 1, 64000),
        ("bcast", "binary", 2000, 2, 16384),
        ("gather", "binomial", 2048, 2, 64),
        ("reduce_scatter_block", "halving", 1500, 2, 4),
        ("scan", "default", 3000, 2, 64),
    ],
)
def test_thousands_of_ranks_agree(case):
    assert compare_times(*case) == pytest.approx(1, abs=0.15)


def test_a_million_ranks_take_longer_than_a_thousand():
    for collective in ("allgather", "allreduce", "alltoall", "barrier", "bcast", "gatherv"):
        times_us = [
            float(
                subprocess.check_output(
                    [BUILD / "tests/estimate_collective", "hdr100", collective, nodes, "50", "4096"]
                )
            )
            for nodes in ("20", "20000")
        ]
        assert times_us[0] < times_us[1] < 3000 * times_us[0], collective
