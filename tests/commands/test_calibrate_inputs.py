"""The formats that `epsim calibrate` reads besides OSU's tables between two nodes."""

import re

import pytest
from harness import build_program, run_epsim
from pytest import approx
from test_calibrate import LATENCY_HEADER, measure_round_time_s, run_calibrate

CSV_HEADER = "benchmark,nodes,ppn,bytes,t_avg_us\n"
LATENCIES_US = {8: 2.0, 1024: 2.2, 65536: 12.5, 2000000: 210.0}
OSU_LATENCY = LATENCY_HEADER + "".join(f"{size} {us:.2f}\n" for size, us in LATENCIES_US.items())
IMB_PINGPONG = (
    "# Benchmarking PingPong \n# #processes = 2 \n#----\n #bytes #repetitions t[usec] Mbytes/sec\n"
    + "".join(f" {size} 1000 {us:.2f} {size / us:.2f}\n" for size, us in LATENCIES_US.items())
)
CSV_PINGPONG = CSV_HEADER + "".join(
    f"PingPong,2,1,{size},{us:.2f}\n" for size, us in LATENCIES_US.items()
)


def get_property(platform, name):
    return " ".join(re.search(f'id="{name}" value="([^"]*)"', platform).group(1).split())


def write_platform(directory, texts, *options):
    path = directory / "fitted.xml"
    run_calibrate(directory, texts, "-o", path, *options)
    return path


@pytest.mark.parametrize(
    "text",
    [
        IMB_PINGPONG,
        CSV_PINGPONG,
        "Latencies of May\n\n" + CSV_PINGPONG.replace(",", ";").replace(".", ",") + ";;;;\n",
        CSV_PINGPONG.upper().replace(",", "\t"),
        re.sub(r"[^,\n]+", r'"\g<0>"', CSV_PINGPONG),
        CSV_HEADER + "".join(CSV_PINGPONG.splitlines(True)[:0:-1]),
        "note," + CSV_PINGPONG.replace("\nP", '\n"a, b",P'),
    ],
)
def test_each_format_gives_the_same_platform(tmp_path, text):
    expected = run_calibrate(tmp_path, [OSU_LATENCY]).stdout
    assert run_calibrate(tmp_path, [text]).stdout == expected


def test_size_that_is_no_power_of_two_is_fitted(tmp_path):
    path = write_platform(tmp_path, [OSU_LATENCY])
    assert measure_round_time_s(f"-p {path}", 1, "pingpong", 2000000) == approx(420e-6, rel=0.02)


@pytest.mark.parametrize(
    "text, message",
    [
        (LATENCY_HEADER + "8 2.00 Pass\n16 2.00 Fail\n", ":3: '16 2.00 Fail': the validation"),
        (LATENCY_HEADER + "8 2.00\n16 [n1] UCX WARN 2.00\n", ":3: '16 [n1] UCX WARN 2.00'"),
        (LATENCY_HEADER + "8 2.00\n[n1] WARN16 2.00\n", ":3: '[n1] WARN16 2.00'"),
        (CSV_PINGPONG + "Scan,2,1,8,3.0\n", ":6: 'Scan,2,1,8,3.0': calibration has no model"),
        (OSU_LATENCY + "# OSU MPI Allreduce Latency Test\n8 3.00\n", ":6: the placement"),
    ],
)
def test_unused_row_is_reported(tmp_path, text, message):
    assert message in run_calibrate(tmp_path, [text]).stderr


@pytest.mark.parametrize(
    "text, message",
    [
        (CSV_HEADER + "PingPong,0,1,8,2.0\n", ":2: nodes is '0'"),
        (CSV_HEADER + "PingPong,2,1,1.024,2.0\n", ":2: bytes is '1.024'"),
        (CSV_HEADER + 'PingPong,2,1,8,"1,024"\n', ":2: t_avg_us is '1,024'"),
        (CSV_HEADER + "PingPong,2,1,8,2,5\n", ":2: the row has more fields"),
        (CSV_HEADER + "PingPong,2,1,8\n", ":2: t_avg_us is ''"),
        ("benchmark,nodes,bytes,t_avg_us\n", "0 columns named 'ppn'"),
        ("# epsim: nodes=two\n" + OSU_LATENCY, ":1: '# epsim: nodes=two'"),
        ("Triad: 12000.0 0.1 0.1 0.1\n", "Total memory required"),
    ],
)
def test_invalid_row_is_an_error(tmp_path, text, message):
    assert message in run_calibrate(tmp_path, [text], status=125).stderr


