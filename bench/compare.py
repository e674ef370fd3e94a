"""Times epsim, beside SMPI or native execution where either can run the case, as Markdown tables.
"""

import argparse
import json
import math
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

BENCH_DIRECTORY = Path(__file__).resolve().parent
BIN = Path(os.environ.get("EPSIM_BUILD", BENCH_DIRECTORY.parent / "build")).resolve() / "bin"
CLUSTER = shlex.quote(str(BENCH_DIRECTORY / "cluster.xml"))
EPSIM = shlex.quote(str(BIN / "epsim"))

SMPI_TIMEOUT_S = 20

SPEED_CASES = [
    (2, "pingpong 300000 8"),
    (64, "halo 1000 1024"),
    (1024, "halo 20 1024"),
    (256, "uneven 20 131072"),
    (1024, "allreduce 20 8"),
    (256, "alltoall 2 1024"),
    (256, "taskfarm 400 64"),
    (4096, "allreduce 1 8"),
]
# Rounds and words, small and large, on 64 processes.
MPI_FEATURES = {
    "barrier": ("20 1", "2000 1"),
    "bcast": ("2000 1", "40 131072"),
    "reduce": ("2000 1", "20 131072"),
    "allreduce": ("1000 1", "10 131072"),
    "scan": ("100 1", "4 16384"),
    "gather": ("2000 1", "100 4096"),
    "scatter": ("2000 1", "100 4096"),
    "allgather": ("100 1", "10 4096"),
    "alltoall": ("100 1", "10 4096"),
    "reduce_scatter": ("100 1", "4 4096"),
    "strided": ("2000 8", "20 65536"),
    "put": ("50 1", "5 65536"),
    "polling": ("200 1", "20 65536"),
    "queue": ("200 10", "1 2000"),
    "split": ("20 4", "2000 4"),
    "ring": ("500 2048", "20 131072"),
    "testall": ("200 16", "200 1024"),
    "waitany": ("200 10", "1 2000"),
}
# Rounds at the large size; the small one has a hundredth of them.
LOCAL_FEATURES = {
    "threads": 20000,
    "regions": 20000,
    "barriers": 50000,
    "chunks": 2000000,
    "locks": 2000000,
    "atomics": 20000000,
    "spins": 20000,
    "tasks": 500000,
    "allocation": 10000000,
    "large_allocation": 1000,
    "clocks": 5000000,
    "printing": 1000000,
    "compute": 300000,
}


# Options and arguments, small and large.
APPLICATIONS = {
    "amg": [
        ("-N 2 -n 64 -t 1", "-P 4 4 4 -n 12 12 12"),
        ("-N 2 -n 64 -t 1", "-P 4 4 4 -n 24 24 24"),
        ("-n 512 -t 1", "-P 8 8 8 -n 8 8 8"),
    ],
    "comd": [
        ("-n 8 -t 1", "-i 2 -j 2 -k 2 -x 12 -y 12 -z 12 -N 10"),
        ("-n 216 -t 1", "-i 6 -j 6 -k 6 -x 36 -y 36 -z 36 -N 10"),
    ],
    "lulesh": [("-n 8 -t 1", "-s 10 -i 20"), ("-n 216 -t 1", "-s 10 -i 20")],
    "cloverleaf": [("-n 4 -t 1", ""), ("-n 256 -t 1", "")],
}
CLOVERLEAF_INPUT = """*clover
state 1 density=0.2 energy=1.0
state 2 density=1.0 energy=2.5 geometry=rectangle xmin=0.0 xmax=4.0 ymin=0.0 ymax=4.0
x_cells=512
y_cells=512
xmin=0.0
ymin=0.0
xmax=8.0
ymax=8.0
end_step=20
*endclover
"""
# The sizes of `features ring` that `copy` compares with memcpy: processes, rounds and words.
COPY_CASES = [(64, 2000, 2048), (64, 400, 16384), (64, 60, 131072), (8, 30, 2097152)]


class Settings(argparse.Namespace):
    parts: list[str]
    repeats: int
    cpu_time: bool
    application: list[list[str]]


settings = Settings()


def read_clock() -> float:
    if not settings.cpu_time:
        return time.perf_counter()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Cost(NamedTuple):
    seconds: float
    mib: float


