"""`epsim project` and the fitted growth of `epsim memory --from`, against direct simulation."""

import csv
import json
import re

import pytest
from harness import build_program, run_epsim, run_epsim_json


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    (tmp_path / "program").symlink_to(build_program("bench/projection/development.c"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def run_sweep(options, workload):
    run_epsim(f"sweep -q --compute none --json runs.json {options} ./program {workload}")


def run_directly(options, workload):
    return run_epsim_json("run", f"--compute none {options} ./program {workload}").json


def get_duration_s(result):
    return result["time_s"] - result["startup_s"]


@pytest.mark.parametrize(
    "options, workload",
    [
        ("--ppn 2 -t 1", "weak 6"),
        ("--ppn 2 -t 1", "table 4096"),
        ("--ppn 2 -t 1", "serial 0"),
        ("--ppn 2 -t 1 --wiring full", "table 8"),
        ("--ppn 1 -t 1", "alltoall 512"),
        ("--ppn 1 -t 1", "allgather 1024"),  # a ring only at the target
        ("--ppn 2 -t 1", "token 0"),  # a chain through all ranks
        ("--ppn 2 -t 1", "sleep 409600"),  # rank 0 dominates only at the target
    ],
)
def test_projection_matches_direct_simulation_at_32_times_the_size(options, workload):
    run_sweep(f"-N 2,4,8,16 {options}", workload)
    document = run_epsim_json("project", "--from runs.json -N 512").json
    assert document["kind"] == "projection"
    [point] = document["points"]
    actual = run_directly(f"-N 512 {options}", workload)
    assert point["config"] == actual["config"]
    assert get_duration_s(point) == pytest.approx(get_duration_s(actual), rel=0.1)
    assert point["time_interval_s"][0] <= actual["time_s"] <= point["time_interval_s"][1]
    assert point["memory"]["bytes"]["application"] == pytest.approx(
        actual["memory"]["bytes"]["application"], rel=0.05
    )


def test_backbone_contention_is_read_from_the_platform(tmp_path):
    (tmp_path / "backbone.xml").write_text(
        '<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-127" core="1" '
        'speed="1Gf" bw="1GBps" lat="1us" bb_bw="16GBps" bb_lat="0us"/></platform>'
    )
    options = "-p backbone.xml --ppn 1 --wiring connectionless"
    run_sweep(f"-N 2,4,8 {options}", "alltoall 8192")
    document = run_epsim_json("project", "--from runs.json -N 128,256").json
    actual = run_directly(f"-N 128 {options}", "alltoall 8192")
    assert get_duration_s(document["points"][0]) == pytest.approx(get_duration_s(actual), rel=0.1)
    assert [entry["config"]["nodes"] for entry in document["skipped"]] == [256]


@pytest.mark.parametrize("workload", ["table 16384", "strong 512", "alltoall 1024"])
def test_memory_follows_the_growth_of_three_runs(workload):
    options = "--ppn 4 -t 1 --wiring on-demand"
    run_sweep(f"-N 2,4,8 {options}", workload)
    predicted = run_epsim_json("memory", "--from runs.json -N 64").json["memory"]
    actual = run_directly(f"-N 64 {options}", workload)["memory"]
    assert predicted["node_peak_bytes"] == pytest.approx(actual["node_peak_bytes"], rel=0.02)
    assert predicted["bytes"]["application"] == pytest.approx(
        actual["bytes"]["application"], rel=0.05
    )


def test_param_is_a_target_and_the_outputs_agree(tmp_path):
    run_sweep("-N 2,4,8 --split 4x1,1x4 --param n=64,128,256", "table {n}")
    targets = "--from runs.json -N 100,1000 --param n=4096"
    result = run_epsim_json("project", targets, "--csv out.csv --report out.html")
    points = result.json["points"]
    assert [point["label"] for point in points if point["rank"]["best"]] == [
        "N=100 4x1",  # has too many ranks for on-demand connections, whose setup delays 1x4
        "N=1000 1x4",
    ]
    assert "N=1000 n=4096: use 1x4" in result.stdout
    assert "The winner changes from 4x1 to 1x4 between 256 and 512 nodes" in result.stdout
    assert points[2]["memory"]["bytes"]["application"] == pytest.approx(4 * 4000 * 4096, rel=0.01)
    assert points[2]["memory"]["application_term"] == "N n"
    memory_points = run_epsim_json("memory", targets).json["points"]
    assert [p["memory"]["bytes"] for p in memory_points] == [p["memory"]["bytes"] for p in points]
    rows = list(csv.DictReader((tmp_path / "out.csv").open()))
    assert [[float(row[f"time_{end}_s"]) for end in ("low", "high")] for row in rows] == [
        point["time_interval_s"] for point in points
    ]
    assert "Runs and fit of 4x1" in (tmp_path / "out.html").read_text()


def test_verdict_names_where_a_split_stops_fitting():
    run_sweep("-N 2,4,8 --split 2x1 --wiring full,connectionless --set node/memory=1GiB", "table 8")
    document = run_epsim_json("project", "--from runs.json -N 8192").json
    limit = document["points"][0]["memory"]["most_nodes"]
    assert f"2x1 full up to {limit:,} nodes" in document["verdict"]["text"][-1]
    assert document["verdict"]["best"] == ["N=8192 2x1 connectionless"]
    at_limit = run_epsim_json("project", f"--from runs.json -N {limit},{limit + 1}").json["points"]
    assert [point["memory"]["fits"] for point in at_limit] == [True, True, False, True]


@pytest.mark.parametrize(
    "options, target", [("-N 2,4 --param n=8", ""), ("-N 2,4,8 --param n=8", "--param n=64")]
)
def test_too_few_runs_are_refused_with_a_sweep_that_suffices(options, target):
    run_sweep(f"--split 1x1 {options}", "table {n}")
    message = run_epsim(f"project --from runs.json -N 500 {target}", status=125).stderr
    run_epsim(re.search("project from: epsim (sweep .*)", message)[1])
    document = run_epsim_json("project", f"--from larger.json -N 500 {target}").json
    assert document["points"][0]["supported"]


def test_one_command_chooses_its_runs_and_keeps_them(tmp_path):
    command = "project -N 64 --split 2x1,1x2 --compute none --param n=16 --json first.json"
    run_epsim(command, "./program weak {n}")
    document = json.loads((tmp_path / "first.json").read_text())
    assert {run["config"]["nodes"] for run in document["runs"]} >= {2, 4, 8}
    again = run_epsim_json("project", "--from first.json -N 64 --param n=16").json
    assert [p["time_s"] for p in again["points"]] == pytest.approx(
        [p["time_s"] for p in document["points"]]
    )


def test_one_command_runs_with_the_wiring_of_large_targets():
    command = "-N 1000 --split 1x1 --compute none --budget-time 60s ./program table 8"
    document = run_epsim_json("project", command).json
    assert {run["config"]["wiring"] for run in document["runs"]} == {"connectionless"}
    actual = run_directly("-N 1000 --ppn 1 -t 1", "table 8")
    assert document["points"][0]["time_s"] == pytest.approx(actual["time_s"], rel=0.001)


def test_untouched_table_fits_and_the_verdict_says_why():
    run_sweep("-N 2,4,8 --split 2x1 --set node/memory=1GiB", "table 1048576")
    document = run_epsim_json("project", "--from runs.json -N 1024").json
    memory = document["points"][0]["memory"]
    assert memory["fits"] and memory["untouched_bytes"] == pytest.approx(4 << 30, rel=0.01)
    assert "fits in 1 GiB only because it never touches 4 GiB" in document["verdict"]["text"][1]


def test_connections_do_not_hide_the_memory_of_rank_0():
    run_sweep("-N 2,4,8,16 --ppn 2 -t 1", "coordinator 1024")
    [point] = run_epsim_json("project", "--from runs.json -N 512").json["points"]
    assert point["memory"]["bytes"]["application"] == pytest.approx(1024 * 1024, rel=0.05)


def test_unequal_work_has_no_winner():
    sweep = "-N 2,4,8 --split 8x1,1x8 --compute none"
    unequal = run_epsim_json("sweep", sweep, "./program weak 12").json
    assert unequal["verdict"]["best"] == []
    assert "No winner: N=2 8x1 does" in unequal["verdict"]["text"][0]
    for arguments in (
        "./program weak '{round(12*cbrt(threads))}'",
        "--allow-unequal-work ./program weak 12",
    ):
        assert len(run_epsim_json("sweep", sweep, arguments).json["verdict"]["best"]) == 3


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--from runs.json", "specify the node counts with -N"),
        ("-N 64", "either a program"),
        ("--from runs.json -N 64 --ppn 2", "--ppn does not apply with --from"),
        ("--from runs.json -N 64 --param n=3", "no such parameter"),
        ("--from runs.json -N 100000000", "at most 16777216 ranks"),
        ("--from runs.json -N 64 --json runs.json", "would overwrite"),
        ("-N 64 --ppn 1 ./program missing 1", "no run succeeded"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    run_sweep("-N 2,4,8 --ppn 1", "table 8")
    assert message in run_epsim("project", arguments, status=125).stderr


def test_preconnected_run_has_the_time_without_connection_setup(tmp_path):
    run_sweep("-N 2,4,512 --ppn 1 -t 1", "table 8")
    points = json.loads((tmp_path / "runs.json").read_text())["points"]
    assert ["preconnected" in point for point in points] == [True, True, False]
    expected = run_directly("-N 4 --ppn 1 -t 1 --wiring connectionless", "table 8")
    assert points[1]["preconnected"]["time_s"] == expected["time_s"]
    delay_s = get_duration_s(points[1]) - get_duration_s(expected)
    assert delay_s == pytest.approx(points[1]["scaling"]["connecting_s"], rel=0.1)


@pytest.mark.parametrize("options", ["-N 2,4", "-N 2,4,8 --wiring on-demand"])
def test_other_sweeps_have_no_preconnected_runs(tmp_path, options):
    run_sweep(f"{options} --ppn 1 -t 1", "table 8")
    assert "preconnected" not in (tmp_path / "runs.json").read_text()


def test_paths_follow_a_token_through_all_ranks():
    scaling = run_directly("-N 4 --ppn 2 -t 1", "token 10000")["scaling"]
    assert scaling["messages"]["chain"] == 2 * 8
    assert scaling["work"]["path"] == pytest.approx(8 * scaling["work"]["mean"], rel=0.02)
