#!/usr/bin/env python3
"""Compares predicted times of whole applications with published runs on real machines.

Each series gets one scale factor, fitted on its smallest configuration. DATA has the directories
stream-kerncraft, leonardo-stencil, tealeaf-uob and amg-lanl that docs/accuracy.md describes.
PROGRAMS has triad, stencil_mpi, tea_leaf and amg, built with epsim's compilers; link call_times.c
into the second and third.
"""

import argparse
import csv
import itertools
import math
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

Row = dict[str, str]
Properties = dict[str, str]

TEALEAF_INPUT = """*tea
state 1 density=100.0 energy=0.0001
state 2 density=0.1 energy=25.0 geometry=rectangle xmin=0.0 xmax=1.0 ymin=1.0 ymax=2.0
xmin=0.0\nymin=0.0\nxmax=10.0\nymax=10.0\nx_cells=4000\ny_cells=4000\ntl_use_cg
tl_eps=1.0e-15\ntl_max_iters={iteration_count}\ninitial_timestep=0.004\nend_step=1\nprofiler_on
*endtea
"""
ITERATION_COUNT = 12
MIN_WINNER_GAP = 1.1
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]


class Point(NamedTuple):
    """Points of a series with the same `group` use the same cores, and compete for the win."""

    label: str
    group: str
    real_s: float
    predicted_s: float


class Simulator:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options, self.directory = options, directory

    def read_rows(self, name: str) -> list[Row]:
        with (self.options.data / name).open() as file:
            return list(csv.DictReader(file))

    def run_program(self, shape: str, node: Properties, command: str) -> str:
        """Returns the program's output."""
        program, *arguments = command.split()
        settings = [f"--set={name}={value}" for name, value in node.items()]
        return subprocess.check_output(
            [self.options.epsim, "run", "-q", *shape.split(), *settings]
            + [self.options.programs.resolve() / program, *arguments],
            cwd=self.directory,
            text=True,
        )

    def time_iteration(self, shape: str, node: Properties, command: str, call: str) -> float:
        """Returns the median time per iteration, each of which makes `call` equally often."""
        output = self.run_program(shape, node, command)
        times = [float(time) for time in re.findall(rf"called {call} at (\S+)", output)]
        period = len(times) // ITERATION_COUNT
        return statistics.median(late - early for early, late in zip(times, times[period:]))


def describe_node(packages: int, numas: int, cores: int, l2: str, l3: str) -> Properties:
    """`numas` is per package, and `cores` and `l3` are per NUMA node."""
    return {
        "node/cores": str(packages * numas * cores),
        "node/topology": f"package:{packages} l3:{numas} [numa] core:{cores} pu:1",
        "node/l2-cache": l2,
        "node/l3-cache": l3,
    }


def read_triad(simulator: Simulator, machine: str, level: str) -> dict[int, float]:
    """Returns GB/s by core count within one NUMA node."""
    return {
        int(row["cores"]): float(row["triad_GBps"])
        for row in simulator.read_rows("stream-kerncraft/bandwidth.csv")
        if (row["machine"], row["level"]) == (machine, level)
        and int(row["cores"]) <= int(row["cores_per_numa"])
    }


def format_curve(curve: dict[int, float]) -> str:
    return " ".join(f"{cores}:{bandwidth}GBps" for cores, bandwidth in curve.items())


def predict_triad(simulator: Simulator) -> Iterator[tuple[str, list[Point]]]:
    """The platform gets the bandwidth of 1, 2, 4... and all cores; the others are predicted."""
    rows = simulator.read_rows("stream-kerncraft/bandwidth.csv")
    for machine in dict.fromkeys(row["machine"] for row in rows):
        real = read_triad(simulator, machine, "MEM")
        given = {n: real[n] for n in real if n.bit_count() == 1 or n == max(real)}
        node = describe_node(1, 1, max(real), "1MiB", "2MiB")
        node["node/memory-bandwidth"] = format_curve(given)
        points = []
        for cores in real.keys() - given.keys():
            output = simulator.run_program(f"-n 1 -t {cores}", node, "triad 16384")
            points.append(Point(f"{cores} cores", str(cores), 1 / real[cores], 1 / float(output)))
        yield machine, points


