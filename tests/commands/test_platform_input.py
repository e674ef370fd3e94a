"""Platforms, hwloc files and host files: encoding variants work; invalid input is rejected."""

import resource

import pytest
from harness import build_program, run_epsim
from platform_files import (
    HOSTS,
    LINK,
    ROUTE,
    make_cluster,
    make_hwloc,
    make_platform,
    make_prop,
    make_zone,
)

PLACEMENT_SOURCE = "tests/programs/platform/placement.c"
NESTED_ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


def make_prop_cluster(name, value):
    return make_cluster(make_prop(name, value))


def connect_clusters(second_cluster, gateway):
    return make_zone(
        make_cluster(id="c", radical="0")
        + second_cluster
        + LINK
        + f'<zoneRoute src="c" dst="d" gw_src="nc_router" gw_dst="{gateway}">'
        '<link_ctn id="l"/></zoneRoute>'
    )


BAD_FILES = [
    ("", "p.xml is empty"),
    ("nodes: 4\n", "p.xml:1: bad XML: Start tag expected"),
    (make_platform(make_cluster())[:-20], "bad XML"),
    (make_platform("<!-- caf\udce9 -->"), "p.xml:4: bad XML: Input is not proper UTF-8"),
    (
        make_platform("<zone id='z' routing='Full'>"),
        "p.xml:5: bad XML: Opening and ending tag mismatch",
    ),
    (
        f'<!DOCTYPE platform [<!ENTITY e0 "x">{NESTED_ENTITIES}]><platform version="&e12;"/>',
        "entities are never expanded",
    ),
    (
        '<!DOCTYPE platform [<!ENTITY e SYSTEM "p.xml">]><platform>&e;</platform>',
        "entities are never expanded",
    ),
    (make_platform(make_cluster(speed="&fast;")), "Entity 'fast' not defined"),
    (make_platform("<zone>" * 5000), "bad XML: Excessive depth"),
    (make_hwloc(), "this is an hwloc file, not a platform; convert it with `epsim platform"),
    ('<platform version="3"/>', "version '3' of the format is not supported"),
]

