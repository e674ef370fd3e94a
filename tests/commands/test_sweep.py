"""`epsim sweep` and `epsim merge`."""

import contextlib
import csv
import html.parser
import json
import os
import pty
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import EPSIM, ROOT, build_program, run_epsim, run_epsim_json


@pytest.fixture(autouse=True)
def app_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    shutil.copy(build_program("tests/programs/cli/cli_fixture.c"), "app")


def run_sweep(*args, **kwargs):
    return run_epsim_json("sweep", "--compute none", *args, **kwargs)


def get_labels(result, key="points"):
    return [point["label"] for point in result.json[key]]


def test_fastest_point_is_marked_and_traced():
    result = run_sweep(
        "-N 2 --split 1x4x1/2,4x1 --trace best.paje",
        build_program("examples/message_rate.c"),
        "{endpoints}",
    )
    assert [point["ranks"]["endpoints"] for point in result.json["points"]] == [2, 4, 8]
    fastest = min(result.json["points"], key=lambda point: point["time_s"] - point["startup_s"])
    assert result.json["verdict"]["best"] == [fastest["label"]]
    assert f"* {fastest['label']}" in result.stdout
    assert f"the trace is of {fastest['label']}" in result.stderr


def test_point_equals_run_of_its_command():
    [_, point] = run_sweep("-N 2 -t 2 --set nic/count=1,2 ./app sendrecv").json["points"]
    run = run_epsim_json(
        point["command"].split()[1], point["command"].removeprefix("epsim run")
    ).json
    assert run == {key: point[key] for key in run}


@pytest.mark.parametrize(
    "options, expected",
    [
        ("-t 1,2 -e 1,4", ["1x1 e=1", "1x1 e=4", "1x2 e=1", "1x2 e=4"]),
        ("-t 1-3,3", ["1x1", "1x2", "1x3"]),
        ("-t 2-9:3", ["1x2", "1x5", "1x8"]),
        ("-t 1 -N 1-5:x2", ["N=1 1x1", "N=2 1x1", "N=4 1x1"]),
        (
            "-t 1 --set memory/process=1MiB-2MiB",
            ["1x1 memory/process=1MiB", "1x1 memory/process=2MiB"],
        ),
        ("-t 1 --wiring full,per-node --pset app://a=0", ["1x1 full", "1x1 per-node"]),
        ("--split 1x4,4x1 -e 1,4", ["1x4 e=1", "4x1 e=1", "1x4 e=4"]),
        (
            "-N 2 --set node/topology='core:4 pu:1'",
            ["1x4 e=1", "1x4 e=2", "1x4 e=4", "2x2 e=1", "2x2 e=2", "4x1 e=1"],
        ),
    ],
)
def test_axes(options, expected):
    assert get_labels(run_sweep(options, "./app")) == expected


def test_infeasible_points_are_skipped_with_reason():
    result = run_sweep("-N 2 -n 1,2,4 -t 1 --pset app://a=0,3 --csv a.csv ./app")
    assert [point["config"]["procs"] for point in result.json["points"]] == [4]
    empty_reason, range_reason = [point["reason"] for point in result.json["skipped"]]
    assert "empty" in empty_reason and "3 is too large" in range_reason
    assert range_reason in result.stdout
    assert len(Path("a.csv").read_text().splitlines()) == 2


def test_failed_points_are_recorded_and_sweep_continues():
    result = run_sweep("-t 1-6 --time-limit 0.5 ./app fail", status=7)
    points = result.json["points"]
    assert [point["status"] for point in points] == [
        "ok",
        "failed",
        "crash",
        "deadlock",
        "limit",
        "ok",
    ]
    assert all(
        point["output"]["stdout"] == f"thread count {point['config']['threads']}\n"
        for point in points
    )
    assert "MPI_Recv" in points[3]["output"]["stderr"] and "thread count 2" in result.stderr
    assert result.json["verdict"]["best"] == ["1x1", "1x6"]


@pytest.mark.parametrize(
    "option, best, score",
    [
        ("--rank-by region", "1x3", pytest.approx(400e-6, rel=0.01)),
        ("--highest rate", "1x2", 9000),
        (r"--lowest 's\): (\S+)$'", "1x1", 100),
        ("", "1x1", pytest.approx(11.2e-3, rel=0.01)),
    ],
)
def test_ranking(option, best, score):
    result = run_sweep("-t 1-3", option, "./app region")
    assert result.json["verdict"]["best"] == [best]
    assert result.json["points"][get_labels(result).index(best)]["rank"]["score"] == score


def test_region_breakdown_excludes_setup():
    result = run_sweep(
        "-N 2 --split 1x16x16 --rank-by region --wiring full",
        build_program("examples/message_rate.c"),
        "16",
    )
    [point] = result.json["points"]
    assert sum(point["region_spent_s"].values()) == pytest.approx(32 * point["region_s"], rel=0.05)
    assert "in MPI overhead" in result.json["verdict"]["text"][1]


