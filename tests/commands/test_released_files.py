"""Result and platform files that release 0.1.0 wrote open without loss."""

import json
import re
from xml.etree import ElementTree

import pytest
from harness import ROOT, build_program, run_epsim, run_epsim_json

FIXTURES = ROOT / "tests" / "fixtures" / "0.1.0"


def read_fixture(name):
    return json.loads((FIXTURES / name).read_text())


def assert_contains(actual, expected):
    """Checks every value of `expected`; `actual` may have additional keys."""
    if not isinstance(expected, dict):
        assert actual == expected
        return
    for key, value in expected.items():
        assert_contains(actual[key], value)


@pytest.mark.parametrize("names", [["sweep.json"], ["shard-2.json", "shard-1.json"]])
def test_merge_keeps_every_value(names):
    expected = read_fixture("sweep.json")
    merged = run_epsim_json("merge", *(FIXTURES / name for name in names)).json
    assert len(merged["points"]) == len(expected["points"]) == 3
    for actual_point, expected_point in zip(merged["points"], expected["points"]):
        assert_contains(actual_point, expected_point)
    assert merged["verdict"]["best"] == expected["verdict"]["best"]
    for key in ("program", "program_sha256", "axes", "planned", "complete", "skipped"):
        assert merged[key] == expected[key]


@pytest.mark.parametrize("name", ["run.json", "sweep.json", "projected.json"])
def test_memory_reads_the_demand_of_every_point(name):
    source = read_fixture(name)
    projected = run_epsim_json("memory", "--from", FIXTURES / name, "-N 2").json

    def list_application_bytes(document):
        points = document.get("points", [document])
        return [point["memory"]["bytes"]["application"] for point in points]

    assert list_application_bytes(projected) == list_application_bytes(source)


def test_a_calibrated_platform_keeps_every_property():
    path = FIXTURES / "calibrated.xml"
    shown = run_epsim("platform show", path).stdout
    properties = ElementTree.parse(path).findall(".//prop")
    assert len(properties) == 10
    for element in properties:
        first_value = re.escape(element.get("value").split()[0])
        assert re.search(rf"{element.get('id')} +\S*calibrated.xml:\d+ +{first_value}", shown)


def test_a_calibrated_platform_predicts_the_latency_it_was_fitted_to():
    round_count, latency_s = 1000, 1.2e-6
    output = run_epsim(
        "run -q -N 2 --ppn 1 --compute none --wiring full -p",
        FIXTURES / "calibrated.xml",
        build_program("bench/patterns.c"),
        f"pingpong {round_count} 8",
    ).stdout
    assert float(output.split()[1]) == pytest.approx(2 * round_count * latency_s, rel=0.01)