BAD_PLATFORMS = [
    ("", "p.xml:3: the platform has no host"),
    ("<clustre/>", "p.xml:4: 'clustre' is not an element of <platform>; did you mean cluster?"),
    (make_cluster(cores="4"), "'cores' is not an attribute of <cluster>; did you mean core?"),
    (make_cluster(bw=""), "<cluster> lacks bw"),
    (make_cluster(topology="FATTREE"), "did you mean FAT_TREE?"),
    (make_cluster(id="x" * 300), "id is longer than the limit"),
    (make_cluster(core="1b"), "p.xml:4: core: '1b' has an unknown unit"),
    (make_cluster(core="0"), "core: '0' is too small; the minimum is 1"),
    (make_cluster(core="2.5"), "'2.5' is not an integer"),
    (make_cluster(core="1000000"), "core: '1000000' is too large"),
    (make_cluster(bw="10GB"), "bw: '10GB' has an unknown unit; write a bandwidth such as 12.5GBps"),
    (make_cluster(bw="12,5GBps"), "has a comma in its number"),
    (make_cluster(bw="0Bps"), "bw: '0Bps' is too small"),
    (make_cluster(lat="-1us"), "lat: '-1us' is negative"),
    (make_cluster(lat="1e30s"), "lat: '1e30s' is too large"),
    (make_cluster(speed="0f"), "speed: '0f' is too small"),
    (make_cluster(speed="2,5Gf"), "speed: '2,5Gf' has a comma in its number"),
    (make_cluster(radical="9-0"), "radical: the range '9-0' is descending; write 0-9"),
    (make_cluster(radical="0-3,2"), "radical: 2 is listed twice"),
    (make_cluster(radical="0-99999999999"), "radical: 99999999999 is too large"),
    (make_cluster(radical="0"), "the run needs 2 nodes but p.xml has 1"),
    (make_cluster(bb_lat="1us"), "the backbone has a latency but no bandwidth; add bb_bw"),
    (make_cluster(sharing_policy="FATPIPE"), "use SHARED or SPLITDUPLEX"),
    (make_cluster(topo_parameters="2,2"), "topo_parameters do not apply to a flat cluster"),
    (make_cluster(topology="TORUS", topo_parameters="2,0"), "do not describe a TORUS"),
    (make_cluster(topology="TORUS", topo_parameters="3,2"), "describe 6 hosts but radical lists 4"),
    (make_cluster(topology="TORUS", topo_parameters="9999,9999,9999"), "more than the limit"),
    (
        make_cluster(topology="TORUS", topo_parameters="2,2", bb_bw="1GBps"),
        "a TORUS has no backbone",
    ),
    (make_cluster(topology="FAT_TREE", topo_parameters="2;4;1;1"), "do not describe a FAT_TREE"),
    (
        make_cluster(topology="DRAGONFLY", topo_parameters="4,1;1,1;1,1;1"),
        "more groups than routers",
    ),
    (
        make_prop_cluster("nic/bandwith", "1GBps"),
        "unknown property 'nic/bandwith'; did you mean nic/bandw",
    ),
    (make_prop_cluster("nic_count", "2"), "did you mean nic/count?"),
    (make_prop_cluster("mpi/send-overhead", "150"), "mpi/send-overhead: '150' has no unit"),
    (make_prop_cluster("mpi/wiring", "mesh"), "'mesh' is not one of full, on-demand"),
    (make_prop_cluster("mpi/async-progress", "maybe"), "'maybe' is neither yes nor no"),
    (
        make_prop_cluster("nic/bandwidth", "8B:1GBps 2GBps"),
        "'2GBps' is not a table entry of the form SIZE:VALUE",
    ),
    (make_prop_cluster("nic/bandwidth", "1KiB:1GBps 1024:2GBps"), "two entries for 1 KiB"),
    (make_prop_cluster("nic/numa", "1"), "'1' is not a NUMA node"),
    (
        make_cluster(make_prop("nic/count", "1") + make_prop("nic/count", "2")),
        "nic/count is already set",
    ),
    (
        make_prop_cluster("node/topology", "two sockets"),
        "neither a file nor an hwloc synthetic string",
    ),
    (make_prop_cluster("node/topology", "pack:99999 core:99999"), "is too large; the limits are"),
    (make_prop_cluster("node/topology", "gone.xml"), "cannot read gone.xml: No such file"),
    (
        make_cluster(make_prop("node/topology", "core:8"), core="4"),
        "the topology has 8 cores but the node's core count is 4",
    ),
    (make_zone(make_prop("cluster/grows", "yes") + HOSTS), "only a flat <cluster> can grow"),
    (make_zone(HOSTS), "there is no route from 'a' to 'b'; add a <route> to zone 'z'"),
    (make_zone(HOSTS, "Floyd"), "there is no route from 'a' to 'b'"),
    (make_zone(HOSTS, "Cluster"), "there is no route from 'a'; give it a <host_link>"),
    (
        make_zone(HOSTS + LINK + ROUTE.replace(">", ' symmetrical="NO">', 1)),
        "no route from 'b' to 'a'",
    ),
    (make_cluster(radical="0") + make_cluster(id="d", prefix="m"), "put both in one <zone>"),
    (make_zone(HOSTS + LINK + ROUTE + ROUTE), "there is already a route from 'a' to 'b'"),
    (
        make_zone(HOSTS + LINK + ROUTE.replace('"l"', '"ll"')),
        "there is no link 'll'; did you mean l?",
    ),
    (
        make_zone(HOSTS + LINK + ROUTE.replace('"b"', '"bb"')),
        "dst 'bb' is not directly in zone 'z'",
    ),
    (make_zone(HOSTS + '<route src="a" dst="b"/>'), "the route has no link"),
    (
        make_zone(HOSTS + LINK.replace("/>", ' sharing_policy="SPLITDUPLEX"/>') + ROUTE),
        "add direction",
    ),
    (make_zone(HOSTS + HOSTS), "'a' is already declared on line 4"),
    (
        make_zone(make_cluster() + make_cluster(id="d", radical="3-5")),
        "host 'n3' is declared twice",
    ),
    (
        make_zone(HOSTS + make_cluster()),
        "a zone contains either hosts and routers or zones and clusters",
    ),
    (
        connect_clusters(make_cluster(id="d", prefix="m"), "n0"),
        "gw_dst 'n0' is not a host or router in 'd'",
    ),
    (
        connect_clusters(
            make_cluster(id="d", prefix="m", topology="TORUS", topo_parameters="4"), "md_router"
        ),
        "only a flat cluster has a router",
    ),
    (make_zone(HOSTS, "Vivaldi"), "'Vivaldi' is not supported: latency from coordinates"),
    (make_zone('<host id="a" speed="1Gf" state_file="f"/>'), "'state_file' is not supported"),
    ('<trace id="t" periodicity="1">0 1</trace>' + make_cluster(), "'trace' is not supported"),
    (
        f"<config>{make_prop('netwrk/model', 'SMPI')}</config>" + make_cluster(),
        "netwrk/model: SimGrid has no such setting",
    ),
    (
        make_zone(LINK.replace("/>", f">{make_prop('nic/count', '2')}</link>")),
        "no effect inside <link>",
    ),
    (
        make_zone("".join(f'<host id="h{n}" speed="1Gf"/>' for n in range(3000)), "Floyd"),
        "the limit for its routing is 2048",
    ),
]

BAD_HWLOC = [
    (make_platform(make_cluster()), "node.xml:3: an hwloc file begins with <topology>"),
    (make_hwloc()[:900], "bad XML"),
    (make_hwloc(version="9.0"), "hwloc format '9.0' is not supported"),
    ('<topology version="2.0"/>', "hwloc reports an inconsistent topology"),
    (make_hwloc().replace(' complete_cpuset="0x1"', ""), "hwloc reports an inconsistent topology"),
    (make_hwloc().replace('"PU" os_index="3"', '"PU" os_index="4000000000"'), "needs an os_index"),
]

