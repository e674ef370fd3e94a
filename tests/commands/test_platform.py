"""Runs on each kind of SimGrid network, placement, and `epsim platform`."""

import os
import re

import pytest
from harness import ROOT, build_program, run_epsim
from platform_files import (
    HOSTS,
    LINK,
    ROUTE,
    make_cluster,
    make_element,
    make_hwloc,
    make_platform,
    make_prop,
    make_zone,
)


def run_placement(*options, **kwargs):
    """Returns each rank's "host/cores", the first-to-last rank latency in ms, and stderr."""
    result = run_epsim(
        "run --compute none",
        *options,
        build_program("tests/programs/platform/placement.c"),
        **kwargs,
    )
    placement, latency_s = result.stdout.splitlines()
    return placement, float(latency_s) * 1e3, result.stderr


def write_platform(directory, body):
    (directory / "p.xml").write_text(make_platform(body))
    return directory / "p.xml"


def make_route(name, src, dst, **attributes):
    return make_element(name, '<link_ctn id="l"/>', src=src, dst=dst, **attributes)


def make_two_clusters(routing):
    return make_zone(
        LINK
        + make_cluster(radical="0")
        + make_cluster(id="d", prefix="m")
        + make_route("zoneRoute", "c", "d", gw_src="nc_router", gw_dst="m3"),
        routing,
    )


CHAIN = (
    HOSTS
    + '<router id="r"/>'
    + make_route("route", "a", "r")
    + make_route("route", "r", "b")
    + LINK
)
FAT_TREE = dict(radical="0-15", topology="FAT_TREE", topo_parameters="2;4,4;1,2;1,2")