def test_latency_and_bidirectional_bandwidth_fit_closely(tmp_path):
    sizes = [2**power for power in range(23)]
    latency = LATENCY_HEADER + "".join(f"{size} {15 + size / 8000:.2f}\n" for size in sizes)
    bidirectional = "# OSU MPI Bi-Directional Bandwidth Test\n" + "".join(
        f"{size} {128 * size / max(64 * 1.2, 15 + 64 * size / 8000):.2f}\n" for size in sizes
    )
    report = run_calibrate(tmp_path, [latency, bidirectional], "-o", tmp_path / "out.xml").stdout
    assert float(re.search(r"osu_bibw +\d+ +([\d.]+)%", report).group(1)) < 5


def test_window_is_given_or_reported_as_assumed(tmp_path):
    rate = 8 / (7 * 0.5 + 2 * 2.0)
    texts = [OSU_LATENCY, f"# OSU MPI Bandwidth Test\n8 {8 * rate:.2f}\n16 {16 * rate:.2f}\n"]
    assert "a window of 64" in run_calibrate(tmp_path, texts).stdout
    platform = run_calibrate(tmp_path, texts, "--window 8").stdout
    assert "a window of 64" not in platform
    overhead_ns = re.search(r"([\d.]+)ns", get_property(platform, "mpi/send-overhead")).group(1)
    assert float(overhead_ns) == approx(500, rel=0.02)
    assert run_calibrate(tmp_path, [texts[0], "# epsim: window=8\n" + texts[1]]).stdout == platform


@pytest.mark.parametrize(
    "text",
    [
        "# epsim: nodes=1\n" + OSU_LATENCY,
        IMB_PINGPONG.replace("#----", "# ( 30 additional processes waiting in MPI_Barrier)"),
        CSV_PINGPONG.replace(",2,1,", ",2,16,"),
    ],
)
def test_run_inside_a_node_calibrates_shared_memory(tmp_path, text):
    path = write_platform(tmp_path, [text])
    program = build_program("tests/programs/net/traffic.c")
    for size_bytes, latency_us in LATENCIES_US.items():
        result = run_epsim("run --compute none -n 2 -p", path, program, "pingpong", size_bytes, 5)
        assert float(result.stdout) == approx(2e-6 * latency_us, rel=0.02)


def make_stream_output(thread_count, total_mebibytes, megabytes_per_s):
    return (
        f"Total memory required = {total_mebibytes:.1f} MiB (= 0.2 GiB).\n"
        f"Number of Threads requested = {thread_count}\n"
        f"Number of Threads counted = {thread_count}\n"
        "Function    Best Rate MB/s  Avg time     Min time     Max time\n"
        "Copy:           99999.9     0.1     0.1     0.1\n"
        f"Triad:          {megabytes_per_s:.1f}     0.1     0.1     0.1\n"
    )


def test_stream_sets_bandwidth_tables(tmp_path):
    runs = [(16, 900, 120e3), (1, 900, 11e3), (4, 900, 40e3), (1, 6, 25e3), (4, 6, 90e3)]
    texts = [make_stream_output(*run) for run in runs + [(4, 1, 300e3)]]
    topology = "--set 'node/topology=package:2 [numa] l3:1 core:8 pu:1'"
    result = run_calibrate(tmp_path, ["".join(texts)], topology)
    assert get_property(result.stdout, "node/memory-bandwidth") == "1:11GBps 4:40GBps 8:60GBps"
    assert get_property(result.stdout, "node/l3-bandwidth") == "1:25GBps 4:90GBps"
    assert "node/l2-cache" in result.stderr
    path = write_platform(tmp_path, texts[:1], "--cores 16")
    assert "16:120GBps" in run_epsim("platform show", path).stdout