BAD_HOST_FILES = [
    ("# none\n", "hosts lists no host"),
    ("node0\ncn/4\n", "hosts:2: 'cn/4' is not a host name"),
    ("cn[4-1]\n", "hosts:1: '4-1' is not an ascending range"),
    ("cn[1-4\n", "has an empty or unclosed range"),
    ("r[1-99999]n[1-99999]\n", "exceeds the limit of 1048576 hosts"),
    ("node0:0\n", "hosts:1: '0' is not a slot count"),
    ("node0 slots=-1\n", "'-1' is not a slot count"),
    ("node0 node1\n", "'node1' is not a valid key; write one host per line"),
    ("node0\n", "the run needs 2 nodes but hosts has 1"),
    ("node0\0node1", "hosts is not a text file"),
]

BAD_OPTIONS = [
    ("-p hdr10", "there is no file or built-in platform 'hdr10'; did you mean hdr100?"),
    ("-p ./", "cannot read ./: Is a directory"),
    ("-p /dev/zero", "/dev/zero is larger than the limit of 32 MiB"),
    ("--hostfile /dev/zero", "/dev/zero is larger than the limit of 32 MiB"),
    ("--set nic/cont=2", "did you mean nic/count?"),
    ("--set nic/count=0", "--set nic/count: '0' is too small"),
    ("-N 2 --ppn 2 -n 7", "-N 2 and --ppn 2 are inconsistent with -n 7"),
    ("-N 500000", "exceed the limit"),
]


def limit_resources():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def assert_run_rejected(directory, options, message):
    original_paths = sorted(directory.iterdir())
    result = run_epsim(
        "run",
        options,
        build_program(PLACEMENT_SOURCE),
        status=125,
        cwd=directory,
        timeout=30,
        preexec_fn=limit_resources,
    )
    assert message in result.stderr
    assert result.stderr.count("\n") == 1 and not result.stdout
    assert sorted(directory.iterdir()) == original_paths


def parametrize_cases(table):
    return pytest.mark.parametrize("text, message", table, ids=[row[1] for row in table])


@parametrize_cases(BAD_FILES + [(make_platform(body), message) for body, message in BAD_PLATFORMS])
def test_invalid_platform(tmp_path, text, message):
    (tmp_path / "p.xml").write_text(text, errors="surrogateescape")
    assert_run_rejected(tmp_path, "-p p.xml -N 2", message)


@parametrize_cases(BAD_HWLOC)
def test_invalid_hwloc_file(tmp_path, text, message):
    (tmp_path / "node.xml").write_text(text)
    assert_run_rejected(tmp_path, "--set node/topology=node.xml", message)


@parametrize_cases(BAD_HOST_FILES)
def test_invalid_host_file(tmp_path, text, message):
    (tmp_path / "hosts").write_text(text)
    assert_run_rejected(tmp_path, "--hostfile hosts -N 2", message)


def test_host_missing_from_fixed_platform(tmp_path):
    (tmp_path / "p.xml").write_text(make_platform(make_cluster()))
    (tmp_path / "hosts").write_text("n0\nn4\n")
    assert_run_rejected(
        tmp_path,
        "-p p.xml --hostfile hosts",
        "hosts:2: platform p.xml has no host 'n4'; use the platform's host names, such as n0",
    )


@parametrize_cases(BAD_OPTIONS)
def test_invalid_option(tmp_path, text, message):
    assert_run_rejected(tmp_path, text, message)


FILE_ENCODERS = {
    "utf-8-bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "latin-1": lambda text: text.replace('"1.0"?', '"1.0" encoding="latin1"?').encode("latin-1"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "indented": lambda text: text.replace("\n", "\n  ").encode(),
    "no-doctype": lambda text: "\n".join(
        line for line in text.splitlines() if not line.startswith(("<!D", "<?"))
    ).encode(),
}


def run_with_encoding(directory, encode):
    directory.mkdir()
    body = "<!-- caf\u00e9 -->" + make_prop_cluster("node/topology", "n\u00f6de 1.xml")
    (directory / "p.xml").write_bytes(encode(make_platform(body)))
    (directory / "n\u00f6de 1.xml").write_bytes(encode(make_hwloc()))
    (directory / "hosts").write_bytes(encode("n2:2 # caf\u00e9\nn0 slots=1\n"))
    return run_epsim(
        "run --compute none -p",
        directory / "p.xml",
        "--hostfile",
        directory / "hosts",
        build_program(PLACEMENT_SOURCE),
    ).stdout


@pytest.mark.parametrize("encoding", FILE_ENCODERS)
def test_file_encodings_give_same_result(tmp_path, encoding):
    expected_output = run_with_encoding(tmp_path / "clean", str.encode)
    assert expected_output.startswith("n2/2 n2/2 n0/4\n")
    assert (
        run_with_encoding(tmp_path / "mes donn\u00e9es", FILE_ENCODERS[encoding]) == expected_output
    )
