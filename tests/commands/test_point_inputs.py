"""Arguments, environment variables and input files that follow the point; wrapper scripts."""

import pytest
from harness import BUILD, build_program, run_epsim, run_epsim_json


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    (tmp_path / "program").symlink_to(build_program("tests/programs/cli/print_inputs.c"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def run_sweep(arguments):
    points = run_epsim_json("sweep", "--compute none", arguments).json["points"]
    return {point["label"]: point["output"]["stdout"] for point in points}


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_param_is_an_axis_and_factors_follow_the_split():
    assert run_sweep(
        "-N 3 --split 8x1,2x4 --param n=10,20 ./program {px}x{py}x{pz} {rows}x{cols} "
        "{n*tx},{n*ty},{n*tz} {n*24/procs}"
    ) == {
        "8x1 n=10": "24|4x3x2|6x4|10,10,10|10",
        "2x4 n=10": "6|3x2x1|3x2|10,20,20|40",
        "8x1 n=20": "24|4x3x2|6x4|20,20,20|20",
        "2x4 n=20": "6|3x2x1|3x2|20,40,40|80",
    }


def test_each_param_value_has_its_own_best_point():
    points = run_epsim_json("sweep", "--compute none --split 8x1,2x1 --param n=1,2 ./program").json
    assert points["verdict"]["best"] == ["2x1 n=1", "2x1 n=2"]


def test_values_are_not_interpreted_by_a_shell(tmp_path):
    value = "$(touch marker); `touch marker` *"
    write_script(tmp_path / "wrapper", 'exec ./program "$@"')
    for program in ("./program", "./wrapper"):
        result = run_epsim(f"run --param 'text={value}' --env SIZE={{text}} {program} {{text}}")
        assert result.stdout == f"1|{value}|SIZE={value}"
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize("output", ["deck.in", "deck-{procs}.in"])
def test_concurrent_runs_read_their_own_template_output(tmp_path, output):
    (tmp_path / "deck.tmpl").write_text("cells = {840/procs}")
    outputs = run_sweep(
        f"-j 4 -N 1-8 --ppn 1 --template deck.tmpl={output} --env INPUT={output} ./program"
    )
    assert list(outputs.values()) == [f"{count}|cells = {840 // count}" for count in range(1, 9)]


@pytest.mark.parametrize("command", ["run", "sweep"])
@pytest.mark.parametrize(
    "arguments, message",
    [
        ("./program {nodes*}", "the argument '{nodes*}': column 8: expected a number"),
        ("--env SIZE={size} ./program", "--env '{size}': column 2: unknown name 'size'"),
        ("--template bad=deck ./program", "bad: line 2, column 11: division by zero"),
        ("--template deck=deck ./program", "would overwrite 'deck'"),
        ("--template deck=out --json deck ./program", "would overwrite 'deck'"),
        ("--template missing=deck ./program", "missing"),
        ("--param nodes=2 ./program", "reserved for --nodes"),
        ("--param a-b=2 ./program", "'a-b' is not a name"),
    ],
)
def test_bad_input_is_explained_and_destroys_nothing(tmp_path, command, arguments, message):
    (tmp_path / "bad").write_text("a = 1\nb = {procs/0}\n")
    (tmp_path / "deck").write_text("original")
    assert message in run_epsim(command, "-n 1", arguments, status=125).stderr
    assert (tmp_path / "deck").read_text() == "original"


def test_only_the_declared_status_is_a_success():
    arguments = "-n 4 --success-status 2 --env"
    assert run_epsim_json("run", arguments, "STATUS=2 ./program").json["status"] == "ok"
    assert run_epsim_json("run", arguments, "STATUS=3 ./program", status=3).json["exit_status"] == 3


@pytest.mark.parametrize("launcher", ["", f"{BUILD}/lib/epsim/bin/mpiexec -n $EPSIM_PROCS"])
def test_wrapper_script_starts_one_simulation_per_point(tmp_path, launcher):
    write_script(
        tmp_path / "wrapper",
        f"mkdir -p run && cd run && {launcher} ../program $1 $((EPSIM_NODES * 5)) | tr '|' ' '",
    )
    assert run_sweep("-N 1,2 --ppn 3 ./wrapper {ppn}") == {
        "N=1 3x18": "3 3 5",
        "N=2 3x18": "6 3 10",
    }


def test_wrapper_script_failures_are_reported(tmp_path):
    for body, status, message in [
        ("true", 125, "without a simulation"),
        ("./program; ./program", 125, "a second simulation"),
        (f"{BUILD}/lib/epsim/bin/mpiexec -n 3 ./program", 125, "starts 3 processes"),
        ("./program; exit 7", 7, "failed"),
    ]:
        write_script(tmp_path / "wrapper", body)
        assert message in run_epsim("run -n 2 ./wrapper", status=status).stderr


def test_merge_ranks_single_runs_as_a_sweep_does():
    for ppn in (8, 2):
        run_epsim(f"run -N 2 --ppn {ppn} -t 1 --compute none --json {ppn}.json ./program")
    merged = run_epsim_json("merge", "8.json 2.json").json
    swept = run_epsim_json("sweep", "-N 2 --ppn 8,2 -t 1 --compute none ./program").json
    assert [point["rank"] for point in merged["points"]] == [
        point["rank"] for point in swept["points"]
    ]
    assert merged["verdict"] == swept["verdict"]