def predict_stencil(simulator: Simulator) -> Iterator[tuple[str, list[Point]]]:
    # Xeon 8480+ with four NUMA nodes per package. No STREAM run is published, so the bandwidths
    # are assumed: 80% of two DDR5-4800 channels, less Triad's write-allocate share.
    node = describe_node(2, 4, 14, "2MiB", "26.25MiB")
    node["node/memory-bandwidth"] = "1:11GBps 4:36GBps 8:46GBps"
    node["node/l3-bandwidth"] = "1:22GBps 14:280GBps"
    times: dict[tuple[int, int, int], list[float]] = {}
    for row in simulator.read_rows("leonardo-stencil/stencil-a.csv"):
        if row["source_file"] != "FT_weak.csv":
            shape = int(row["nodes"]), int(row["ppn"]), int(row["threads"])
            times.setdefault(shape, []).append(float(row["total_s"]) / int(row["iterations"]))
    points = [
        Point(
            f"{nodes} x {ppn}x{threads}",
            f"{nodes} {ppn * threads}",
            statistics.median(times[nodes, ppn, threads]),
            simulator.time_iteration(
                f"-p hdr100 -N {nodes} --ppn {ppn} -t {threads}",
                node,
                f"stencil_mpi -n {ITERATION_COUNT} -x 16384 -y 16384 -p 1 -o 0",
                "MPI_Wtime",
            ),
        )
        for nodes, ppn, threads in sorted(times)
    ]
    yield "Stencil, Leonardo", points


def predict_tealeaf(simulator: Simulator) -> Iterator[tuple[str, list[Point]]]:
    (simulator.directory / "tea.in").write_text(
        TEALEAF_INPUT.format(iteration_count=ITERATION_COUNT)
    )

    for machine, processor, node in [
        ("skl20-swan", "SkylakeSP_Gold-6148", describe_node(2, 1, 20, "1MiB", "27.5MiB")),
        ("tx2-catalyst", "ARMv8_ThunderX2-CN9980", describe_node(2, 1, 32, "256KiB", "32MiB")),
    ]:
        node["node/memory-bandwidth"] = format_curve(read_triad(simulator, processor, "MEM"))
        # On more than 12 cores, the published L3 runs of Skylake fit in L2.
        l3_curve = read_triad(simulator, processor, "L3")
        if machine.startswith("skl"):
            l3_curve = {1: l3_curve[1], 20: l3_curve[8] * 20 / 8}
        node["node/l3-bandwidth"] = format_curve(l3_curve)
        points = []
        for row in simulator.read_rows("tealeaf-uob/tealeaf.csv"):
            if row["machine"] == machine and row["compiler"].startswith("gcc"):
                shape = f"-p edr -N {row['nodes']} -n {row['ranks']} -t {row['threads']}"
                real_s = float(row["total_s"]) / int(row["cg_iterations"])
                predicted_s = simulator.time_iteration(shape, node, "tea_leaf", "MPI_Allreduce")
                points.append(Point(f"{row['nodes']} nodes", row["nodes"], real_s, predicted_s))
        yield f"TeaLeaf, {machine}", points


def run_amg(simulator: Simulator, shape: str, node: Properties, arguments: str) -> list[float]:
    """Returns the setup and solve times that AMG prints."""
    output = simulator.run_program(shape, node, f"amg {arguments}")
    return [float(time) for time in re.findall(r"wall clock time = (\S+)", output)[-2:]]