@pytest.mark.parametrize(
    "output_text, expected_score",
    [("1,234,567.5", 1234567.5), ("-.5E+1s", -5), ("12.5,7", 12.5), ("7, 8", 7), ("3.", 3)],
)
def test_printed_number_formats_are_parsed(output_text, expected_score):
    [point] = run_sweep("-t 1 --lowest took ./app echo", shlex.quote("took " + output_text)).json[
        "points"
    ]
    assert point["rank"]["score"] == expected_score


@pytest.mark.parametrize("output_text", ["absent", "took 3,5", "took 1,2345", "took inf in 3 runs"])
def test_missing_or_ambiguous_metric_is_error(output_text):
    result = run_sweep("-t 1,2 --lowest took ./app echo", shlex.quote(output_text), status=125)
    assert "has no score" in result.stderr


def test_best_point_must_fit_in_memory():
    result = run_sweep(
        "--split 4x1,2x2,1x4 --set node/memory=90MiB --allow-unequal-work",
        "./app allocate 20000000",
    )
    assert result.json["verdict"]["best"] == ["2x2"]
    assert result.json["verdict"]["pareto"] == ["2x2", "1x4", "4x1"]
    assert "4x1 would be" in result.stdout


def test_what_if_point_is_labelled():
    result = run_sweep("-N 2 -t 8 -e 1,8 ./app sendrecv")
    assert "1x8 e=8 is a what-if" in result.stdout and "run 1x8 e=1" in result.stdout


def test_inapplicable_what_if_is_marked():
    result = run_sweep("-N 2 -t 4 -e 1,4 ./app")
    assert "1x4 e=4 (e unused)" in result.stdout and "-e does not apply" in result.stdout
    assert "1x4 e=1 uses the least memory." in result.stdout


def test_measured_points_are_repeated():
    result = run_epsim_json("sweep", "-t 1-3 ./app compute")
    ranks = [point["rank"] for point in result.json["points"]]
    assert all(rank["low"] <= rank["score"] <= rank["high"] and rank["runs"] >= 2 for rank in ranks)
    assert ranks[2]["score"] > 2 * ranks[0]["score"] and not ranks[2]["best"]
    result = run_epsim_json("sweep", "-t 1-3 --repeat 3 ./app compute")
    assert [point["rank"]["runs"] for point in result.json["points"]] == [3, 3, 3]


def test_runs_slowed_by_concurrency_are_discarded():
    result = run_epsim_json("sweep", "-j 2 -t 1,2 ./app slow-once marker{threads}")
    assert [round(point["rank"]["high"]) for point in result.json["points"]] == [1, 2]
    assert "serial runs" in result.stdout


def test_equal_points_are_reported_as_tie():
    result = run_epsim_json("sweep", "-t 1,2 ./app slow-once .")
    assert result.json["verdict"]["best"] == ["1x1"]
    result = run_epsim_json("sweep", "--no-replay -t 1 --bind-to core,none ./app slow-once .")
    assert len(result.json["verdict"]["best"]) == 2 and "a tie" in result.stdout
    assert [point["rank"]["runs"] for point in result.json["points"]] == [10, 10]


@pytest.mark.parametrize(
    "pipeline", ["{} < input", "cat input | {}", "(sleep 0.2; cat input) | {}"]
)
def test_each_run_reads_entire_input(pipeline):
    Path("input").write_text("".join(f"{number}\n" for number in range(50000)))
    command = (
        f"{shlex.quote(str(EPSIM))} sweep --compute none -j 2 -t 1-3 --json a.json "
        "--trace - ./app read"
    )
    stdout = subprocess.check_output(pipeline.format(command), shell=True, text=True, timeout=60)
    points = json.loads(Path("a.json").read_text())["points"]
    outputs = [point["output"]["stdout"] for point in points]
    assert outputs == ["50000 numbers, sum 1249975000\n"] * 3
    assert stdout.startswith(outputs[0])


def test_unread_pipe_is_not_consumed():
    read_fd, write_fd = os.pipe()
    os.write(write_fd, b"for the next command")
    run_sweep("-t 1-3 ./app", stdin=read_fd)
    os.close(write_fd)
    with open(read_fd) as remaining_input:
        assert remaining_input.read() == "for the next command"


def test_conflicting_runs_are_serialized():
    result = run_sweep("-j 2 -t 1-8 ./app conflict")
    assert [point["status"] for point in result.json["points"]] == ["ok"] * 8
    assert "Concurrent runs failed" in result.stdout


LATCHED_SWEEP = "sweep --compute none -j 2 -t 1-4 --json a.json --csv a.csv ./app latch log data"


def wait_until(condition):
    deadline_s = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.01)


def read_started_points():
    return sorted(Path("log").read_text().split()) if Path("log").exists() else []


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    return False


