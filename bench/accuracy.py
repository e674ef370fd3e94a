#!/usr/bin/env python3
"""Checks calibration: fits each machine to four OSU runs, and predicts the held-out runs.

Each MACHINE directory has osu_latency.txt, osu_bw.txt and osu_mbw_mr-PAIRS.txt for 1, 2, 4, 8,
16 and 32 pairs, and osu_bibw.txt. Second runs,
named osu_mbw_mr-PAIRS-repeat.txt, show how well the machine agrees with itself.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

Table = dict[int, float]  # a benchmark's metric by message size
Curves = dict[int, tuple[Table, Table]]  # predicted and measured, by pair count

FITTED = ["latency", "bw", "mbw_mr-1", "mbw_mr-16"]
HELD_OUT = [2, 4, 8]
FEW_ROUNDS = ["-i", "4", "-x", "1"]
# The measurement's name, processes per node, the maximum message size and the program's arguments.
OTHERS: list[tuple[str, int, int, list[str]]] = [
    ("latency", 1, 1 << 22, FEW_ROUNDS),
    ("bibw", 1, 1 << 22, FEW_ROUNDS),
    ("mbw_mr-32", 32, 1 << 18, []),
]
COLOURS = {2: "#0072b2", 4: "#d55e00", 8: "#009e73"}


def parse_table(lines: Iterable[str], max_bytes: int) -> Table:
    metrics = {}
    for tokens in map(str.split, lines):
        if tokens and tokens[0].isdigit():
            metrics[int(tokens[0])] = float(tokens[1])
            if int(tokens[0]) >= max_bytes:
                break
    return metrics


def read_measured(machine: Path, name: str, max_bytes: int = 1 << 18) -> Table:
    return parse_table((machine / f"osu_{name}.txt").read_text().splitlines(), max_bytes)


def run_simulated(
    options: argparse.Namespace,
    platform: str,
    name: str,
    ppn: int,
    max_bytes: int,
    arguments: list[str],
) -> Table:
    command = [
        options.epsim,
        "run",
        "-q",
        "-p",
        platform,
        "-N",
        "2",
        "--ppn",
        str(ppn),
        "--compute",
        "none",
        options.osu / f"osu_{name.split('-')[0]}",
        *arguments,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        metrics = parse_table(run.stdout or [], max_bytes)
        run.kill()
    if max_bytes not in metrics:
        sys.exit(f"osu_{name} did not reach {max_bytes} bytes")
    return metrics


def get_errors(predicted: Table, real: Table) -> list[float]:
    return [abs(predicted[size] / real[size] - 1) for size in real]


def print_errors(title: str, errors: list[float]) -> None:
    ninetieth = statistics.quantiles(errors, n=10, method="inclusive")[-1]
    print(f"  {title:<34}{statistics.median(errors):7.1%}{ninetieth:8.1%}", flush=True)


def print_repeats(machine: Path, curves: Curves) -> None:
    repeats = {pairs: read_measured(machine, f"mbw_mr-{pairs}-repeat") for pairs in curves}
    for side, title in enumerate(["  against a second run", "  first run against second"]):
        print_errors(
            title,
            [
                error
                for pairs, pair in curves.items()
                for error in get_errors(pair[side], repeats[pairs])
            ],
        )


def check_machine(options: argparse.Namespace, machine: Path, platform: str) -> Curves:
    """Calibrates, and prints the machine's errors."""
    subprocess.run(
        [
            options.epsim,
            "calibrate",
            "-o",
            platform,
            *(machine / f"osu_{name}.txt" for name in FITTED),
        ],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    print(f"{machine.name:<36} median    90th")
    curves = {
        pairs: (
            run_simulated(options, platform, "mbw_mr", pairs, 1 << 18, []),
            read_measured(machine, f"mbw_mr-{pairs}"),
        )
        for pairs in HELD_OUT
    }
    print_errors(
        "2, 4 and 8 pairs", [error for pair in curves.values() for error in get_errors(*pair)]
    )
    if any(machine.glob("osu_mbw_mr-*-repeat.txt")):
        print_repeats(machine, curves)
    for name, ppn, max_bytes, arguments in OTHERS:
        print_errors(
            name,
            get_errors(
                run_simulated(options, platform, name, ppn, max_bytes, arguments),
                read_measured(machine, name, max_bytes),
            ),
        )
    return curves


def apply_formula(machine: Path, pairs: int) -> Table:
    one, sixteen = read_measured(machine, "mbw_mr-1"), read_measured(machine, "mbw_mr-16")
    return {size: min(pairs * one[size], sixteen[size]) for size in one}


def draw_panel(name: str, curves: Curves) -> str:
    def get_position(size: int, megabytes: float) -> tuple[float, float]:
        rate = megabytes / size
        return 50 + 13 * math.log2(size), 150 - 56 * math.log10(rate)

    parts = [f'<text x="167" y="18" text-anchor="middle" font-weight="bold">{name}</text>']
    for rate in (0.01, 0.1, 1, 10, 100):
        y = get_position(1, rate)[1]
        parts.append(
            f'<path d="M50 {y:.0f}h234" stroke="#ddd"/>'
            f'<text x="44" y="{y + 4:.0f}" text-anchor="end">{rate:g}</text>'
        )
    for size, tokens in ((1, "1 B"), (64, "64 B"), (4096, "4 KiB"), (1 << 18, "256 KiB")):
        x = get_position(size, 1)[0]
        parts.append(f'<text x="{x:.0f}" y="282" text-anchor="middle">{tokens}</text>')
    for pairs, (predicted, real) in curves.items():
        line = " ".join("%.1f,%.1f" % get_position(*point) for point in predicted.items())
        parts.append(f'<polyline points="{line}" fill="none" stroke="{COLOURS[pairs]}"/>')
        parts += [
            f'<circle cx="%.1f" cy="%.1f" r="2.5" fill="{COLOURS[pairs]}"/>' % get_position(*point)
            for point in real.items()
        ]
    return "\n".join(parts)


def draw_plot(machines: dict[Path, Curves]) -> str:
    panels = "".join(
        f'<g transform="translate({310 * i})">{draw_panel(machine.name, curves)}</g>\n'
        for i, (machine, curves) in enumerate(machines.items())
    )
    key = ", ".join(
        f'<tspan fill="{colour}">{pairs} pairs</tspan>' for pairs, colour in COLOURS.items()
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {310 * len(machines) + 10} 316" '
        'font-family="sans-serif" font-size="12">'
        '<rect width="100%" height="100%" fill="#fff"/>\n'
        f'{panels}<text x="50" y="306">Million messages per second by message size, for {key}. '
        "Lines are predicted and dots measured.</text></svg>\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("machines", metavar="MACHINE", nargs="+", type=Path)
    parser.add_argument("--osu", required=True, type=Path, help="programs built with epsim-cc")
    parser.add_argument("--epsim", default=Path(__file__).parents[1] / "build/bin/epsim")
    parser.add_argument("--plot", type=Path, help="an SVG file to write")
    options = parser.parse_args()
    with tempfile.NamedTemporaryFile(suffix=".xml") as platform:
        machines = {
            machine: check_machine(options, machine, platform.name) for machine in options.machines
        }

    print("2, 4 and 8 pairs")
    print_errors(
        "epsim, all machines",
        [
            error
            for curves in machines.values()
            for pair in curves.values()
            for error in get_errors(*pair)
        ],
    )
    by_formula = {
        machine.name: [
            error
            for pairs, (_, real) in curves.items()
            for error in get_errors(apply_formula(machine, pairs), real)
        ]
        for machine, curves in machines.items()
    }
    for name, errors in by_formula.items():
        print_errors(f"formula, {name}", errors)
    print_errors(
        "formula, all machines", [error for errors in by_formula.values() for error in errors]
    )
    if options.plot:
        options.plot.write_text(draw_plot(machines))


if __name__ == "__main__":
    main()