def measure_command(command: str, repeats: int = 3, timeout_s: int = 3600) -> Cost:
    """The minimum time of a whole command, or infinity, and its peak resident memory."""
    limit = ["prlimit", f"--cpu={timeout_s}"] if settings.cpu_time else ["timeout", str(timeout_s)]
    costs = []
    for _ in range(min(repeats, settings.repeats)):
        start = read_clock()
        done = subprocess.run(
            [*limit, "/usr/bin/time", "-o", "peak", "-f%M", *shlex.split(command)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        seconds = read_clock() - start
        if done.returncode and seconds >= 0.95 * timeout_s:
            return Cost(math.inf, math.inf)
        if done.returncode:
            sys.exit(f"{command}\nfailed with status {done.returncode}:\n{done.stderr[-2000:]}")
        costs.append(Cost(seconds, int(Path("peak").read_text()) / 1024))
    return min(costs)


def time_epsim(procs: int, program: str, options: str = "--compute none") -> Cost:
    ppn = 1 if procs == 2 else 16
    return measure_command(f"{EPSIM} run -p {CLUSTER} -n {procs} --ppn {ppn} {options} ./{program}")


def time_smpi(
    procs: int, program: str, options: str = "--cfg=smpi/simulate-computation:no"
) -> Cost:
    ppn = 1 if procs == 2 else 16
    Path("hosts").write_text("".join(f"n{rank // ppn}\n" for rank in range(procs)))
    return measure_command(
        f"smpirun -np {procs} -platform {CLUSTER} -hostfile hosts {options} "
        "--cfg=smpi/privatization:dlopen --cfg=smpi/allreduce:rdb "
        f"--cfg=smpi/alltoall:pair --cfg=smpi/host-speed:1Gf ./smpi-{program}",
        timeout_s=SMPI_TIMEOUT_S,
    )


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_header(*headings: str) -> None:
    print()
    print_row(*headings)
    print("|---" * len(headings) + "|")


def report_speed() -> None:
    print_header(
        "Processes",
        "Case",
        "epsim s",
        "SMPI s",
        "Ratio",
        "Ratio, measured compute",
        "epsim MiB",
        "SMPI MiB",
    )
    ratios = []
    for procs, case in SPEED_CASES:
        program = f"patterns {case}"
        epsim_cost, reference_cost = time_epsim(procs, program), time_smpi(procs, program)
        ratios.append(
            (
                reference_cost.seconds / epsim_cost.seconds,
                time_smpi(procs, program, "").seconds / time_epsim(procs, program, "").seconds,
            )
        )
        print_row(
            procs,
            f"`{case}`",
            f"{epsim_cost.seconds:.3f}",
            f"{reference_cost.seconds:.2f}",
            *(f"{ratio:.1f}" for ratio in ratios[-1]),
            f"{epsim_cost.mib:.0f}",
            f"{reference_cost.mib:.0f}",
        )
    print_row(
        "",
        "Geometric mean",
        "",
        "",
        *(f"{statistics.geometric_mean(column):.1f}" for column in zip(*ratios)),
        "",
        "",
    )


def time_default_platform(options: str, program: str, repeats: int = 1) -> Cost:
    return measure_command(f"{EPSIM} run {options} ./{program}", repeats)


def report_sizes(cases: list[tuple[str, str, int]]) -> None:
    print_header("Run", "Shape", "s", "MiB")
    for options, program, repeats in cases:
        cost = time_default_platform(options, program, repeats)
        print_row(f"`{program}`", f"`{options}`", f"{cost.seconds:.3f}", f"{cost.mib:.0f}")


def report_scale() -> None:
    report_sizes(
        [
            ("-n 2 -t 1", "features barrier 0 1", 20),
            ("-N 4096 --ppn 16", "patterns allreduce 1 8", 1),
            ("-N 8192 --ppn 1 -t 32", "features endpoints 1 32", 1),
        ]
    )


def report_largest() -> None:
    report_sizes(
        [
            ("-N 16384 --ppn 16", "patterns allreduce 1 8", 1),
            ("-N 32768 --ppn 1 -t 32", "features endpoints 1 32", 1),
        ]
    )


def report_copy() -> None:
    print_header("Processes", "Rounds", "Message KiB", "epsim s", "`memcpy` s", "Ratio")
    for procs, rounds, words in COPY_CASES:
        epsim_s = time_epsim(procs, f"features ring {rounds} {words}").seconds
        copy_s = measure_command(f"./native-copy {procs} {rounds} {words}").seconds
        print_row(
            procs,
            rounds,
            words // 128,
            f"{epsim_s:.3f}",
            f"{copy_s:.3f}",
            f"{epsim_s / copy_s:.2f}",
        )


def measure_program_share(command: str, program: str) -> float:
    """The fraction of the processor time of `command` that is spent in the code of `program`."""
    subprocess.run(
        ["perf", "record", "-q", "-o", "samples", "-F", "500", *shlex.split(command)],
        capture_output=True,
        check=True,
    )
    samples = subprocess.check_output(
        ["perf", "script", "-i", "samples", "-F", "ip,dso"], text=True
    ).splitlines()
    return sum(sample.endswith(f"/{program})") for sample in samples) / len(samples)


def report_applications() -> None:
    print_header("Program", "Shape", "Arguments", "s", "MiB", "In the program's code")
    Path("clover.in").write_text(CLOVERLEAF_INPUT)
    for name, path in settings.application:
        shutil.copy(path, name)
        for options, arguments in APPLICATIONS[name]:
            command = f"{EPSIM} run {options} ./{name} {arguments}"
            cost = measure_command(command, 1)
            share = f"{measure_program_share(command, name):.0%}" if shutil.which("perf") else ""
            print_row(
                name,
                f"`{options}`",
                f"`{arguments}`" if arguments else "",
                f"{cost.seconds:.2f}",
                f"{cost.mib:.0f}",
                share,
            )


def report_growth() -> None:
    def format_psets(count: int) -> str:
        return "-n 16 " + " ".join(f"--pset app://{i}=0-15" for i in range(count))

    cases: list[tuple[str, int, Callable[[int], tuple[str, str]]]] = [
        ("Ranks, ring", 6553, lambda n: (f"-n {n} -t 1", "features ring 10 1")),
        ("Ranks, `MPI_Comm_split`", 6553, lambda n: (f"-n {n} -t 1", "features split 1 2")),
        ("Ranks, endpoint creation", 6553, lambda n: (f"-n {n} -t 1", "features endpoints 1 2")),
        (
            "Ranks, `MPI_Comm_create_from_group`",
            6553,
            lambda n: (f"-n {n} -t 1", "features sets 1 1"),
        ),
        ("Messages", 10000, lambda n: ("-n 64", f"features ring {n} 1")),
        ("Queue depth", 50000, lambda n: ("-n 2", f"features queue 1 {n}")),
        ("`MPI_Waitany` requests", 50000, lambda n: ("-n 2", f"features waitany 1 {n}")),
        ("Communicators", 2000, lambda n: ("-n 16", f"features split {n} 2")),
        ("Sets", 1000, lambda n: (format_psets(n), "features sets 1 1")),
    ]
    print_header("Ten times the", "From", "s", "s at ten times", "Time ratio", "Memory ratio")
    for name, count, case in cases:
        small, large = (time_default_platform(*case(n), 2) for n in (count, 10 * count))
        print_row(
            name,
            count,
            f"{small.seconds:.2f}",
            f"{large.seconds:.2f}",
            f"{large.seconds / small.seconds:.1f}",
            f"{large.mib / small.mib:.1f}",
        )


def format_comparison(epsim_cost: Cost, reference_cost: Cost) -> list[str]:
    if reference_cost.seconds == math.inf:
        return [f"{epsim_cost.seconds:.3f}", f"over {SMPI_TIMEOUT_S}", ""]
    return [
        f"{epsim_cost.seconds:.3f}",
        f"{reference_cost.seconds:.3f}",
        f"{reference_cost.seconds / epsim_cost.seconds:.1f}",
    ]


def report_breadth() -> None:
    print_header("Feature", *["Rounds, words", "epsim s", "SMPI s", "Ratio"] * 2)
    for name, sizes in MPI_FEATURES.items():
        cells = []
        for size in sizes:
            program = f"features {name} {size}"
            cells += [
                size.replace(" ", ", "),
                *format_comparison(time_epsim(64, program), time_smpi(64, program)),
            ]
        print_row(f"`{name}`", *cells)
    cells = []
    for rounds in (10, 1000):
        program = f"patterns halo {rounds} 1024"
        cells += [
            f"{rounds}, 128",
            *format_comparison(
                time_epsim(64, program, "--compute none --trace trace"),
                time_smpi(
                    64, program, "--cfg=smpi/simulate-computation:no -trace -trace-file trace"
                ),
            ),
        ]
    print_row("`halo`, traced", *cells)


def report_local() -> None:
    print_header("Feature", "Rounds", "epsim s", "Native s", "Ratio", "epsim s at a hundredth")
    for name, rounds in LOCAL_FEATURES.items():
        program = f"local {name} {rounds}"
        print_row(
            f"`{name}`",
            rounds,
            *format_comparison(
                time_default_platform("", program, 3), measure_command(f"./native-{program}")
            ),
            f"{time_default_platform('', f'local {name} {rounds // 100}', 3).seconds:.3f}",
        )


def write_cluster(nodes: int, topology: str = "") -> str:
    path = Path(f"cluster-{nodes}-{len(topology)}.xml")
    path.write_text(
        f'<platform version="4.1"><cluster id="c" prefix="n" suffix="" speed="1Gf" '
        f'radical="0-{nodes - 1}" bw="10GBps" lat="1us" {topology}/></platform>'
    )
    return f"run -p {path} -N {nodes} --ppn 1 -t 1 ./features barrier 0 1"


def write_fat_tree(side: int) -> str:
    return write_cluster(
        side**3,
        'topology="FAT_TREE" ' f'topo_parameters="3;{side},{side},{side};1,{side},{side};1,1,1"',
    )


def write_osu(repeats: int) -> str:
    sizes = [1 << power for power in range(23)]
    text = "# OSU MPI Latency Test v5.6.3\n# Size Latency (us)\n"
    text += "".join(f"{size} {1 + size / 1e4:.2f}\n" for size in sizes)
    for pairs in (1, 16):
        text += (
            "# OSU MPI Multiple Bandwidth / Message Rate Test v5.6.3\n"
            f"# [ pairs: {pairs} ] [ window size: 64 ]\n# Size MB/s Messages/s\n"
        )
        rates = {size: min(5e6 * pairs, 1e10 / size) for size in sizes}
        for size, rate in rates.items():
            text += f"{size} {size * rate / 1e6:.2f} {rate:.2f}\n"
    Path(f"osu-{repeats}").write_text(text * repeats)
    return f"calibrate osu-{repeats} -o fitted-{repeats}.xml"


def write_sweep() -> str:
    measure_command(
        f"{EPSIM} sweep -N 2,4,8,16 --ppn 16 -t 1 --compute none --json sweep.json "
        "./patterns halo 20 1024",
        1,
    )
    return "sweep.json"


def report_commands() -> None:
    cases: list[tuple[str, int, int, Callable[[int], str]]] = [
        ("An empty program on a flat cluster: nodes", 100, 65536, write_cluster),
        ("The same on a fat tree: nodes", 64, 4096, lambda n: write_fat_tree(round(n ** (1 / 3)))),
        ("`calibrate`: repeats of 3 tables", 1, 100, write_osu),
        (
            "`memory`, 256 endpoints per node: nodes",
            4,
            1000000,
            lambda n: f"memory -N {n} --ppn 1 -t 256 -e 256",
        ),
        (
            "`run --report` of `halo 20 1024`: processes",
            16,
            4096,
            lambda n: f"run -n {n} --report page.html ./patterns halo 20 1024",
        ),
        (
            "`run --profile` of the same",
            16,
            4096,
            lambda n: f"run -n {n} --profile ./patterns halo 20 1024",
        ),
        (
            "`run --otf2` of the same",
            16,
            1024,
            lambda n: f"run -n {n} --otf2 otf2-{n} ./patterns halo 20 1024",
        ),
        (
            "`project` from a sweep of 2 to 16 nodes: nodes",
            32,
            100000,
            lambda n: f"project --from {write_sweep()} -N {n}",
        ),
        (
            "`sweep --report` of small points: points",
            4,
            100,
            lambda n: f"sweep -n 2-{n + 1} -t 1 --compute none --fresh --report page.html "
            "./features ring 1 1",
        ),
    ]
    print_header("Command", "Small", "s", "Large", "s")
    for name, small, large, case in cases:
        print_row(
            name,
            *(
                cell
                for size in (small, large)
                for cell in (size, f"{measure_command(f'{EPSIM} {case(size)}').seconds:.3f}")
            ),
        )


def measure_scores(arguments: str) -> list[float]:
    """The minimum score of each point over several sweeps, which removes the host's noise."""
    scores = []
    for _ in range(min(3, settings.repeats)):
        measure_command(f"{EPSIM} sweep --fresh --json sweep.json {arguments}", 1)
        points = json.loads(Path("sweep.json").read_text())["points"]
        scores.append([point["rank"]["score"] for point in points])
    return [min(point_scores) for point_scores in zip(*scores)]


def report_replay() -> None:
    job, platforms = "-N 2 --ppn 1 -t 16", "-p hdr100,edr,slingshot,omnipath"
    print_header(
        "Program", "Direct run, s", "Sweep, s", "Direct runs", "Replay, s", "Recording, KiB"
    )
    for program in ["./jacobi 16 20", "./jacobi 128 60"]:
        direct = measure_command(f"{EPSIM} run {job} {program}")
        sweep = measure_command(
            f"{EPSIM} sweep --fresh {job} {platforms} -e 1,2,4,8,16 {program}", 2
        )
        measure_command(f"{EPSIM} run {job} --record jacobi.rec {program}", 1)
        print_row(
            f"`{program[2:]}`",
            f"{direct.seconds:.2f}",
            f"{sweep.seconds:.2f}",
            f"{sweep.seconds / direct.seconds:.1f}",
            f"{measure_command(f'{EPSIM} run jacobi.rec').seconds:.3f}",
            Path("jacobi.rec").stat().st_size // 1024,
        )
    print_header("Program", *(f"{name}, replayed / direct" for name in platforms[3:].split(",")))
    for program in ["./jacobi 24 30", "./jacobi 56 15", "./jacobi 200 5"]:
        arguments = f"{job} {platforms} -j 1 --repeat 1 {program}"
        pairs = zip(measure_scores(arguments), measure_scores(f"--no-replay {arguments}"))
        print_row(f"`{program[2:]}`", *(f"{replayed / direct:.3f}" for replayed, direct in pairs))


def compile_programs() -> None:
    for compiler, prefix, names in [
        ([str(BIN / "epsim-cc"), "-fopenmp"], "", ["patterns", "features", "local", "jacobi"]),
        (["smpicc"], "smpi-", ["patterns", "features"]),
        (["gcc", "-fopenmp"], "native-", ["local", "copy"]),
    ]:
        for name in names:
            subprocess.run(
                [*compiler, "-O2", BENCH_DIRECTORY / f"{name}.c", "-o", prefix + name], check=True
            )


def main() -> None:
    parts = {
        "speed": report_speed,
        "scale": report_scale,
        "largest": report_largest,
        "copy": report_copy,
        "applications": report_applications,
        "growth": report_growth,
        "breadth": report_breadth,
        "local": report_local,
        "commands": report_commands,
        "replay": report_replay,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; default: speed scale")
    parser.add_argument("--repeats", type=int, default=20, help="the most runs of each case")
    parser.add_argument(
        "--cpu-time", action="store_true", help="report user plus system time, for a busy host"
    )
    parser.add_argument(
        "--application",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "PATH"),
        help=f"a program built with epsim's wrappers; NAME is one of {', '.join(APPLICATIONS)}",
    )
    parser.parse_args(namespace=settings)
    selected = settings.parts or ["speed", "scale"]
    unknown = {*selected} - parts.keys() | {
        name for name, _ in settings.application
    } - APPLICATIONS.keys()
    if unknown:
        parser.error(f"unknown part or application: {', '.join(sorted(unknown))}")
    if "applications" in selected and not settings.application:
        parser.error("the part `applications` needs at least one --application")
    settings.application = [[name, os.path.abspath(path)] for name, path in settings.application]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        compile_programs()
        for name in selected:
            parts[name]()


if __name__ == "__main__":
    main()
