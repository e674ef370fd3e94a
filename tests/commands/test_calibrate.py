"""epsim calibrate, on OSU output made by simulating a known machine."""

import pytest
from harness import build, epsim
from pytest import approx

SIZES = [1, 8, 64, 512, 4096, 32768, 65536]
TRUTH = ("-p omnipath --set nic/message-rate=20M/s --set nic/context-bandwidth=8GBps "
         "--set nic/cross-package-latency=0s")


def seconds(platform, pairs, pattern, size):
    return float(epsim("run --compute none -N 2 --ppn", pairs, platform,
                       build("tests/programs/net/traffic.c"), pattern, size, 5).stdout)


def rate_table(pairs):
    rows = ""
    for size in SIZES:
        rate = 64 * pairs / seconds(TRUTH, pairs, "window", size)
        rows += f"{size:<10}{rate * size / 1e6:18.2f}{rate:18.2f}\n"
    return ("# OSU MPI Multiple Bandwidth / Message Rate Test v5.6.3\n"
            f"# [ pairs: {pairs} ] [ window size: 64 ]\n# Size     MB/s     Messages/s\n{rows}")


@pytest.fixture(scope="module")
def tables():
    latency = "# OSU MPI Latency Test v5.6.3\n# Size          Latency (us)\n" + "".join(
        f"{size:<10}{seconds(TRUTH, 1, 'pingpong', size) / 2e-6:18.2f}\n" for size in [0] + SIZES)
    return [latency, rate_table(1), rate_table(16)]


def calibrate(folder, texts, *options, **expected):
    paths = [folder / f"résultat {i}.out" for i in range(len(texts))]
    for path, text in zip(paths, texts):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return epsim("calibrate", *paths, *options, **expected)


def test_predicts_pair_counts_that_it_has_not_seen(tmp_path, tables):
    fitted = tmp_path / "fitted.xml"
    report = calibrate(tmp_path, tables, "-o", fitted).stdout
    assert "osu_mbw_mr, 16 pairs" in report and "mpi/recv-overhead" in report
    assert "nic/message-rate" not in report
    for size in (8, 4096, 65536):
        for pairs, pattern, error in [(1, "pingpong", 0.02), (1, "window", 0.02),
                                      (4, "window", 0.06), (16, "window", 0.04)]:
            assert (seconds(f"-p {fitted}", pairs, pattern, size)
                    == approx(seconds(TRUTH, pairs, pattern, size), rel=error))
    epsim("run -N 100 --ppn 1 -p", fitted, build("tests/programs/net/traffic.c"), "halo 8 1")


def label(text, prefix):
    return "".join(prefix(i) + line for i, line in enumerate(text.splitlines(True)))


@pytest.mark.parametrize("save", [
    lambda tables: tables[::-1],
    lambda tables: tables + tables,
    lambda tables: ["job 12 runs\n4711 7\n" + "\n12 3.5 nodes\n".join(tables) + "2 16\nreal 2s"],
    lambda tables: [text.replace("\n64 ", "\n[n1:12] UCX WARN port 1\n64 ") for text in tables],
    lambda tables: [label(text, lambda i: " 0: ") for text in tables],
    lambda tables: [label(text, lambda i: f"[12:00:{i:02}] ") for text in tables],
    lambda tables: [text.replace("\n", "\r\n").encode("utf-16") for text in tables],
    lambda tables: [text.rstrip().encode("utf-8-sig") for text in tables],
    lambda tables: [text.replace(" ", "\N{NO-BREAK SPACE}") for text in tables],
    lambda tables: [text.replace(".", ",") for text in tables],
    lambda tables: [text.replace("# Size", "# Datatype: MPI_CHAR.\n# Size") for text in tables],
    lambda tables: tables + ["# OSU MPI Allreduce Latency Test v5.6.3\n4 5.23\n8 5.17\n"],
    lambda tables: tables + ["# OSU MPI-CUDA Latency Test v5.6.3\n"
                             "# Send Buffer on DEVICE (D) and Receive Buffer on DEVICE (D)\n8 9.1"],
])
def test_output_as_people_have_it(tmp_path, tables, save):
    assert calibrate(tmp_path, save(tables)).stdout == calibrate(tmp_path, tables).stdout


