"""A sweep compares only points that are comparable."""

import os
import shutil
import signal
import threading
from pathlib import Path

import pytest
from harness import EPSIM, build_program, run_epsim, run_epsim_json


@pytest.fixture(autouse=True)
def app_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    shutil.copy(build_program("tests/programs/cli/verdict_fixture.c"), "app")


def run_sweep(*args, **kwargs):
    return run_epsim_json("sweep", "--compute none", *args, **kwargs)


def test_each_node_count_has_best_point_and_runner_up():
    result = run_sweep("-N 2,4,8 --ppn 1-3 -t 1 ./app weak")
    assert [
        (group["key"], group["best"], group["runner_up"])
        for group in result.json["verdict"]["groups"]
    ] == [(f"N={nodes}", [f"N={nodes} 1x1"], f"N={nodes} 2x1") for nodes in (2, 4, 8)]
    best = [point["label"] for point in result.json["points"] if point["rank"]["best"]]
    assert best == result.json["verdict"]["best"] == ["N=2 1x1", "N=4 1x1", "N=8 1x1"]
    assert "N=8: Fastest that fits: N=8 1x1" in result.stdout
    assert "Runner-up: N=8 2x1 takes" in result.stdout


def test_unused_threads_are_reported():
    result = run_sweep("--split 1x4,4x1 ./app weak")
    heading, first_row = result.stdout.splitlines()[:2]
    assert heading.split()[1] == "threads" and first_row.split()[:4] == ["*", "1x4", "1", "1"]
    assert "used 1 thread, not the 4 that it was allocated" in result.stdout
    assert "used 2, not the 8" in run_epsim("run -n 2 -t 4 ./app weak").stderr
    assert "allocated" not in run_epsim("run -n 2 -t 1 ./app weak").stderr


def test_connection_setup_counts_under_every_wiring():
    result = run_sweep("-N 8 --ppn 8 -t 1 --wiring full,on-demand ./app barrier")
    full, on_demand = result.json["points"]
    assert full["wireup_s"] == pytest.approx(56 * 100e-6 + 64 * 1e-6)
    for point in (full, on_demand):
        assert point["rank"]["score"] == pytest.approx(point["time_s"] - 0.02)
    assert result.json["verdict"]["best"] == [on_demand["label"]]
    assert "more setting up connections" in result.stdout


def get_scores_ms(result):
    return [round(1000 * point["rank"]["score"]) for point in result.json["points"]]


def build_command_once(command):
    """Returns an argument that runs the shell `command` in the first run with two threads."""
    return f"'[ {{threads}} != 2 ] || [ -e done ] || (touch done; {command})'"


@pytest.mark.parametrize(
    "command, changed_name",
    [
        ("echo 30 > in.txt", "in.txt"),
        ("ln -sf other.txt in.txt", "in.txt"),
        ("mv rebuilt app", "app"),
    ],
)
def test_runs_before_a_change_are_repeated(command, changed_name):
    Path("in.txt").write_text("10")
    Path("other.txt").write_text("30")
    shutil.copy(build_program("tests/programs/cli/verdict_fixture.c", "-DFACTOR=3"), "rebuilt")
    result = run_sweep("-j 1 -t 1-3 ./app read in.txt true", build_command_once(command))
    assert get_scores_ms(result) == [30, 30, 30]
    assert f"{changed_name} changed during the sweep" in result.stderr


def write_wrapper(body):
    Path("wrapper").write_text(f"#!/bin/sh\n{body}\n")
    Path("wrapper").chmod(0o755)


def run_sweep_with_edit(arguments, edit):
    """Calls `edit` at the end of the second run. `arguments` lack only ./app's last command."""
    for name in ("paused", "resumed"):
        os.mkfifo(name)

    def edit_when_paused():
        Path("paused").read_text()
        edit()
        Path("resumed").write_text("")

    threading.Thread(target=edit_when_paused, daemon=True).start()
    pause = build_command_once("echo > paused; cat resumed")
    return run_sweep("-j 1 -t 1-3", arguments, pause)


COPY_COMMAND = "(cat source.txt || echo 10) > in.txt"


