#!/usr/bin/env python3
"""Checks collectives: calibrates on at most 4 nodes, and predicts 8 nodes and more.

Each MACHINE is CSV:LIBRARY:CORES[:FILE...]. The CSV has calibrate's columns, for one number of
ranks per node, and each FILE is further benchmark output. Sizes are from 8 B to 32 KiB.
"""

import argparse
import csv
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from accuracy import print_errors

Times = dict[tuple[str, int, int], dict[int, float]]  # by collective, nodes and ppn, then by size

COLLECTIVES = ["allgather", "allreduce", "alltoall", "bcast"]
MAX_CALIBRATION_NODES = 4


def read_times(rows: list[dict[str, str]]) -> Times:
    samples: dict[tuple[str, int, int, int], list[float]] = defaultdict(list)
    for row in rows:
        name, size_bytes = row["benchmark"].lower(), int(row["bytes"])
        if name in COLLECTIVES and 8 <= size_bytes <= 32768:
            samples[name, int(row["nodes"]), int(row["ppn"]), size_bytes].append(
                float(row["t_avg_us"])
            )
    times: Times = defaultdict(dict)
    for (name, node_count, ppn, size_bytes), values in sorted(samples.items()):
        times[name, node_count, ppn][size_bytes] = statistics.median(values)
    return times


def calibrate_machine(options: argparse.Namespace, machine: str, directory: Path) -> Times:
    """Writes platform.xml in `directory`, and returns all of the machine's times."""
    path, library, cores, *extra_paths = machine.split(":")
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    with open(directory / "input.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(
            row
            for row in rows
            if int(row["nodes"]) <= MAX_CALIBRATION_NODES
            and not (options.point_to_point and row["benchmark"] not in ("PingPong", "Sendrecv"))
        )
    inputs = (
        [directory / "input.csv"] if len((directory / "input.csv").read_text().split()) > 1 else []
    )
    command = [options.epsim, "calibrate", *inputs, *extra_paths, "--cores", cores]
    command += ["--library", library] if library else []
    subprocess.run(command + ["-o", directory / "platform.xml"], check=True, capture_output=True)
    return read_times(rows)


def simulate_times(
    options: argparse.Namespace, directory: Path, case: tuple[str, int, int], sizes: list[int]
) -> dict[int, float]:
    """Omits the sizes that exceed the limits in `options`."""
    name, node_count, ppn = case
    rank_count = node_count * ppn
    block_count = rank_count if name in ("allgather", "alltoall") else 1
    sizes = [size for size in sizes if rank_count * block_count * size <= options.max_bytes]
    if not sizes or rank_count > options.max_ranks:
        return {}
    command = [options.epsim, "run", "-q", "-p", directory / "platform.xml", "--compute", "none"]
    command += ["-N", str(node_count), "--ppn", str(ppn), "-t", "1", options.program, name]
    output = subprocess.check_output(command + [str(size) for size in sizes], text=True)
    return dict(zip(sizes, map(float, output.split())))


def check_machine(options: argparse.Namespace, machine: str) -> tuple[list[float], list[float]]:
    """Returns the errors of the model, and of continuing the ratio from 2 to 4 nodes."""
    errors, baseline_errors = [], []
    with tempfile.TemporaryDirectory() as name:
        times = calibrate_machine(options, machine, Path(name))
        for (collective, node_count, ppn), measured in times.items():
            if node_count <= MAX_CALIBRATION_NODES:
                continue
            case = collective, node_count, ppn
            two, four = (times.get((collective, count, ppn), {}) for count in (2, 4))
            for size, time_us in simulate_times(options, Path(name), case, list(measured)).items():
                errors.append(abs(time_us / measured[size] - 1))
                if size in two and size in four:
                    ratio = (four[size] / two[size]) ** (node_count.bit_length() - 3)
                    baseline_errors.append(abs(four[size] * ratio / measured[size] - 1))
    return errors, baseline_errors


def print_comparison(title: str, errors: list[float], baseline_errors: list[float]) -> None:
    print_errors(f"{title[-26:]}, {len(errors)}", errors)
    if baseline_errors:
        print_errors("  by the ratio from 2 to 4 nodes", baseline_errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machines", nargs="+", metavar="MACHINE")
    parser.add_argument("--epsim", default=Path(__file__).parent.parent / "build/bin/epsim")
    parser.add_argument("--program", required=True, help="time_collective.c, built with epsim-cc")
    parser.add_argument("--point-to-point", action="store_true", help="calibrate on no collective")
    parser.add_argument("--max-ranks", type=int, default=4096)
    parser.add_argument("--max-bytes", type=int, default=1 << 28, help="of all receive buffers")
    options = parser.parse_args()
    all_errors, all_baseline_errors = [], []
    print(f"{'Machine, cases':<36} median    90th")
    for machine in options.machines:
        errors, baseline_errors = check_machine(options, machine)
        print_comparison(Path(machine.split(":")[0]).stem, errors, baseline_errors)
        all_errors += errors
        all_baseline_errors += baseline_errors
    print_comparison("All", all_errors, all_baseline_errors)


if __name__ == "__main__":
    main()
