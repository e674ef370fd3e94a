"""Each invalid command line prints one error line with the cause, within memory and CPU limits."""

import json
import resource
import shutil

import pytest
from harness import build_program, run_epsim

CASES = {
    "": "no command given",
    "'a\nb'": "unknown command",
    "swep": "did you mean 'sweep'",
    "-n 4 ./app": "a command such as 'run' comes first",
    "run": "no program given",
    "run ./absent": "./absent",
    "run /bin/true": "epsim-cc",
    "run --endpionts 4 ./app": "did you mean --endpoints",
    "run -ppn 4 ./app": "did you mean --ppn",
    "run -z ./app": "unknown option -z",
    "run --split 2x8 ./app": "not an option of 'epsim run'",
    "run -n": "-n needs a value",
    "run --json --csv a.csv ./app": "--json needs a value",
    "run --quiet=no ./app": "takes no value",
    "run --json '' ./app": "the value is empty",
    "run -n 0 ./app": "'0' is not an integer from 1",
    "run -N -2 ./app": "'-2' is not an integer",
    "run -t 2.5 ./app": "'2.5' is not an integer",
    "run -n 99999999999999999999 ./app": "not an integer",
    "run -n 'a\nb' ./app": "not an integer",
    "run -e 1,2 ./app": "lists are for 'epsim sweep'",
    "run -N 2 --ppn 2 -n 9 ./app": "specify any two",
    "run --wiring ful ./app": "full|on-demand|per-node|connectionless",
    "run --time-limit 0 ./app": "--time-limit: '0' is outside the range",
    "run --time-limit nan ./app": "--time-limit",
    "run --memory-bound 50 ./app": "is outside the range 0 to 1",
    "run --stack-size 8parsecs ./app": "--stack-size",
    "run --set nic/count ./app": "not of the form PROP=VALUE",
    "run --set nic/cuont=2 ./app": "nic/count",
    "run --algorithm allreduce=magic ./app": "ring",
    "run -n 2 --pset app://a=0-5 ./app": "5 is too large",
    "run -p broken.xml ./app": "broken.xml:",
    "run ./app {endpoints}": "set its value with -e",
    "run ./app : -n 2": "no program given",
    "run -N 1 --ppn 2 ./app : -n 2 ./app": "no slot",
    "run --json absent/a.json ./app": "No such file or directory",
    "run --csv . ./app": "Is a directory",
    "run --json a --csv ./a ./app": "both write to",
    "run --json app ./app": "which is an input",
    "sweep -p hdr100,broken.xml --json broken.xml ./app": "broken.xml:",
    "sweep ./absent": "cannot run ./absent",
    "sweep -n 1-20000 /bin/true": "epsim-cc",
    "sweep -N 8-2 ./app": "is descending",
    "sweep -N 1-8:0 ./app": "never reaches its upper bound",
    "sweep -N 1-8:x1 ./app": "never reaches its upper bound",
    "sweep -N 1,,2 ./app": "the value is empty",
    "sweep -N 1-999999999 ./app": "more than 20000 values",
    "sweep -N 1-999 --ppn 1-999 -t 1-999 ./app": "more than 20000 points",
    "sweep --set nic/count=1,many ./app": "many",
    "sweep --algorithm bcast=binomial,magic ./app": "magic",
    "sweep -N 2,3 --ppn 2 -n 9 ./app": "specify any two",
    "sweep --split 2by8 ./app": "not processes x threads",
    "sweep --split 2x8 -t 4 ./app": "remove --ppn and -t",
    "sweep --lowest '(' ./app": "regular expression",
    "sweep --lowest a --highest b ./app": "only one of",
    "sweep --shard 5/4 ./app": "not I/N",
    "sweep --launcher absent ./app": "command 'absent' not found",
    "sweep --trace absent/a.paje ./app": "No such file or directory",
    "memory ./app": "takes no program",
    "memory --process-bytes -1": "--process-bytes",
    "memory --from absent.json": "absent.json",
    "memory --from broken.xml": "broken.xml:1: invalid JSON",
    "memory --from deep.json": "invalid JSON",
    "memory --from /dev/zero": "/dev/zero",
    "memory --from other.json": "not an epsim result file",
    "memory --from crashed.json": "no successful run",
    "memory --from status.json": "status.json: result 1: 'OK' is not a valid \"status\"",
    "merge missing_time.json": 'result 1: "time_s" is missing',
    "merge invalid_index.json": "has a missing or out-of-range index",
    "merge": "no results given",
    "merge crashed.json": "does not contain the results of 'epsim sweep'",
}


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    path = tmp_path_factory.mktemp("inputs")
    shutil.copy(build_program("tests/programs/cli/cli_fixture.c"), path / "app")
    (path / "broken.xml").write_text("<platform version='4.1'><zone")
    (path / "deep.json").write_text("[" * 100000)
    (path / "other.json").write_text("[1]")
    (path / "crashed.json").write_text(json.dumps({"schema": 1, "status": "crash"}))
    (path / "status.json").write_text(json.dumps({"schema": 1, "status": "OK"}))
    for name, point in (
        ("missing_time", {"status": "ok"}),
        ("invalid_index", {"status": "crash", "index": 1e308}),
    ):
        (path / f"{name}.json").write_text(
            json.dumps({"schema": 1, "kind": "sweep", "planned": 1, "points": [point]})
        )
    return path


def limit_resources():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))


@pytest.mark.parametrize("args", CASES)
def test_invalid_command_line(input_directory, args):
    mtimes = {path: path.stat().st_mtime_ns for path in input_directory.iterdir()}
    result = run_epsim(
        args, status=125, cwd=input_directory, preexec_fn=limit_resources, timeout=20
    )
    [line] = result.stderr.splitlines()
    assert line.startswith("epsim: ") and CASES[args] in line
    assert result.stdout == ""
    assert {path: path.stat().st_mtime_ns for path in input_directory.iterdir()} == mtimes
