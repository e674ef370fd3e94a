"""Host files, mpiexec command lines, lstopo files and SMPI platforms as users have them."""

import subprocess

import pytest
from harness import BUILD, build_program, run_epsim, run_epsim_json
from platform_files import make_cluster, make_element, make_hwloc, make_platform, make_prop
from test_platform import read_shown_properties, run_placement

PLACEMENT_SOURCE = "tests/programs/platform/placement.c"


@pytest.mark.parametrize(
    "text, options, expected_hosts",
    [
        ("a\nb\na\n", "", "a b a"),
        ("a\nb\na\n", "-n 2", "a b"),
        ("a\nb\na\nc\n", "-N 2", "a b a"),
        ("a:2\nb\n", "-n 7", "a a b a a b a"),
        ("a:2 ifhn=a-ib\nb : 1 user=x\n", "", "a a b"),
        ("a slots=2\nb slots=1\na slots=1\n", "", "a a a b"),
        ("a slots=3\nb slots=1\nc slots=3\n", "-n 6 --map-by cyclic", "a b c a c a"),
        ("a:4\nb:4\nc:4\n", "-n 2 --map-by cyclic", "a b"),
        ("n[08-10,7],x\n", "--ppn 1", "n08 n09 n10 n7 x"),
        ("r[1-2]n[1-2]-ib\n", "--ppn 1", "r1n1-ib r1n2-ib r2n1-ib r2n2-ib"),
        ("a, b\n", "-n 3 -t 28", "a a b"),
        ("a*2,b\n", "", "a a b"),
        ("a 2\nb\t1\n", "", "a a b"),
        ("a 2 all.q@a UNDEFINED\nb 1 all.q@b UNDEFINED\n", "", "a a b"),
    ],
)
def test_host_file_placement(tmp_path, text, options, expected_hosts):
    (tmp_path / "hosts").write_text(text)
    placement = run_placement("--hostfile", tmp_path / "hosts", options)[0]
    assert [item.split("/")[0] for item in placement.split()] == expected_hosts.split()


def run_mpiexec(directory, options, program):
    command = [BUILD / "lib/epsim/bin/mpiexec", "--compute=none", "-q", *options.split(), program]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(
    "options, expected_placement",
    [
        ("-np 3 -ppn 2", "node0/28 node0/28 node1/56"),
        ("-n2 -npernode 1 --oversubscribe --mca btl self", "node0/56 node1/56"),
        ("-N 2 -n 4", "node0/28 node0/28 node1/28 node1/28"),
        ("-N2 -ppn 1", "node0/56 node1/56"),
        ("--nodes 2", "node0/56 node1/56"),
        ("-f hosts -n 3", "a/28 a/28 b/56"),
        ("-hostfile hosts --map-by node -n 3", "a/28 b/56 a/28"),
        ("-H a,b,a", "a/28 b/56 a/28"),
        ("-hosts a:2,b", "a/28 a/28 b/56"),
        ("-n 3 --map-by socket:PE=28", "node0/28 node0/28 node1/56"),
        ("-n 3 --map-by socket:PE=28 -x OMP_NUM_THREADS=1", "node0/28 node0/28 node1/56"),
        ("-n 3 --map-by ppr:1:socket --bind-to none", "node0/56 node0/56 node1/56"),
        ("-n 3 --map-by ppr:2:node -p laptop -bind-to socket", "node0/8 node0/8 node1/8"),
    ],
)
def test_mpiexec_placement(tmp_path, options, expected_placement):
    (tmp_path / "hosts").write_text("a:2\nb:2\n")
    result = run_mpiexec(tmp_path, options, build_program(PLACEMENT_SOURCE))
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines()[0] == expected_placement


