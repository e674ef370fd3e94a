"""Measured compute. The bandwidths are so low that they, and not the host, decide the times."""

import random
import subprocess

import pytest
from harness import EPSIM_CC, build_program, run_epsim, run_epsim_json

MIB = 1 << 20
NODE = {
    "node/cores": "8",
    "node/topology": "package:2 [numa] l3:1 core:4 pu:1",
    "node/l2-cache": "512KiB",
    "node/l3-cache": "8MiB",
    "node/l3-bandwidth": "1:400MBps 4:1600MBps",
    "node/memory-bandwidth": "1:100MBps 2:200MBps",
    "node/remote-slowdown": "1.5",
}


def run_kernel(shape, arguments, **properties):
    settings = {**NODE, **{f"node/{k.replace('_', '-')}": v for k, v in properties.items()}}
    options = " ".join(f"--set '{name}={value}'" for name, value in settings.items())
    program = build_program("tests/programs/compute/kernels.c", "-O2")
    return run_epsim_json("run", "-N 1", shape, options, program, arguments)


def time_kernel(shape, arguments, **properties):
    return float(run_kernel(shape, arguments, **properties).stdout)


@pytest.mark.parametrize(
    "processes, threads, expected_mbps",
    [(1, 1, 100), (1, 2, 200), (1, 4, 200), (1, 8, 400), (8, 1, 400), (2, 4, 400)],
)
def test_triad_reaches_the_bandwidth_of_its_numa_nodes(processes, threads, expected_mbps):
    time_s = time_kernel(f"--ppn {processes} -t {threads}", "triad 4096", l3_cache="2MiB")
    assert processes * threads * 12 * MIB / time_s == pytest.approx(expected_mbps * 1e6, rel=0.1)


@pytest.mark.parametrize("binding, expected_mbps", [("close", 200), ("spread", 400)])
def test_openmp_binding_selects_the_numa_nodes(monkeypatch, binding, expected_mbps):
    monkeypatch.setenv("OMP_PROC_BIND", binding)
    time_s = time_kernel("--ppn 1 -t 4 --bind-to none", "triad 4096", l3_cache="2MiB")
    assert 4 * 12 * MIB / time_s == pytest.approx(expected_mbps * 1e6, rel=0.1)


def test_data_that_fits_in_a_cache_is_faster():
    in_l3_s = time_kernel("--ppn 8 -t 1", "triad 600", l3_cache="32MiB")
    assert 3 * 600 * 1024 / in_l3_s == pytest.approx(400e6, rel=0.15)
    assert time_kernel("--ppn 8 -t 1", "triad 60") < in_l3_s / 10 / 3


def test_serial_first_touch_leaves_one_numa_node_for_all_threads():
    ratio = time_kernel("-t 8", "serial-touch 4096") / time_kernel("-t 8", "triad 4096")
    assert ratio == pytest.approx((4 + 4 * 1.5) / 4, rel=0.1)


def test_threads_share_one_copy_of_read_only_data_in_l3():
    threads_s = time_kernel("--ppn 2 -t 4", "shared-read 768")
    assert time_kernel("--ppn 8 -t 1", "shared-read 3072") > 2 * threads_s


@pytest.mark.parametrize("kernel, transfer_count", [("copy", 2), ("allocation", 1), ("calloc", 1)])
def test_copies_and_fills_use_bandwidth_without_reading_the_destination(kernel, transfer_count):
    expected_s = 4 * transfer_count * 8 * MIB / (200e6 * 4 / 3)
    assert time_kernel("--ppn 8 -t 1", f"{kernel} 8192") == pytest.approx(expected_s, rel=0.1)


def test_core_time_and_transfers_overlap_partly():
    """At this bandwidth the two times are similar; the run reports both."""
    properties = {"memory_bandwidth": "1:40GBps", "l3_cache": "1MiB", "page_fault_time": "0s"}
    compute = run_kernel("--ppn 1 -t 1", "triad 16384", **properties).json["compute"]
    transfer_s = compute["memory_traffic_bytes"] / (40e9 * 4 / 3)
    expected_s = (compute["core_s"] ** 4 + transfer_s**4) ** 0.25
    assert compute["total_s"] == pytest.approx(expected_s, rel=0.05)


def test_memory_bound_option_replaces_the_contention_model():
    time_s = time_kernel("--ppn 8 -t 1 --memory-bound 0", "triad 4096")
    assert 12 * MIB / time_s == pytest.approx(100e6, rel=0.1)


@pytest.mark.parametrize("kib, faulted_pages", [(4096, 0), (40960, 10240)])
def test_only_blocks_that_glibc_maps_anew_cause_page_faults(kib, faulted_pages):
    time_s = time_kernel("--ppn 2 -t 1", f"allocation {kib}", page_fault_time="1s")
    assert time_s == pytest.approx(faulted_pages, rel=0.02, abs=1)


