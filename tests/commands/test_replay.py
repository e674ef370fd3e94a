"""Recordings, and their use in sweeps."""

import os
import random
import shutil

import pytest
from harness import build_program, list_self_checking_runs, run_epsim, run_epsim_json
from test_cxx import build_cxx_program
from test_fortran import EPSIM_FC, build_fortran

PATTERNS = "tests/programs/replay/patterns.c"
JOB = "-N 4 --ppn 1 -t 4 --compute none"
# The races in patterns.c have another outcome in the first two networks than in the others.
NETWORKS = "--set nic/bandwidth=12GBps,11GBps,0.3GBps,0.2GBps,0.1GBps"
OTHER_CONFIGURATIONS = [
    "-p slingshot -e 2 --wiring full",
    "-p edr --set mpi/library=mpich --algorithm allreduce=ring --network flow",
]

EXAMPLES = [
    ("examples/stencil.c", ""),
    ("examples/stencil.c", "2"),
    ("examples/message_rate.c", "4"),
    ("examples/replicated_table.c", "2"),
    *(("examples/five_ways.c", way) for way in ["shared", "comms", "endpoints", "partitioned"]),
]
# The other self-checking programs make calls that are not on the allow-list.
REPLAYABLE_PROGRAMS = {
    "collectives/all_forms.c",
    "collectives/neighborhood.c",
    "collectives/random_order.c",
    "comm/constructors.c",
    "datatypes/constructors.c",
    "harness/early_exit.c",
    "process/globals.c",
}


def remove_provenance(result):
    """Returns `result` without the fields that describe how it was obtained."""
    return {
        key: value for key, value in result.items() if key not in ("replay", "inputs", "output")
    }


def assert_replays_are_identical(tmp_path, options, program, arguments=""):
    """Returns the reason if the run cannot be recorded."""
    recording = tmp_path / "recording"

    def run(*args):
        return run_epsim_json("run", "-q", options, "--compute none", *args, cwd=tmp_path).json

    recorded = run("--try-record", recording, program, arguments)
    if "reason" in recorded["replay"]:
        return recorded["replay"]["reason"]
    assert remove_provenance(recorded) == remove_provenance(run(program, arguments))
    layout = "--ppn {ppn} -t {threads}".format(**recorded["config"])
    for configuration in ["", *OTHER_CONFIGURATIONS]:
        replayed = run(configuration, recording)
        assert replayed["replay"]["replayed"]
        direct = run(configuration, layout, program, arguments)
        assert remove_provenance(replayed) == remove_provenance(direct)
    return None


def list_first_runs():
    return {source: options for source, options in reversed(list_self_checking_runs())}.items()


@pytest.mark.parametrize("source, options", sorted(list_first_runs()))
def test_a_test_program_is_replayed_identically_or_not_at_all(tmp_path, source, options):
    program = build_program(source)
    if source.removeprefix("tests/programs/") in REPLAYABLE_PROGRAMS:
        assert assert_replays_are_identical(tmp_path, options, program) is None
        return
    recording = tmp_path / "recording"
    recorded = run_epsim_json("run", options, "--try-record", recording, program, cwd=tmp_path).json
    if "reason" in recorded["replay"]:
        return
    replayed = run_epsim_json("run", options, recording).json
    if recorded["config"]["compute"] == "none":
        assert remove_provenance(replayed) == remove_provenance(recorded)


@pytest.mark.parametrize("source, arguments", EXAMPLES)
def test_an_example_is_replayed_identically(tmp_path, source, arguments):
    program = build_program(source)
    assert assert_replays_are_identical(tmp_path, "-N 2 --ppn 1 -t 4", program, arguments) is None


@pytest.mark.parametrize("case", ["memory_use", "printed_timings", "semaphore_chain"])
def test_a_pattern_is_replayed_identically(tmp_path, case):
    program = build_program(PATTERNS)
    assert assert_replays_are_identical(tmp_path, "-N 2 --ppn 2 -t 4", program, case) is None


def test_cxx_is_replayed_identically(tmp_path):
    assert assert_replays_are_identical(tmp_path, JOB, build_cxx_program("../replay/halo")) is None


@pytest.mark.skipif(not EPSIM_FC.exists(), reason="epsim was built without gfortran")
def test_fortran_is_replayed_identically(tmp_path):
    assert assert_replays_are_identical(tmp_path, JOB, build_fortran("../replay/halo.f90")) is None


def sweep_and_compare(tmp_path, axes, case, status=0, source=PATTERNS):
    """Asserts that replay changes no result of the sweep, and returns its CompletedProcess."""
    program = build_program(source)
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    (tmp_path / "temporary").mkdir()
    replayed, direct = (
        run_epsim_json(
            "sweep", axes, option, program, case, status=status, cwd=tmp_path, env=environment
        )
        for option in ["", "--no-replay"]
    )
    assert [remove_provenance(point) for point in replayed.json["points"]] == [
        remove_provenance(point) for point in direct.json["points"]
    ]
    assert not any("replay" in point for point in direct.json["points"])
    assert not list((tmp_path / "temporary").iterdir())
    replayed.direct_points = direct.json["points"]
    return replayed