def format_grid(ranks: int, edge: int) -> str:
    """Returns AMG's options for a cube of `edge` points on `ranks` ranks, a power of two."""
    grid = [2 ** ((ranks.bit_length() + 1 - axis) // 3) for axis in range(3)]
    return f"-P {' '.join(map(str, grid))} -n {' '.join(str(edge // n) for n in grid)}"


def predict_amg(simulator: Simulator) -> Iterator[tuple[str, list[Point]]]:
    # Xeon Max 9480 with four NUMA nodes per package. The published STREAM runs, at 8 and 112
    # cores, are taken to spread ranks over NUMA nodes; ranks of AMG fill them in order.
    node = describe_node(2, 4, 14, "2MiB", "28.125MiB")
    node["node/memory-bandwidth"] = "1:23GBps 4:75GBps 14:198GBps"
    node["node/l3-bandwidth"] = "1:23GBps 14:320GBps"
    points = []
    for row in simulator.read_rows("amg-lanl/crossroads-one-node.csv"):
        if (row["problem"], row["grid"]) == ("1", "120"):
            ranks = int(row["ranks"])
            times = run_amg(simulator, f"-N 1 -n {ranks} -t 1", node, format_grid(ranks, 120))
            points.append(Point(f"{ranks} ranks", str(ranks), 1 / float(row["fom"]), sum(times)))
    yield "AMG, Crossroads", points


def scale_to_first(points: list[Point]) -> list[Point]:
    factor = points[0].real_s / points[0].predicted_s
    return [point._replace(predicted_s=point.predicted_s * factor) for point in points]


def print_series(name: str, points: list[Point]) -> None:
    errors = [point.predicted_s / point.real_s - 1 for point in points]
    details = ", ".join(f"{point.label} {error:+.0%}" for point, error in zip(points, errors))
    winners = [
        (first.real_s < second.real_s) == (first.predicted_s < second.predicted_s)
        for first, second in itertools.combinations(points, 2)
        if first.group == second.group
        and max(first.real_s, second.real_s) > MIN_WINNER_GAP * min(first.real_s, second.real_s)
    ]
    median = statistics.median([abs(error) for error in errors])
    verdicts = f", right winner in {sum(winners)} of {len(winners)}" if winners else ""
    print(f"{name}: median error {median:.1%}{verdicts}\n  {details}", flush=True)


def draw_plot(series: dict[str, list[Point]]) -> str:
    """Plots predicted against real speed-up over the first point, on logarithmic axes."""

    def get_position(real: float, predicted: float) -> str:
        return f"{60 + 100 * math.log10(real):.1f},{340 - 100 * math.log10(predicted):.1f}"

    parts = [f'<path d="M{get_position(1, 1)}L{get_position(1500, 1500)}" stroke="#888"/>']
    for tick in (1, 10, 100, 1000):
        x, y = get_position(tick, tick).split(",")
        parts.append(f'<path d="M{x} 20V340M60 {y}H380" stroke="#ddd"/>')
        parts.append(f'<text x="{x}" y="356" text-anchor="middle">{tick}</text>')
        parts.append(f'<text x="54" y="{y}" dy="4" text-anchor="end">{tick}</text>')
    for index, (name, points) in enumerate(series.items()):
        parts.append(
            f'<g fill="{COLOURS[index]}"><text x="395" y="{40 + 20 * index}">{name}</text>'
        )
        for point in points:
            first = points[0].real_s
            x, y = get_position(first / point.real_s, first / point.predicted_s).split(",")
            parts.append(f'<circle cx="{x}" cy="{y}" r="3.5"/>')
        parts.append("</g>")
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 560 385" width="560" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join(parts)
        + '\n<text x="220" y="376" text-anchor="middle">Real speed-up</text>'
        '<text transform="translate(16 180) rotate(-90)" text-anchor="middle">'
        "Predicted speed-up</text></svg>\n"
    )


def main() -> None:
    cases = {
        "triad": predict_triad,
        "stencil": predict_stencil,
        "tealeaf": predict_tealeaf,
        "amg": predict_amg,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=cases)
    parser.add_argument("--data", required=True, type=Path)
    parser.add_argument("--programs", required=True, type=Path)
    parser.add_argument("--epsim", default=Path(__file__).resolve().parents[1] / "build/bin/epsim")
    parser.add_argument("--plot", type=Path, help="an SVG file to write")
    options = parser.parse_args()
    series = {}
    with tempfile.TemporaryDirectory() as directory:
        for case in options.cases:
            for name, points in cases[case](Simulator(options, Path(directory))):
                if case != "triad":
                    series[name] = scale_to_first(points)
                    points = series[name][1:]
                print_series(name, points)
    if options.plot:
        options.plot.write_text(draw_plot(series))


if __name__ == "__main__":
    main()
