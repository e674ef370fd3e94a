"""`epsim run`: its command line, summary and files."""

import csv
import io
import json
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from harness import EPSIM, ROOT, build_program, run_epsim, run_epsim_json


@pytest.fixture
def fixture_program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return build_program("tests/programs/cli/cli_fixture.c")


def test_placeholders_expand_to_resolved_values(fixture_program):
    result = run_epsim(
        "run -n 4 --ppn 2 -e 3",
        fixture_program,
        "echo {nodes}x{ppn} {procs} {threads} -e={endpoints} {{other}} --json : x",
    )
    assert "0/4 [2x2] [4] [28] [-e=3] [{other}] [--json] [:] [x]\n" in result.stdout


@pytest.mark.parametrize("options", ["-np 3", "-n3", "--procs=3", "-n 9 -n 3", "-n 3 --"])
def test_option_spellings(fixture_program, options):
    assert run_epsim_json("run", options, fixture_program).json["config"]["procs"] == 3


@pytest.mark.parametrize("options", ["-n 1", "-N 1 --ppn 3", ""])
def test_several_programs_share_one_world(fixture_program, options):
    result = run_epsim(
        "run", options, fixture_program, "echo a : -n 2", fixture_program, "echo b{procs}"
    )
    assert sorted(result.stdout.splitlines()) == ["0/3 [a]", "1/3 [b3]", "2/3 [b3]"]


@pytest.mark.parametrize(
    "options, omp_num_threads, shape",
    [
        ("", None, (1, 1, 56)),
        ("-N 3", None, (3, 1, 56)),
        ("--ppn 3", None, (1, 3, 18)),
        ("-n 100", None, (2, 56, 1)),
        ("-N 2 -n 8", None, (2, 4, 14)),
        ("--ppn 4 -n 8", "5", (2, 4, 5)),
        ("-t 2", "5", (1, 1, 2)),
        ("--ppn 60", None, (1, 60, 1)),
    ],
)
def test_defaults(fixture_program, monkeypatch, options, omp_num_threads, shape):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    if omp_num_threads:
        monkeypatch.setenv("OMP_NUM_THREADS", omp_num_threads)
    result = run_epsim_json("run", options, fixture_program)
    config = result.json["config"]
    assert (config["nodes"], config["ppn"], config["threads"]) == shape
    assert [config[key] for key in ("platform", "wiring", "compute", "network")] == [
        "hdr100",
        "auto",
        "measured",
        "link",
    ]
    assert ("oversubscribed" in result.stderr) == (shape[1] > 56)


DOCUMENTED_KEYS = {
    "config": "nodes ppn threads endpoints",
    "ranks": "processes endpoints contexts",
    "messages": "count bytes",
    "memory": "node_peak_bytes fits connection_count bytes",
}
MEMORY_CATEGORIES = (
    "application processes contexts connections addresses shared_memory " "mpi_objects unexpected"
)