@pytest.mark.parametrize("arguments", ["./wrapper", f"./app read in.txt '{COPY_COMMAND}'"])
@pytest.mark.parametrize("is_initially_missing", [False, True])
def test_input_of_subprocess_or_wrapper_is_observed(arguments, is_initially_missing):
    source = Path("source.txt")
    if not is_initially_missing:
        source.write_text("10")
    write_wrapper(f'{COPY_COMMAND}; ./app read in.txt true "$1"')
    result = run_sweep_with_edit(arguments, lambda: source.write_text("30"))
    assert get_scores_ms(result) == [30, 30, 30]
    assert "source.txt changed during the sweep" in result.stderr


def test_rebuilt_program_of_wrapper_is_observed():
    Path("in.txt").write_text("10")
    shutil.copy(build_program("tests/programs/cli/verdict_fixture.c", "-DFACTOR=3"), "rebuilt")
    write_wrapper('./app read in.txt true "$1"')
    result = run_sweep_with_edit("./wrapper", lambda: os.rename("rebuilt", "app"))
    assert get_scores_ms(result) == [30, 30, 30]


def test_files_that_a_wrapper_edits_are_not_inputs():
    Path("in.txt").write_text("10")
    write_wrapper("sed -i s/10/10/ in.txt; chmod +x app; ./app read in.txt true true; date >> log")
    assert "changed" not in run_sweep("-j 1 -t 1-3 ./wrapper").stderr


def test_interrupted_wrapper_can_still_use_files():
    write_wrapper(
        "trap 'sleep 0.1; echo yes > cleaned; exit' TERM; kill $PPID; while :; do :; done"
    )
    run_epsim("run --json out.json ./wrapper", status=-signal.SIGTERM)
    assert Path("cleaned").read_text() == "yes\n"


def test_sweep_warns_if_files_cannot_be_observed():
    """Linux allows one listener per chain of filters, and the outer run has installed it."""
    Path("in.txt").write_text("10")
    sweep = f"env -u EPSIM_WRAPPER_OPTIONS {EPSIM} sweep -t 1,2 ./app read in.txt true true"
    write_wrapper(f"{sweep} && ./app weak")
    assert "cannot be observed (seccomp: " in run_epsim_json("run", "./wrapper").stderr


def test_resume_repeats_only_runs_whose_input_changed():
    for thread_count in (1, 2, 3):
        Path(f"in-{thread_count}.txt").write_text("10")
    arguments = "-j 1 -t 1-3 ./app read in-{threads}.txt 'echo {threads} >> log'"
    interrupt = "'[ {threads} != 3 ] || [ -e done ] || (touch done; kill -INT $(cat pid); sleep 9)'"

    def write_pid():
        Path("pid").write_text(str(os.getpid()))

    run_sweep(arguments, interrupt, status=130, preexec_fn=write_pid)
    Path("in-2.txt").write_text("20")
    assert get_scores_ms(run_sweep(arguments, interrupt)) == [10, 20, 10]
    assert Path("log").read_text().split() == list("12323")


@pytest.mark.parametrize(
    "arguments", ["read in.txt 'echo 10 > in.txt' true", "checkpoint in.txt true true"]
)
def test_files_that_a_run_writes_are_not_inputs(arguments):
    Path("in.txt").write_text("10")
    result = run_sweep("-j 1 -t 1-3 ./app", arguments)
    assert get_scores_ms(result) == [10, 10, 10] and "changed" not in result.stderr


def test_input_that_keeps_changing_is_error():
    Path("in.txt").write_text("10")
    result = run_epsim(
        "sweep --compute none -j 1 -t 1,2 ./app read in.txt 'sleep 0.02'",
        "'echo 10 >> in.txt; sleep 0.02'",
        status=125,
    )
    assert "in.txt changed during each of 4 passes" in result.stderr and not result.stdout


@pytest.mark.parametrize("second_text, expected_status", [("10", 0), ("20", 125)])
def test_merge_compares_contents_of_inputs(second_text, expected_status):
    for index, text in ((1, "10"), (2, second_text)):
        Path("in.txt").write_text(text)
        run_epsim(
            f"sweep --compute none -t 1,2 --shard {index}/2 --json {index}.json",
            "./app read in.txt true true",
        )
    result = run_epsim("merge 1.json 2.json", status=expected_status)
    assert ("in.txt differs" in result.stderr) == (expected_status != 0)


def test_result_that_lists_megabytes_of_inputs_is_kept():
    directory, file_count = Path(*["d" * 250] * 12), 1000
    directory.mkdir(parents=True)
    for index in range(file_count):
        (directory / str(index)).touch()
    result = run_sweep("--split 1x1 ./app open", directory, file_count)
    assert [point["status"] for point in result.json["points"]] == ["ok"]