def test_arithmetic_is_not_memory_bound():
    compute = run_kernel("--ppn 8 -t 1", "arithmetic 0").json["compute"]
    assert compute["memory_traffic_bytes"] == 0
    assert compute["core_s"] == pytest.approx(compute["total_s"], rel=1e-3)


def test_load_imbalance_is_kept():
    """Both times come from one run, so they use the same rate for the loop."""
    result = run_kernel("--ppn 8 -t 1", "imbalanced 0")
    mean_round_s = result.json["compute"]["total_s"] / 8 / 7
    assert float(result.stdout) / mean_round_s == pytest.approx(3 / (10 / 8), rel=0.4)


def test_time_in_the_kernel_for_io_is_not_computation():
    """The host generates 112 MiB of random bytes, which takes it over 50 ms."""
    compute = run_kernel("-t 1", "read 1024", memory_bandwidth="1000GBps").json["compute"]
    assert compute["timed_s"] < 0.005 and compute["core_s"] < 0.01


def test_page_faults_of_the_shared_heap_are_not_computation():
    """The host clears 175 MiB, which takes it over 10 ms."""
    assert run_kernel("-t 1", "heap-growth 0").json["compute"]["timed_s"] < 0.005


@pytest.mark.parametrize("kernel", ["library", "callback"])
def test_uninstrumented_code_is_timed_and_reported(kernel):
    result = run_kernel("-t 1", f"{kernel} 0")
    assert result.json["compute"]["timed_s"] > 0.9 * result.json["compute"]["core_s"] > 0
    assert "% uninstrumented and timed on the host" in result.stderr


def generate_loop(rng, index):
    """Returns a function with a random counted loop, which may wrap around or not execute."""
    kind = rng.choice(["int", "long", "unsigned", "unsigned long", "unsigned char", "short"])
    step = rng.choice([1, 1, 2, 3, 8])
    limit = {"unsigned char": 240, "short": 30000}.get(kind, 60000)
    start, end = 9, rng.choice([0, 9, 10, rng.randrange(limit), limit])
    header = rng.choice(
        [
            f"{kind} i = start; i < end; i += {step}",
            f"{kind} i = start; i <= end; i += {step}",
            f"{kind} i = end; i > start; i -= {step}",
            f"{kind} i = end; i >= start; i -= {step}",
            "unsigned short i = start; i != (unsigned short)end; i += 7",
        ]
    )
    body = rng.choice(
        [
            "sum = sum * 31 + i;",
            "data[i] += sum ^ i;",
            "sum += data[data[i] % 65536];",
            "if (data[i] & 1) sum += i; else data[i] ^= sum;",
            "memset(data + i % 64, i, i % 5000); sum += data[70];",
            "switch (flag + data[i] % 9) { case 0: sum++; break; case 2: sum *= 3; continue;"
            "case 3: return; case 4: sum ^= i; break; case 5: case 7: data[i] += sum; }",
            "if (!setjmp(jump)) longjmp(jump, 1); data[i]++;",
            "void *target = i & 1 ? &&odd : &&even; goto *target; odd: sum++; even: sum *= 3;",
        ]
    )
    return (
        f"[[gnu::noipa]] void run_{index}({kind} start, {kind} end)"
        f"{{ for ({header}) {{ {body} }} }}",
        f'run_{index}({start}, {end}); printf("%lu %lu\\n", sum, data[sum % 65536]);',
    )


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O3 -funroll-loops -march=native", "-O2 -flto"])
def test_instrumented_loops_compute_what_native_ones_do(flags, tmp_path):
    rng = random.Random(flags)
    functions, calls = zip(*(generate_loop(rng, index) for index in range(60)))
    source = tmp_path / "loops.c"
    source.write_text(
        "#include <setjmp.h>\n#include <stdio.h>\n#include <string.h>\n"
        "unsigned long sum = 1, data[65536]; jmp_buf jump; volatile int flag;\n"
        + "\n".join(functions)
        + f"\nint main(void) {{ {' '.join(calls)} }}\n"
    )
    for compiler, name in (("gcc", "native"), (EPSIM_CC, "simulated")):
        command = [compiler, *flags.split(), "-g", "-fchecking=2", source, "-o", tmp_path / name]
        subprocess.run(command, check=True)
    expected = subprocess.check_output(tmp_path / "native", text=True)
    assert len(set(expected.splitlines())) > 20
    for mode in ("measured", "none"):
        assert run_epsim(f"run -n 1 --compute {mode}", tmp_path / "simulated").stdout == expected