@pytest.mark.parametrize("chosen, assumed", [
    (0, "mpi/send-overhead"), (1, "lat, nic/latency"), (2, "mpi/send-overhead")])
def test_one_benchmark_is_enough(tmp_path, tables, chosen, assumed):
    fitted = tmp_path / "fitted.xml"
    assert assumed in calibrate(tmp_path, [tables[chosen]], "-o", fitted).stdout
    pairs, pattern = [(1, "pingpong"), (1, "window"), (16, "window")][chosen]
    assert (seconds(f"-p {fitted}", pairs, pattern, 4096)
            == approx(seconds(TRUTH, pairs, pattern, 4096), rel=0.05))


@pytest.mark.parametrize("slowed, assumed", [(1, False), (30, True)])
def test_a_run_that_cannot_be_fitted_settles_nothing(tmp_path, tables, slowed, assumed):
    both_ways = "# OSU MPI Bi-Directional Bandwidth Test v5.6.3\n" + "".join(
        f"{size} {2 * size / (0.47 * slowed):.2f}\n" for size in (8, 64, 512))
    report = calibrate(tmp_path, tables + [both_ways], "-o", tmp_path / "fitted.xml").stdout
    assert ("mpi/recv-overhead" in report) == assumed


LATENCY = "# OSU MPI Latency Test v5.6.3\n"
RATE = "# OSU MPI Multiple Bandwidth / Message Rate Test v5.6.3\n"


def test_has_a_core_for_each_pair(tmp_path):
    text = RATE + "# [ pairs: 96 ] [ window size: 64 ]\n8 800.00 100000000.00\n"
    assert 'core="96"' in calibrate(tmp_path, [text]).stdout
    assert 'core="128"' in calibrate(tmp_path, [text], "--cores 128").stdout
    assert "from 96" in calibrate(tmp_path, [text], "--cores 8", status=125).stderr


@pytest.mark.parametrize("texts, message", [
    ([], "no OSU output given"),
    ([""], "has no title"),
    ([b"\x7fELF\0\0"], "not a text file"),
    ([LATENCY + "mpirun: error\n"], "out:1: no row"),
    ([LATENCY + "8 0.00\n"], "out:2: '8 0.00': no network"),
    ([LATENCY + "8 -1.5\n"], "out:2"),
    ([LATENCY + "8 nan\n"], "out:2"),
    ([LATENCY + "8 1,234.50\n"], "out:2"),
    ([LATENCY + "8 1.00\n16 1.00\n8 1.00\n"], "out:4: '8 1.00': sizes must rise"),
    ([LATENCY + "8 1.50\n", LATENCY + "8 0.20\n"], "inside a node"),
    ([RATE + "8 1.00 125000.00\n"], "pairs: N"),
    ([RATE + "# [ pairs: 0 ] [ window size: 64 ]\n"], "pairs go from 1"),
    ([RATE + "# [ pairs: 2 ] [ window size: varied ]\n"], "window size varies"),
    (["# OSU MPI Bi-Directional Bandwidth Test\n8 1.00\n"], "alone is not enough"),
    ([(LATENCY + "8 1.00\n") * 5000], "the limit is 4096"),
])
def test_bad_input_gets_one_line_and_destroys_nothing(tmp_path, texts, message):
    output = tmp_path / "kept.xml"
    output.write_text("kept")
    done = calibrate(tmp_path, texts, "-o", output, status=125)
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert output.read_text() == "kept"


def test_never_overwrites_measurements(tmp_path, tables):
    first = tmp_path / "first.out"
    first.write_text(tables[0])
    assert "overwrite" in calibrate(tmp_path, tables[1:], "-o", first, status=125).stderr
    assert first.read_text() == tables[0]