def test_mpiexec_sets_environment_and_directory(tmp_path):
    (tmp_path / "main.c").write_text(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\nint main(void) {"
        'printf("%s %s %s %s", getenv("A"), getenv("B"), getenv("C"), getcwd(0, 0)); }'
    )
    (tmp_path / "work").mkdir()
    options = "-x A=1 -x HOME -genv B 2 -env C=3 --json out.json -wdir work"
    result = run_mpiexec(tmp_path, options, build_program(tmp_path / "main.c"))
    assert result.stdout.strip() == f"1 2 3 {tmp_path}/work", result.stderr
    assert (tmp_path / "out.json").exists()


@pytest.mark.parametrize(
    "options, message",
    [
        ("--map-by socket:span", "--map-by: the modifier 'span' is not supported"),
        ("-n 6 -N 2", "-N 2 is ambiguous: write --nodes 2 for the node count"),
        ("-N 1 -H a,b", "or -npernode 1 for the processes per node"),
        ("-N4", "-N 4 is ambiguous"),
        ("--map-by ppr:2", "write ppr:COUNT:LEVEL"),
        ("--map-by core:PE=0", "'0' is not a count"),
        ("--rankfile ranks", "unknown option --rankfile"),
        ("-wdir missing", "cannot enter missing"),
    ],
)
def test_mpiexec_rejects_unsupported_options(tmp_path, options, message):
    result = run_mpiexec(tmp_path, options, build_program(PLACEMENT_SOURCE))
    assert result.returncode == 125 and message in result.stderr


def import_node(directory, body, cache_kib=None):
    """Imports one core with 1 GiB of RAM and the objects `body`, and returns its properties."""
    sets = dict(cpuset="0x1", complete_cpuset="0x1", nodeset="0x1", complete_nodeset="0x1")
    core = make_element("object", type="PU", os_index=0, **sets)
    core = make_element("object", core, type="Core", **sets)
    for depth, size_kib in (cache_kib or {}).items():
        attributes = dict(depth=depth, cache_size=size_kib << 10, cache_type=0, **sets)
        core = make_element("object", core, type=f"L{depth}Cache", **attributes)
    numa = make_element("object", type="NUMANode", os_index=0, local_memory=1 << 30, **sets)
    nodeset = "0x3" if "NUMANode" in body else "0x1"
    sets |= dict(nodeset=nodeset, complete_nodeset=nodeset)
    machine = make_element("object", numa + body + core, type="Machine", **sets)
    (directory / "node.xml").write_text(make_element("topology", machine, version="2.0"))
    run_epsim("platform import node.xml -o p.xml", cwd=directory)
    return {name: row[1] for name, row in read_shown_properties(directory / "p.xml").items()}


ETHERNET = ("0200 [8086:1521]", 2, None)
SLINGSHOT = ("0200 [17db:0501]", 2, None)
INFINIBAND, INFINIBAND_DOWN = ("0207 [15b3:101b]", 3, 4), ("0207 [15b3:101b]", 3, 1)
ROCE, ROCE_DOWN = ("0200 [15b3:1017]", 3, 4), ("0200 [15b3:1017]", 3, 1)


@pytest.mark.parametrize(
    "cards, expected_count",
    [
        ([ETHERNET, SLINGSHOT, SLINGSHOT, ROCE], 2),
        ([ROCE, ROCE, INFINIBAND], 1),
        ([INFINIBAND, INFINIBAND_DOWN, INFINIBAND], 2),
        ([ROCE, ROCE_DOWN, ROCE, INFINIBAND_DOWN], 2),
        ([INFINIBAND_DOWN, INFINIBAND_DOWN, ETHERNET], 2),
        ([ETHERNET, ETHERNET], 1),
    ],
)
def test_import_counts_the_nics_that_mpi_uses(tmp_path, cards, expected_count):
    body = ""
    for bus, (pci_type, osdev_type, state) in enumerate(cards, 1):
        port = f'<info name="Port1State" value="{state}"/>' if state else ""
        device = make_element("object", port, type="OSDev", osdev_type=osdev_type)
        attributes = dict(pci_busid=f"0000:0{bus}:00.0", pci_type=pci_type + " [0000:0000] 00")
        body += make_element("object", device, type="PCIDev", **attributes)
    assert import_node(tmp_path, body)["nic/count"] == str(expected_count)


@pytest.mark.parametrize("subtype, expected_memory", [("GPUMemory", "1GiB"), ("HBM", "3GiB")])
def test_import_excludes_gpu_memory(tmp_path, subtype, expected_memory):
    sets = dict(cpuset="0x1", complete_cpuset="0x1", nodeset="0x2", complete_nodeset="0x2")
    numa = make_element(
        "object", type="NUMANode", subtype=subtype, os_index=1, local_memory=2 << 30, **sets
    )
    assert import_node(tmp_path, numa)["node/memory"] == expected_memory


def test_import_with_coreless_memory_is_self_contained(tmp_path):
    sets = dict(cpuset="0x0", complete_cpuset="0x0", nodeset="0x2", complete_nodeset="0x2")
    numa = make_element("object", type="NUMANode", os_index=1, local_memory=2 << 30, **sets)
    values = import_node(tmp_path, make_element("object", numa, type="Group", **sets))
    assert (values["node/memory"], values["node/topology"]) == ("1GiB", "[NUMANode] Core:1 PU:1")


@pytest.mark.parametrize("cache_kib, expected_l3", [({2: 512, 3: 8192}, "8MiB"), ({2: 512}, "0B")])
def test_import_reads_cache_sizes(tmp_path, cache_kib, expected_l3):
    values = import_node(tmp_path, "", cache_kib)
    assert (values["node/l2-cache"], values["node/l3-cache"]) == ("512KiB", expected_l3)
    assert "Caches: L2 512 KiB per core" in run_epsim("platform show", tmp_path / "p.xml").stdout


def write_smpi_platform(directory, settings, body=""):
    config = make_element("config", "".join(make_prop(*item) for item in settings.items()))
    (directory / "p.xml").write_text("\n " + make_platform(config + make_cluster(body)))
    return directory / "p.xml"


def test_smpi_settings_are_property_defaults(tmp_path):
    settings = {
        "smpi/os": "1000:5e-6:0;0:1e-6:1e-9",
        "smpi/send-is-detached-thresh": "4096",
        "smpi/init": "0.5",
        "smpi/test": "1e-6",
    }
    path = write_smpi_platform(tmp_path, settings, make_prop("mpi/poll-cost", "7ns"))
    values = {name: row[1] for name, row in read_shown_properties(path).items()}
    assert values["mpi/send-overhead"] == "0:1us 1000:2us 1001:5us 1073741824:5us"
    assert values["mpi/eager-limit"] == "4096"
    assert (values["mpi/init-time"], values["mpi/poll-cost"]) == ("500ms", "7ns")


def test_smpi_settings_without_equivalent_are_reported(tmp_path):
    path = write_smpi_platform(tmp_path, {"network/model": "SMPI", "smpi/bw-factor": "0:0.9"})
    placement, _, stderr = run_placement("-p", path, "-N 2")
    assert placement == "n0/1 n1/1"
    assert "ignores the settings network/model, smpi/bw-factor" in stderr


@pytest.mark.parametrize(
    "options, expected",
    [("", ("none", 4)), ("--compute measured --compute-scale 1", ("measured", 1))],
)
def test_smpi_compute_settings_are_option_defaults(tmp_path, options, expected):
    settings = {"smpi/simulate-computation": "no", "smpi/host-speed": "4Gf"}
    path = write_smpi_platform(tmp_path, settings)
    result = run_epsim_json("run", "-N 2 -p", path, options, build_program(PLACEMENT_SOURCE))
    assert (result.json["config"]["compute"], result.json["config"]["compute_scale"]) == expected


def test_blank_lines_before_declaration_preserve_line_numbers(tmp_path):
    (tmp_path / "p.xml").write_text("\r\n\n" + make_platform(make_cluster(bw="fast")))
    assert "p.xml:6: bw" in run_epsim("platform show p.xml", cwd=tmp_path, status=125).stderr
    (tmp_path / "node.xml").write_text("\n" + make_hwloc())
    assert "Package:2" in run_epsim("platform import node.xml", cwd=tmp_path).stdout