@pytest.mark.parametrize(
    "body, node_count, link_count",
    [
        (make_cluster(), 4, 2),
        (make_cluster(radical="0-999999999"), 2, 2),
        (make_cluster(make_prop("cluster/grows", "yes")), 9, 2),
        (make_cluster(bb_bw="1GBps", bb_lat="1ms"), 2, 3),
        (make_cluster(**FAT_TREE), 4, 2),
        (make_cluster(**FAT_TREE), 5, 4),
        (make_cluster(radical="0-15", topology="TORUS", topo_parameters="4,4"), 11, 4),
        (make_cluster(radical="0-7", topology="DRAGONFLY", topo_parameters="2,1;1,1;2,1;2"), 8, 5),
        (make_zone(HOSTS + LINK + ROUTE), 2, 1),
        (make_zone(CHAIN, "Floyd"), 2, 2),
        (make_zone(CHAIN, "Dijkstra"), 2, 2),
        (
            make_zone(
                CHAIN + make_route("bypassRoute", "a", "b") + make_route("bypassRoute", "b", "a"),
                "Floyd",
            ),
            2,
            1,
        ),
        (
            make_zone(
                '<cabinet id="k" prefix="n" suffix="" radical="1-2" speed="1Gf" '
                'bw="1GBps" lat="1ms"/><backbone id="b" bandwidth="1GBps" latency="1ms"/>',
                "Cluster",
            ),
            2,
            3,
        ),
        (make_two_clusters("Full"), 2, 4),
        (make_two_clusters("Dijkstra"), 5, 2),
        (f"<config>{make_prop('contexts/factory', 'thread')}</config>" + make_cluster(), 2, 2),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_messages_traverse_links_of_route(tmp_path, body, node_count, link_count):
    _, latency_ms, _ = run_placement("-p", write_platform(tmp_path, body), "-N", node_count)
    assert latency_ms == pytest.approx(link_count, abs=0.01)


def test_loopback_link_sets_intranode_latency(tmp_path):
    path = write_platform(tmp_path, make_cluster(core="2", loopback_bw="1GBps", loopback_lat="7ms"))
    assert run_placement("-p", path, "-n 2")[1] == pytest.approx(7, abs=0.01)


def test_set_option_applies_to_links():
    assert run_placement("-N 2 --set link/latency=3ms")[1] == pytest.approx(6, abs=0.01)


@pytest.mark.parametrize(
    "options, placement",
    [
        ("-n 6", "n7/1 n7/1 n7/1 n7/1 n1/2 n1/2"),
        ("-n 4 -N 2 --map-by cyclic", "n7/2 n1/2 n7/2 n1/2"),
        ("-n 3 -t 2", "n7/2 n7/2 n1/4"),
        ("--ppn 3 --bind-to package", "n7/2 n7/2 n7/2"),
        ("--ppn 2 --bind-to none", "n7/4 n7/4"),
    ],
)
def test_placement(tmp_path, options, placement):
    path = write_platform(
        tmp_path, make_cluster(make_prop("node/topology", "package:2 core:2"), radical="7,1-3")
    )
    assert run_placement("-p", path, options)[0] == placement


def test_growing_platform_accepts_any_host_names(tmp_path):
    (tmp_path / "hosts").write_text("cn17\ncn17\nlogin.example.org:1\n")
    placement, _, _ = run_placement("--hostfile", tmp_path / "hosts")
    assert placement == "cn17/28 cn17/28 login.example.org/56"


def test_small_platform_is_oversubscribed_with_warning(tmp_path):
    path = write_platform(tmp_path, make_zone(HOSTS + LINK + ROUTE))
    placement, _, stderr = run_placement("-p", path, "-n 1000")
    assert placement.split() == ["a/1"] * 500 + ["b/1"] * 500
    assert "a is oversubscribed" in stderr


def test_platform_in_manual_runs(tmp_path):
    manual = (ROOT / "docs" / "platforms.md").read_text()
    (tmp_path / "p.xml").write_text(manual.split("```xml\n")[1].split("```")[0])
    assert run_placement("-p", tmp_path / "p.xml", "-N 2")[0] == "node0/128 node1/128"


def test_hwloc_environment_variables_are_ignored():
    environment = os.environ | {"HWLOC_SYNTHETIC": "core:3 pu:1", "HWLOC_XMLFILE": "/dev/null"}
    assert run_placement("-n 2", env=environment)[0] == "node0/28 node0/28"


def test_every_listed_platform_runs():
    rows = [line.split() for line in run_epsim("platform list").stdout.splitlines()[1:]]
    assert ["hdr100", "any", "56", "192", "GiB", "1"] in [row[:6] for row in rows]
    for name, _, cores, *_ in rows:
        assert run_placement("-p", name, "--ppn 2")[0].endswith(f"/{int(cores) // 2}")


def read_shown_properties(*args, **kwargs):
    """Returns {property: (origin, value)}, from `epsim platform show`."""
    text = run_epsim("platform show", *args, **kwargs).stdout
    rows = [re.split(r"\s{2,}", line.strip()) for line in text.splitlines() if line[:2] == "  "]
    return {name: (origin, value) for name, origin, value in rows[1:]}


def test_show_prints_every_value_and_origin(tmp_path):
    write_platform(tmp_path, make_cluster("\n" + make_prop("nic/contexts", "7"), core="3"))
    values = read_shown_properties("p.xml --set nic/count=2", cwd=tmp_path)
    assert values["nic/contexts"] == ("p.xml:5", "7")
    assert values["node/cores"] == ("p.xml:4, core", "3")
    assert values["nic/count"] == ("--set", "2")
    assert values["link/bandwidth"] == ("scaled with the NICs", "2GBps")
    assert values["mpi/wiring"] == ("default", "auto")
    property_rows = run_epsim("platform properties").stdout.splitlines()[1:]
    assert list(values) == [line.split()[0] for line in property_rows]


@pytest.mark.parametrize("version", ["2.0", "3.0"])
def test_imported_platform_is_self_contained(tmp_path, version):
    (tmp_path / "node.xml").write_text(make_hwloc(version))
    run_epsim("platform import node.xml -o p.xml", cwd=tmp_path)
    (tmp_path / "node.xml").unlink()
    values = read_shown_properties(tmp_path / "p.xml")
    assert [values[name][1] for name in ("node/memory", "nic/count", "nic/numa")] == [
        "2GiB",
        "1",
        "1",
    ]
    assert run_placement("-p", tmp_path / "p.xml", "-N 3")[0] == "node0/4 node1/4 node2/4"


def test_import_references_file_of_asymmetric_node(tmp_path):
    (tmp_path / "a&b.xml").write_text(make_hwloc(cores=(1, 3)))
    run_epsim("platform import a&b.xml -o p.xml", cwd=tmp_path)
    assert (
        run_placement("-p", tmp_path / "p.xml", "--ppn 2 --map-by package")[0] == "node0/1 node0/3"
    )


def test_import_from_pipe():
    assert "Package:2" in run_epsim("platform import /dev/stdin", input=make_hwloc()).stdout
    result = run_epsim("platform import /dev/stdin", input=make_hwloc(cores=(1, 3)), status=125)
    assert "save it to a regular file" in result.stderr
    result = run_epsim("platform import /dev/stdin", input="", status=125)
    assert result.stderr == "epsim: /dev/stdin is empty\n"


def test_failed_import_preserves_files(tmp_path):
    (tmp_path / "node.xml").write_text(make_hwloc())
    (tmp_path / "p.xml").write_text("existing")
    run_epsim("platform import node.xml -o ./node.xml", cwd=tmp_path, status=125)
    run_epsim("platform import missing.xml -o p.xml", cwd=tmp_path, status=125)
    assert (tmp_path / "node.xml").read_text() == make_hwloc()
    assert (tmp_path / "p.xml").read_text() == "existing"


@pytest.mark.parametrize(
    "args, message",
    [
        ("", "takes list, show, import or properties"),
        ("lsit", "did you mean 'epsim platform list'?"),
        ("show", "usage: epsim platform show NAME|FILE"),
        ("list --all", "Unknown option --all"),
    ],
)
def test_usage_errors(args, message):
    assert message in run_epsim("platform", args, status=125).stderr
