"""The simulated time of MPI_Pack and MPI_Unpack, which pack_time.c compares with transfers."""

import pytest
from harness import build_program, run_epsim


@pytest.mark.parametrize(
    "options, expected_us",
    [
        # Twice 20,000 lines of 64 bytes and 160,000 packed bytes, at 4/3 of the Triad bandwidth.
        ("--compute-scale 1e-9 --set node/l3-bandwidth=1:30GBps", 72),
        ("--compute-scale 1e-9 --set node/l3-cache=0 --set node/memory-bandwidth=1:6GBps", 360),
        ("--compute none", 0),
    ],
)
def test_pack_time_follows_platform(options, expected_us):
    result = run_epsim("run -N 2", options, build_program("tests/programs/datatypes/pack_time.c"))
    assert float(result.stdout) == pytest.approx(expected_us, abs=0.2)
