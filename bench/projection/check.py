#!/usr/bin/env python3
"""Compares `epsim project` with direct simulation at 32 times the size, and prints the errors.

Results that are already in the output directory are reused.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

SOURCE_DIRECTORY = Path(__file__).resolve().parent


class Case(NamedTuple):
    workload: str
    split: str
    target_size: int
    sampled_sizes: str = ""
    sampled_nodes: str = "2,4,8,16,32"
    target_nodes: int = 1024


CASES: dict[str, list[Case]] = {
    "development": [
        Case("weak", "4x1", 16),
        Case("weak", "8x1", 8),
        Case("strong", "4x1", 2048),
        Case("table", "4x1", 16384),
        Case("alltoall", "1x1", 512),
        Case("alltoall", "2x1", 8),
        Case("allgather", "1x1", 512),
        Case("serial", "4x1", 200),
        Case("wavefront", "4x1", 2000),
        Case("vector", "4x1", 4096),
        Case("weak", "2x1", 32, "6,8,12,16", "2,4,8,16,32", 128),
        Case("jacobi", "4x1", 64),
        Case("solver", "4x1", 160),
        Case("transpose", "1x1", 4096),
        Case("directory", "2x1", 64),
        Case("coordinator", "4x1", 256),
        Case("summa", "4x1", 4096),
        Case("ring", "1x1", 16),
        Case("imbalance", "4x1", 5000),
        Case("hybrid", "2x4", 64000, "500,1000,2000,4000,8000", "2,4,8", 32),
        Case("multigrid", "4x1", 10000),
        Case("token", "4x1", 300),
        Case("output", "4x1", 64),
        Case("sleep", "2x1", 409600),
        Case("pairwise", "1x1", 256),
        Case("blocks", "2x1", 256),
        Case("distribute", "2x1", 2048),
        Case("overlap", "2x1", 3000),
        Case("switch", "1x1", 512),
    ],
    "held_out": [
        Case("lattice", "4x1", 48),
        Case("pencil", "4x1", 256),
        Case("sort", "1x1", 8192),
        Case("farm", "2x1", 20000),
        Case("census", "2x1", 4),
        Case("cannon", "4x1", 2048),
        Case("octants", "2x1", 1500),
        Case("tree", "4x1", 1024),
        Case("checkpoint", "4x1", 24),
        Case("particles", "4x1", 3200, "25,50,75,100", "2,4,8", 8),
        Case("neighbors", "4x1", 1024),
        Case("threads", "2x4", 4096),
    ],
}


def load_or_run(path: Path, command: str, arguments: list[str], build: Path) -> Any:
    if not path.exists():
        epsim = str(build / "bin" / "epsim")
        subprocess.run([epsim, command, "-q", "--json", str(path), *arguments], check=True)
    return json.loads(path.read_text())


def get_duration_s(result: Any) -> float:
    return float(result["time_s"] - result["startup_s"])


def check_case(case: Case, program: Path, options: argparse.Namespace) -> str:
    """Returns a row of the table."""
    stem = f"{options.output}/{case.workload}-{case.split}-{case.target_size}-{options.compute}"
    common = ["-j1", "--repeat=1", f"--compute={options.compute}", f"--split={case.split}"]
    common += [str(program), case.workload, "{n}"]
    sample = ["-N", case.sampled_nodes, f"--param=n={case.sampled_sizes or case.target_size}"]
    target = ["-N", str(case.target_nodes), f"--param=n={case.target_size}"]
    load_or_run(Path(f"{stem}-runs.json"), "sweep", sample + common, options.build)
    direct = load_or_run(Path(f"{stem}-direct.json"), "sweep", target + common, options.build)
    path = Path(f"{stem}-projection.json")
    path.unlink(missing_ok=True)
    projection = load_or_run(path, "project", [f"--from={stem}-runs.json", *target], options.build)

    actual, predicted = direct["points"][0], projection["points"][0]
    low_s, high_s = predicted["post_startup_interval_s"]
    time_error = get_duration_s(predicted) / get_duration_s(actual) - 1
    predicted_bytes, actual_bytes = (
        r["memory"]["bytes"]["application"] for r in (predicted, actual)
    )
    is_inside = low_s <= get_duration_s(actual) <= high_s
    return (
        f"| `{case.workload} {case.target_size}` | {case.split} | {time_error:+.1%} "
        f"| {'yes' if is_inside else 'no'} | {high_s / low_s:.2f} "
        f"| {predicted_bytes / actual_bytes - 1:+.1%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=CASES)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--output", type=Path, default=Path("build/projection"))
    parser.add_argument("--compute", choices=["measured", "none"], default="measured")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    program = options.output / options.suite
    source = SOURCE_DIRECTORY / f"{options.suite}.c"
    compiler = options.build / "bin" / "epsim-cc"
    subprocess.run([compiler, "-O2", "-fopenmp", source, "-o", program, "-lm"], check=True)
    print("| Program | Split | Time | In the interval | Its ratio | Application memory |")
    print("|---|---|---|---|---|---|")
    for case in CASES[options.suite]:
        print(check_case(case, program, options), flush=True)


if __name__ == "__main__":
    main()