def count_replays(sweep):
    return sum(point.get("replay", {}).get("replayed", False) for point in sweep.json["points"])


@pytest.mark.parametrize(
    "case, replay_count",
    [
        ("memory_use", 4),
        ("writes_file", 4),
        # A direct run confirms that the order of the reduction does not matter.
        ("openmp_reductions", 3),
        ("pthread_sum", 3),
        # The first point is the fastest, and a direct run confirms the slowest.
        ("printed_timings", 3),
    ],
)
def test_a_sweep_replays(tmp_path, case, replay_count):
    sweep = sweep_and_compare(tmp_path, f"{JOB} {NETWORKS}", case)
    assert count_replays(sweep) == replay_count
    assert f"{replay_count} of 5 points are replays" in sweep.stdout
    assert "replayed" in sweep.stdout.splitlines()[0]
    for point, direct in zip(sweep.json["points"], sweep.direct_points):
        is_omitted = case == "printed_timings" and point["replay"]["replayed"]
        assert point["output"] == ({"stdout": "", "stderr": ""} if is_omitted else direct["output"])


@pytest.mark.parametrize(
    "case", ["wildcard_race", "lock_queue", "atomic_queue", "single_winner", "shared_tag"]
)
def test_a_race_is_recorded_for_each_outcome(tmp_path, case):
    points = sweep_and_compare(tmp_path, f"{JOB} {NETWORKS}", case).json["points"]
    fast_labels = [point["label"] for point in points[:2]]
    assert not any(point.get("replay", {}).get("source") in fast_labels for point in points[2:])


@pytest.mark.parametrize(
    "case, reason",
    [
        ("waits_for_deadline", "its calls or its work depend on timing"),
        ("works_if_slow", "its calls or its work depend on timing"),
        ("tickets", "its calls or its work depend on timing"),
        ("dynamic_loop", "it calls GOMP_"),
        ("polling", "it calls MPI_Test"),
        ("reads_meminfo", "it reads a system file"),
    ],
)
def test_a_sweep_runs_directly_and_says_why(tmp_path, case, reason):
    sweep = sweep_and_compare(tmp_path, f"{JOB} {NETWORKS}", case)
    assert count_replays(sweep) == 0
    assert f"The program ran at every point, because {reason}" in sweep.stdout


@pytest.mark.parametrize("case, replay_count", [("queries_cores", 6), ("memory_use", 8)])
def test_points_are_grouped_by_what_the_program_observes(tmp_path, case, replay_count):
    axes = "-N 2 --ppn 1 --compute none -p hdr100,edr,slingshot -e 1,2,4"
    assert count_replays(sweep_and_compare(tmp_path, axes, case)) == replay_count


def test_an_argument_that_follows_an_axis_separates_points():
    axes = "-N 2 --ppn 1 -t 4 --compute none -e 1,2 -p hdr100,edr,slingshot,omnipath,roce25"
    sweep = run_epsim_json("sweep", axes, build_program("examples/stencil.c"), "{endpoints}")
    assert count_replays(sweep) >= 4
    for point in sweep.json["points"]:
        assert f"e={point['config']['endpoints']}" in point["replay"].get("source", point["label"])


def test_a_point_that_deadlocks_is_reported_from_a_direct_run(tmp_path):
    axes = f"{JOB} --set mpi/eager-limit=8KiB,4KiB,100B"
    sweep = sweep_and_compare(tmp_path, axes, "unsafe_sends", status=123)
    assert count_replays(sweep) == 1
    assert "MPI_Send at" in sweep.json["points"][2]["output"]["stderr"]


def test_the_order_of_writes_that_nothing_reads_is_confirmed(tmp_path):
    source = "tests/programs/replay/volatile_sink.c"
    assert count_replays(sweep_and_compare(tmp_path, f"{JOB} {NETWORKS}", "", source=source)) == 3


@pytest.mark.parametrize(
    "row_count, section, key",
    [(56, "scaling", "miss_bytes"), (200, "compute", "memory_traffic_bytes")],
)
def test_a_replay_has_the_traffic_of_its_own_caches(tmp_path, row_count, section, key):
    program, recording = build_program("bench/jacobi.c"), tmp_path / "recording"
    job, arguments = "-n 2 -t 4", f"{row_count} 4"
    run_epsim("run", job, "--record", recording, program, arguments)
    traffic_bytes = []
    for caches in ["-p hdr100", "-p edr", "-p slingshot", "--set node/l3-cache=2MiB"]:
        replayed = run_epsim_json("run", caches, recording).json
        direct = run_epsim_json("run", job, caches, program, arguments).json
        assert replayed[section][key] == pytest.approx(direct[section][key], rel=0.1)
        traffic_bytes.append(replayed[section][key])
    assert max(traffic_bytes) > 2 * min(traffic_bytes)


