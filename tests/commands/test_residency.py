"""Pages that never become resident are reported, and do not count against a node's RAM."""

import ctypes
import json

import pytest
from harness import build_program, run_epsim_json

MIB = 1 << 20
NO_LIBRARY_MEMORY = "--set memory/process=0B --set memory/context=0B"
PR_SET_THP_DISABLE = 41


def disable_huge_pages():
    ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)


def run_scenario(options, scenario, *flags, **kwargs):
    program = build_program("tests/programs/memory/residency.c", *flags)
    return run_epsim_json(
        "run",
        NO_LIBRARY_MEMORY,
        options,
        program,
        scenario,
        preexec_fn=disable_huge_pages,
        **kwargs,
    )


def get_allocated_and_resident_mib(result):
    memory = result.json["memory"]
    peak_bytes = memory["node_peak_bytes"]
    return round(peak_bytes / MIB), round((peak_bytes - memory["untouched_bytes"]) / MIB)


@pytest.mark.parametrize("compute", ["none", "measured"])
@pytest.mark.parametrize(
    "scenario, process_count, expected_mib",
    [
        ("leaked", 2, (8192, 16)),
        ("freed", 1, (256, 8)),
        ("read", 1, (64, 0)),
        ("resized", 1, (256, 16)),
        ("untouched-then-written", 1, (256, 40)),
        ("written-then-untouched", 1, (256, 40)),
        ("reused-by-host", 3, (32, 16)),
        ("received", 2, (128, 24)),
        ("received-then-resized", 2, (272, 40)),
        ("partly-unmapped", 1, (256, 8)),
        ("remapped", 1, (256, 16)),
        ("discarded", 1, (256, 8)),
        ("committed", 1, (256, 8)),
    ],
)
def test_resident_peak(scenario, process_count, expected_mib, compute):
    result = run_scenario(f"-n {process_count} -t 1 --compute {compute}", scenario)
    assert get_allocated_and_resident_mib(result) == expected_mib


def test_static_array():
    result = run_scenario("-n 2 -t 1", "none", "-DGLOBAL_MIB=512")
    assert get_allocated_and_resident_mib(result) == (1024, 16)


def test_aborted_run():
    assert get_allocated_and_resident_mib(run_scenario("-n 1", "aborted", status=3)) == (256, 8)


@pytest.mark.parametrize("ram, expected_fits", [("17MiB", True), ("15MiB", False)])
def test_fits_compares_resident_peak_with_ram(ram, expected_fits):
    result = run_scenario(f"-n 2 -t 1 --set node/memory={ram}", "leaked")
    assert result.json["memory"]["fits"] == expected_fits
    assert "less 7.98 GiB untouched" in result.stderr


def test_projection_keeps_untouched_fraction(tmp_path):
    path = tmp_path / "run.json"
    program = build_program("tests/programs/memory/residency.c")
    path.write_text(json.dumps(run_epsim_json("run", "-n 1 -t 1", program, "leaked").json))
    memory = run_epsim_json("memory", "-N 100 --ppn 56 --from", path).json["memory"]
    assert memory["fits"] and memory["untouched_bytes"] > 223 << 30
    memory = run_epsim_json("memory", "--ppn 56 --process-bytes 4GiB --from", path).json["memory"]
    assert not memory["fits"] and memory["untouched_bytes"] == 0


def test_summary_and_page_show_untouched_and_full_wiring_totals(tmp_path):
    result = run_scenario(f"-N 2 --ppn 2 -t 1 --report {tmp_path}/run.html", "leaked")
    [line] = [line for line in result.stderr.splitlines() if line.startswith("  memory  ")]
    assert "untouched" in line and "full wiring: 8 GiB" in line
    assert line.removeprefix("  memory").strip() in (tmp_path / "run.html").read_text()