@contextlib.contextmanager
def start_blocked_sweep(**kwargs):
    """Yields (sweep process, child PIDs) once two points are done and two wait for the latch."""
    Path("data").write_text("input")
    Path("log").touch()
    with subprocess.Popen(
        [EPSIM, *LATCHED_SWEEP.split()], stdin=subprocess.DEVNULL, **kwargs
    ) as parent:
        try:
            wait_until(lambda: len(read_started_points()) == 4)
            children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children").read_text().split()
            assert len(children) == 2
            yield parent, [int(pid) for pid in children]
            parent.wait(30)
        finally:
            parent.kill()
    wait_until(lambda: not any(map(is_running, children)))
    Path("latch").touch()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_interrupted_sweep_resumes_with_same_results(signal_number):
    with start_blocked_sweep() as (parent, _):
        parent.send_signal(signal_number)
    if signal_number == signal.SIGINT:
        partial_results = json.loads(Path("a.json").read_text())
        assert parent.returncode == 130
        assert len(partial_results["points"]) == 2 and not partial_results["complete"]

    assert "resuming after 2" in run_epsim(LATCHED_SWEEP).stderr
    assert read_started_points() == list("123344")
    resumed = Path("a.json").read_text(), Path("a.csv").read_text()
    assert list(Path("cache/epsim").iterdir()) == []
    run_epsim(LATCHED_SWEEP)
    assert len(read_started_points()) == 10
    assert resumed == (Path("a.json").read_text(), Path("a.csv").read_text())


@pytest.mark.parametrize("change", ["app", "data", "environment", "--fresh", "--ppn=1"])
def test_changed_input_restarts_sweep(change, monkeypatch):
    with start_blocked_sweep() as (parent, _):
        parent.terminate()
    if change == "environment":
        monkeypatch.setenv("OMP_SCHEDULE", "dynamic")
    elif Path(change).exists():
        Path(change).write_bytes(Path(change).read_bytes() + b"\0")
    run_epsim(LATCHED_SWEEP.replace("-j 2", change) if change.startswith("--") else LATCHED_SWEEP)
    assert read_started_points() == list("11223344")


def test_oom_killed_run_is_retried():
    with start_blocked_sweep() as (parent, children):
        os.kill(children[0], signal.SIGKILL)
        Path("latch").touch()
    assert parent.returncode == 0 and len(read_started_points()) == 5


def test_terminal_shows_progress():
    master_fd, slave_fd = pty.openpty()
    with start_blocked_sweep(stderr=slave_fd, env={**os.environ, "TERM": "xterm"}) as (parent, _):
        terminal_output = b""
        while b"2/4 runs, 0:" not in terminal_output:
            terminal_output += os.read(master_fd, 4096)
            assert len(terminal_output) < 10000
        parent.terminate()
    os.close(master_fd)
    os.close(slave_fd)


def test_merged_shards_equal_unsharded_sweep():
    args = "--compute none -N 2 -n 1-6 -t 1 ./app sendrecv"
    unsharded = run_epsim("sweep --json whole.json", args)
    for shard in range(3):
        run_epsim(f"sweep --launcher 'env A=b' --shard {shard}/3 --json {shard}.json", args)
    assert run_epsim("merge --json all.json 2.json 0.json 1.json").stdout == unsharded.stdout
    assert Path("all.json").read_text() == Path("whole.json").read_text()

    run_epsim("sweep --shard 2/3 --json other.json", args, "more")
    assert "missing" in run_epsim("merge 0.json 1.json", status=125).stderr
    assert "twice" in run_epsim("merge 0.json 1.json 1.json", status=125).stderr
    assert "another sweep" in run_epsim("merge 0.json 1.json other.json", status=125).stderr


def test_failing_launcher_fails_points():
    result = run_sweep("-t 1,2 --launcher false ./app", status=1)
    assert [point["status"] for point in result.json["points"]] == ["failed", "failed"]


class ReportParser(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.urls_and_handlers, self.text = [], [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.urls_and_handlers += [
            value for name, value in attributes if name in ("src", "href") or name.startswith("on")
        ]

    def handle_data(self, data):
        self.text += data


def test_names_are_escaped_in_html_and_csv():
    name = "=1+1<img src=x onerror='a'>\"é\".xml"
    shutil.copy(ROOT / "platforms" / "hdr100.xml", name)
    result = run_sweep(
        "-N 1,2 -t 1,2 --csv a.csv --report a.html -p",
        shlex.quote(name + ",hdr100"),
        "./app fail '</script><img>'",
        status=7,
    )
    page = ReportParser("a.html")
    assert "img" not in page.tags and page.tags.count("script") == 1
    assert page.urls_and_handlers == ["data:,"]
    assert page.tags.count("figure") == 2 + 2 * 4 and page.tags.count("tr") == 9 + 2 * 5
    command = result.json["command"].replace("sweep", "sweep --report sweep.html", 1)
    for text in (name, command, result.json["version"], "thread count 2"):
        assert text in page.text
    assert name + ",hdr100" in shlex.split(result.json["command"])
    with open("a.csv", newline="") as csv_file:
        assert {row["platform"] for row in csv.DictReader(csv_file)} == {"'" + name, "hdr100"}
