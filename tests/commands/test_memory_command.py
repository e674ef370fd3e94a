"""`epsim memory`."""

import json

import pytest
from harness import build_program, run_epsim, run_epsim_json


def test_one_configuration_gives_one_result():
    result = run_epsim_json(
        "memory", "-N 10 --ppn 4 -t 3 -e 2 --process-bytes 1GiB --thread-bytes 1MiB"
    )
    memory = result.json["memory"]
    assert result.json["ranks"] == {"processes": 40, "endpoints": 80, "contexts": 80}
    assert memory["connection_count"] == 9 * 8 * 8
    assert memory["bytes"]["application"] == 4 * 2**30 + 12 * 2**20
    assert sum(memory["bytes"].values()) == memory["node_peak_bytes"]
    assert "1 GiB per process and 1 MiB per thread" in result.stdout


def test_value_lists_produce_points_and_files(tmp_path):
    result = run_epsim(
        "memory -N 2,4 -n 3,8 --wiring full,connectionless --json - --csv a.csv " "--report a.html",
        cwd=tmp_path,
    )
    document = json.loads(result.stdout)
    assert (len(document["points"]), len(document["skipped"])) == (6, 2)
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 7
    assert "Memory against nodes" in (tmp_path / "a.html").read_text()


def test_max_node_count_is_largest_that_fits():
    max_nodes = run_epsim_json("memory", "--ppn 56").json["memory"]["most_nodes"]
    points = run_epsim_json("memory", f"--ppn 56 -N {max_nodes},{max_nodes + 1}").json["points"]
    assert [point["memory"]["fits"] for point in points] == [True, False]


def test_large_configurations_do_not_overflow():
    result = run_epsim_json("memory", "-N 1000000 --ppn 1,4096 -e 256 --wiring full")
    single_process, many_processes = result.json["points"]
    assert single_process["memory"]["bytes"]["connections"] == 999999 * 256**2 * 65536
    assert many_processes["config"]["procs"] == 4096 * 10**6
    assert many_processes["memory"]["bytes"]["connections"] == pytest.approx(
        999999 * 2**40 * 65536
    )


@pytest.mark.parametrize(
    "command, shape_options", [("run", "--ppn 4 -t 2"), ("sweep", "--split 4x2,1x3")]
)
def test_small_run_projects_to_larger_run(command, shape_options, tmp_path):
    args = (
        shape_options,
        "--compute none --wiring per-node --set memory/process=1MiB",
        build_program("tests/programs/cli/cli_fixture.c"),
        "allocate {threads}000000",
    )
    run_epsim(command, "-N 2 --json", tmp_path / "small.json", *args)
    simulated = run_epsim_json(command, "-N 12", *args).json
    projected = run_epsim_json("memory", "-N 12 --from", tmp_path / "small.json").json
    pairs = zip(
        simulated.get("points", [simulated]), projected.get("points", [projected]), strict=True
    )
    for run, projection in pairs:
        assert projection["memory"]["connection_count"] == run["memory"]["connection_count"]
        assert projection["memory"]["node_peak_bytes"] == pytest.approx(
            run["memory"]["node_peak_bytes"], rel=0.002
        )


@pytest.mark.parametrize(
    "profile, wiring, context_bytes, connection_bytes, address_bytes",
    [
        ("ucx-rc", "full", 33808320, 65536, 352),
        ("ucx-dc", "connectionless", 4095 * 8256, 0, 312),
        ("ucx-ud", "connectionless", 4 << 20, 0, 528),
        ("ofi-rxm", "on-demand", 4 << 20, 2 << 20, 352),
        ("ofi-cxi", "connectionless", 36 << 20, 0, 88),
    ],
)
def test_profile_sets_parameters_of_its_network_stack(
    profile, wiring, context_bytes, connection_bytes, address_bytes
):
    result = run_epsim_json("memory", f"-N 2 --set memory/profile={profile}").json
    bytes_by_category = result["memory"]["bytes"]
    assert (
        result["config"]["wiring"],
        bytes_by_category["contexts"],
        bytes_by_category["connections"],
    ) == (wiring, context_bytes, connection_bytes)
    assert bytes_by_category["addresses"] == address_bytes * (1 if wiring == "on-demand" else 2)