def test_storage_is_replayed(tmp_path):
    axes = f"{JOB} --set storage/bandwidth=0.1GBps,0.2GBps,0.4GBps"
    sweep = sweep_and_compare(tmp_path, axes, "writes_file")
    assert count_replays(sweep) == 2
    assert len({point["spent_s"]["storage"] for point in sweep.json["points"]}) == 3


def test_an_output_metric_needs_the_program():
    sweep = run_epsim_json(
        "sweep", JOB, NETWORKS, r"--lowest '(\S+) s'", build_program(PATTERNS), "printed_timings"
    )
    assert len(sweep.json["points"]) == 5 and count_replays(sweep) == 0


def test_measured_points_share_one_recording_and_need_no_repetition():
    axes = "-N 2 --ppn 1 -t 4 -e 1,2,4 -p hdr100,edr"
    program = build_program("examples/stencil.c")
    points = run_epsim_json("sweep", axes, program).json["points"]
    assert len({point["replay"]["recording"] for point in points}) == 1
    assert {point["rank"]["runs"] for point in points} == {1}
    core_times_s = [point["compute"]["core_s"] for point in points]
    assert min(core_times_s) == pytest.approx(max(core_times_s), rel=1e-6)
    repeated = run_epsim_json("sweep", axes, "--repeat 2", program).json["points"]
    assert all(point["rank"]["low"] < point["rank"]["high"] for point in repeated)


@pytest.fixture(scope="module")
def kept_recording(tmp_path_factory):
    """A recording whose program has been deleted."""
    directory = tmp_path_factory.mktemp("kept")
    shutil.copy(build_program("examples/stencil.c"), directory / "stencil")
    run_epsim(
        "run -N 2 --ppn 2 -t 3 --compute none --record stencil.rec ./stencil 3", cwd=directory
    )
    (directory / "stencil").unlink()
    return directory / "stencil.rec"


def test_a_kept_recording_is_swept_and_traced(kept_recording, tmp_path):
    axes = "-p edr,slingshot --wiring full,on-demand"
    replayed = run_epsim_json("sweep", axes, "--perfetto", tmp_path / "trace.json", kept_recording)
    direct = run_epsim_json(
        "sweep",
        "-N 2 --ppn 2 -t 3 --compute none --no-replay",
        axes,
        build_program("examples/stencil.c"),
        "3",
    )
    assert count_replays(replayed) == 4
    for key in ["time_s", "memory", "config"]:
        assert [point[key] for point in replayed.json["points"]] == [
            point[key] for point in direct.json["points"]
        ]
    assert "MPI_Waitall" in (tmp_path / "trace.json").read_text()
    assert "reads a clock" in run_epsim("run", kept_recording).stderr


@pytest.mark.parametrize(
    "options, message",
    [
        ("-n 8", "has 4 processes, not 8"),
        ("-t 4", "omp_get_max_threads returns another result"),
        ("--map-by cyclic", "rank 1 is on another node"),
        ("--compute measured", "made with --compute none"),
        ("--profile", "--profile needs the program"),
        ("--record copy.rec", "is a recording already"),
    ],
)
def test_a_recording_of_another_job_is_refused(kept_recording, tmp_path, options, message):
    result = run_epsim("run --json out.json", options, kept_recording, status=125, cwd=tmp_path)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_replay_reports_a_deadlock(tmp_path):
    recording = tmp_path / "recording"
    run_epsim("run", JOB, "--record", recording, build_program(PATTERNS), "unsafe_sends")
    result = run_epsim("run --set mpi/eager-limit=100B", recording, status=123)
    assert "MPI_Send" in result.stderr


def test_a_run_that_cannot_be_replayed_leaves_the_file(tmp_path):
    recording = tmp_path / "recording"
    recording.write_text("earlier")
    program = build_program(PATTERNS)
    result = run_epsim("run", JOB, "--record", recording, program, "polling", status=125)
    assert "cannot be replayed, because it calls MPI_Test" in result.stderr
    assert recording.read_text() == "earlier"


def test_a_recording_holds_no_payload(tmp_path):
    recording = tmp_path / "recording"
    program = build_program(PATTERNS)
    result = run_epsim_json("run", JOB, "--record", recording, program, "printed_timings").json
    assert result["messages"]["bytes"] > 50e6
    assert result["replay"]["recording_bytes"] == recording.stat().st_size < 8000


def list_damaged_files(data):
    yield data[:12] + b"\x63\0\0\0" + data[16:], "format version 99"
    yield data.replace(b"\r\n", b"\n"), "converted as text"
    yield data + b"\n", "followed by other data"
    yield data[:4], "epsim: "
    generator = random.Random(1)
    for _ in range(8):
        offset = generator.randrange(16, len(data))
        yield data[:offset], "truncated"
        yield data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :], "corrupt"


def test_a_damaged_recording_is_refused(kept_recording, tmp_path):
    damaged = tmp_path / "damaged.rec"
    for data, message in list_damaged_files(kept_recording.read_bytes()):
        damaged.write_bytes(data)
        result = run_epsim("run --json out.json", damaged, status=125, cwd=tmp_path)
        assert message in result.stderr and "damaged.rec" in result.stderr
        assert not (tmp_path / "out.json").exists()