@pytest.mark.parametrize(
    "args, status, expected",
    [
        ("run -t 1 APP", 0, "ok"),
        ("run -t 2 APP", 7, "failed"),
        ("run -t 3 APP", 139, "crash"),
        ("run -t 4 APP", 123, "deadlock"),
        ("run -t 5 --time-limit 0.1 APP", 124, "limit"),
        ("sweep -t 1,6 --compute none APP", 0, "ok"),
        ("memory -N 9", 0, "ok"),
        ("sweep -t 1,6 --launcher false APP", 1, "failed"),
        ("memory -N 9,10", 0, "ok"),
    ],
)
def test_every_status_gives_complete_result_and_no_other_file(
    fixture_program, tmp_path, args, status, expected
):
    environment = {**os.environ, "TMPDIR": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    command, remaining_args = args.replace("APP", f"{fixture_program} fail").split(" ", 1)
    document = run_epsim_json(
        command, "--csv -", remaining_args, status=status, env=environment
    ).json
    assert document["schema"] == 1 and ("points" in document) == ("," in args)
    for record in document.get("points", [document]):
        assert record["status"] == expected and record["time_s"] >= record["startup_s"] >= 0
        assert all(
            set(keys.split()) <= set(record[section]) for section, keys in DOCUMENTED_KEYS.items()
        )
        assert list(record["memory"]["bytes"]) == MEMORY_CATEGORIES.split()
        assert sum(record["memory"]["bytes"].values()) == record["memory"]["node_peak_bytes"]
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_endpoint_wireup_counts_as_startup():
    program = build_program("examples/message_rate.c")
    one_endpoint, many_endpoints = (
        run_epsim_json("run", "-N 2 -t 16 --compute none --wiring full", program, count).json
        for count in ("1", "16")
    )
    assert many_endpoints["startup_s"] > one_endpoint["startup_s"] + 0.01
    assert many_endpoints["time_s"] - many_endpoints["startup_s"] < 0.001


def test_decimal_comma_locale_affects_only_program_output(fixture_program, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    output_options = (
        "--json a.json --csv a.csv --report a.html --trace a.paje " "--perfetto a.perfetto"
    )
    for command in ("run -t 1", "sweep -t 1,2"):
        outputs_by_locale = []
        for name in ("C", "de_DE"):
            result = run_epsim(
                command,
                "-N 2 --compute none --set shm/latency=0.5us",
                output_options,
                fixture_program,
                "locale",
                env={**os.environ, "LOCPATH": str(tmp_path), "LC_ALL": name},
            )
            texts = [
                result.stdout,
                result.stderr,
                *map(Path.read_text, sorted(tmp_path.glob("a.*"))),
            ]
            outputs_by_locale.append([text.replace("de_DE 0,5", "C 0.5") for text in texts])
        assert outputs_by_locale[0] == outputs_by_locale[1]
        assert any("de_DE 0,5" in text for text in texts)


def test_sweep_and_its_runs_are_clean_under_valgrind(tmp_path):
    """The sweep forks its runs, so valgrind traces them and writes one log per process."""
    subprocess.run(
        [
            "valgrind",
            "--leak-check=full",
            "--errors-for-leak-kinds=definite",
            "--read-inline-info=no",
            "--log-file=%p.log",
            f"--suppressions={ROOT}/tests/commands/valgrind.supp",
            EPSIM,
            "sweep",
            *"-N 2 --split 2x2x2 --set nic/count=1,2 --pset app://a=0 --compute none".split(),
            *"--json a.json --csv a.csv --report a.html".split(),
            build_program("examples/message_rate.c"),
            "{endpoints}",
        ],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        check=True,
        timeout=300,
    )
    logs = [path.read_text() for path in tmp_path.glob("*.log")]
    counts = [re.search(r"ERROR SUMMARY: (\d+)", log) for log in logs]
    assert [count[1] for count in counts if count] == ["0"] * 3, "".join(logs)


def test_json_csv_and_summary_agree(fixture_program):
    result = run_epsim_json(
        "run", "-N 2 --ppn 3 --compute none --wiring full --csv -", fixture_program
    )
    memory = result.json["memory"]
    assert result.json["ranks"] == {"processes": 6, "threads": 6, "endpoints": 6, "contexts": 6}
    assert 0 < result.json["startup_s"] < result.json["time_s"]
    assert sum(memory["bytes"].values()) == memory["node_peak_bytes"]
    [row] = csv.DictReader(io.StringIO(result.stdout))
    assert float(row["time_s"]) == result.json["time_s"]
    assert int(row["connections_bytes"]) == memory["bytes"]["connections"] == 9 * 65536
    assert "2 nodes x 3 processes" in result.stderr and "9 on that node" in result.stderr
    assert "576 KiB  connections" in result.stderr and "connectionless" in result.stderr


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_results_state_memory_bound_fraction(fixture_program, command):
    result = run_epsim(command, "-t 1 --memory-bound 0.25", fixture_program)
    assert "25% bound by memory bandwidth" in result.stdout + result.stderr


def test_quiet_prints_nothing(fixture_program):
    assert run_epsim("run -q", fixture_program).stderr == ""


def test_run_exceeding_node_memory_is_marked(fixture_program):
    result = run_epsim_json("run", "--set node/memory=1MiB", fixture_program)
    assert not result.json["memory"]["fits"] and "DOES NOT FIT" in result.stderr


def test_summary_labels_what_if_run(fixture_program):
    assert (
        "each thread was charged"
        in run_epsim("run -N 2 -t 4 -e 4", fixture_program, "sendrecv").stderr
    )
    assert "does not apply" in run_epsim("run -N 2 -t 4 -e 4", fixture_program).stderr


def test_failed_start_preserves_files(fixture_program, tmp_path):
    names = ["a.csv", "a.html", "a.json", "a.paje"]
    for name in names:
        (tmp_path / name).write_text("existing")
    for command in ("run", "sweep"):
        run_epsim(
            command,
            "-n 2 --csv a.csv --report a.html --json a.json --trace a.paje /bin/true",
            status=125,
        )
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        names, "existing"
    )


def test_killed_run_leaves_no_file(fixture_program, tmp_path):
    command = [
        EPSIM,
        "run",
        "-t3",
        "--json",
        "a.json",
        "--trace",
        "a.paje",
        fixture_program,
        "latch",
        "/dev/stdout",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"3\n"
        child.kill()
    assert list(tmp_path.iterdir()) == []


def test_full_disk_is_reported_and_preserves_old_file(fixture_program, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))

    (tmp_path / "a.json").write_text("existing")
    result = run_epsim("memory --json a.json", status=125, preexec_fn=limit_file_size)
    assert "cannot write 'a.json'" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["existing"]
    assert "No space left" in run_epsim("run --json /dev/full", fixture_program, status=125).stderr


def test_outputs_support_symlinks_pipes_and_devices(fixture_program, tmp_path):
    (tmp_path / "real.json").touch(0o600)
    (tmp_path / "link.json").symlink_to("real.json")
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE, text=True) as reader:
        run_epsim(
            "run --json link.json --csv pipe --trace /dev/null --perfetto /dev/null",
            fixture_program,
        )
        assert reader.stdout.read().startswith("platform,")
    assert (tmp_path / "link.json").is_symlink()
    assert (tmp_path / "real.json").stat().st_mode & 0o777 == 0o600
    assert json.loads((tmp_path / "real.json").read_text())["status"] == "ok"


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_files_are_written_despite_broken_pipe(fixture_program, tmp_path, command):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    command_line = [EPSIM, command, "-t1", "--json", "a.json", "--trace", "a.paje", fixture_program]
    subprocess.run(command_line, stdin=subprocess.DEVNULL, stdout=write_fd, stderr=write_fd)
    os.close(write_fd)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.json", "a.paje"]


def test_output_shares_redirected_stream(fixture_program, tmp_path):
    with open("out", "w") as output_file:
        subprocess.run(
            [EPSIM, "run", "--json", "/dev/stdout", fixture_program, "echo"],
            stdout=output_file,
            check=True,
        )
    assert (tmp_path / "out").read_text().startswith('0/1\n{\n  "schema": 1')


@pytest.mark.parametrize(
    "command", ["", "run", "sweep", "memory", "merge", "platform", "calibrate"]
)
def test_help_has_example(command):
    assert f"epsim {command}" in run_epsim(command, "--help").stdout.split("Example")[1]


def test_version_includes_simgrid_version():
    simgrid_version = subprocess.check_output(["pkg-config", "--modversion", "simgrid"], text=True)
    assert f"SimGrid {simgrid_version.strip()}" in run_epsim("--version").stdout
