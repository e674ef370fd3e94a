"""The layers, and the agreement between mpi.h, the library and the manual."""

import collections
import graphlib
import json
import re
import subprocess

from harness import BUILD, ROOT

# In the order of the build, which docs/architecture.md repeats.
LAYERS = (
    ["include"]
    + [
        name
        for name in re.findall(r"add_subdirectory\((.*)\)", (ROOT / "CMakeLists.txt").read_text())
        if name not in ("sim/cc/plugin", "tests")
    ]
    + ["sim/cc"]
)
MAX_DIRECTORY_FILES = 22


def list_sources():
    return sorted(
        path for top in ("sim", "models", "traces") for path in (ROOT / top).rglob("*.[ch]")
    )


def list_includes():
    for path in list_sources():
        for name in re.findall(r'^#include ["<](.*\.h)[">]', path.read_text(), re.MULTILINE):
            yield str(path.relative_to(ROOT)), name


def get_layer_index(path):
    return next(i for i, layer in enumerate(LAYERS) if path.startswith(layer + "/"))


def test_each_layer_uses_only_those_before_it():
    used = [(path, name) for path, name in list_includes() if (ROOT / name).exists()]
    assert len(used) > 500
    assert [pair for pair in used if get_layer_index(pair[1]) > get_layer_index(pair[0])] == []


def test_only_the_engine_uses_simgrid():
    users = {path for path, name in list_includes() if name.startswith(("simgrid/", "xbt/"))}
    assert users and all(path.startswith("sim/engine/") for path in users)


def test_headers_form_no_cycle():
    graph = graphlib.TopologicalSorter()
    for path, name in list_includes():
        graph.add(path, name)
    assert list(graph.static_order())


def test_source_files_form_no_cycle():
    objects = [
        BUILD / entry["output"]
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
        if entry["file"].endswith(".c") and "/tests/" not in entry["file"]
    ]
    table = subprocess.run(
        ["nm", "-A", "-g", *objects], capture_output=True, text=True, check=True
    ).stdout
    symbols = re.findall(r"^(.*\.o):[0-9a-f ]* (\w) (\w+)$", table, re.MULTILINE)
    defining_objects = {name: path for path, kind, name in symbols if kind != "U"}
    graph = graphlib.TopologicalSorter()
    for path, kind, name in symbols:
        if kind == "U" and name in defining_objects:
            graph.add(path, defining_objects[name])
    assert len(list(graph.static_order())) > 100


def list_exported_functions():
    table = subprocess.run(
        ["nm", "-D", "--defined-only", BUILD / "lib" / "libepsim.so"],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    return set(re.findall(r" (P?MPIX?_\w+)$", table, re.MULTILINE))


def test_the_header_declares_what_the_library_exports():
    text = "".join(path.read_text() for path in (ROOT / "include" / "epsim").glob("*.h"))
    declared = set(re.findall(r"EPSIM_FUNCTION\(\s*\w+,\s*(\w+)", text))
    assert list_exported_functions() == declared | {"P" + name for name in declared}


def test_the_manual_lists_what_the_library_exports():
    section = (ROOT / "docs" / "mpi.md").read_text().split("## Functions")[1].split("\n## ")[0]
    listed = set()
    for name, large in re.findall(r"`(MPIX?_\w+)`(\\\*)?", section):
        listed |= {name, name + "_c"} if large else {name}
    assert listed == {name for name in list_exported_functions() if not name.startswith("P")}


def test_each_entry_point_is_found_by_its_name():
    text = "".join(path.read_text() for path in (ROOT / "sim" / "api").rglob("*.c"))
    names = {name for name in list_exported_functions() if not name.startswith("P")}
    assert len(names) > 500 and names - set(re.findall(r"\w+", text)) == set()


def test_type_names_are_unique():
    pattern = r"^(?:\} |typedef [^;{(]* \**|typedef [^;{(]*\(\*)([A-Z]\w+)[;)]"
    files = collections.defaultdict(set)
    for path in list_sources():
        text = path.read_text()
        declared = set(re.findall(r"^typedef struct \w+ (\w+);", text, re.MULTILINE))
        for name in set(re.findall(pattern, text, re.MULTILINE)) - declared:
            files[name].add(path.name)
    assert len(files) > 200
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}


def test_directories_are_small():
    counts = collections.Counter(path.parent for path in list_sources())
    assert {path: count for path, count in counts.items() if count > MAX_DIRECTORY_FILES} == {}


def test_the_architecture_page_lists_the_layers():
    text = (ROOT / "docs" / "architecture.md").read_text()
    assert re.findall(r"^\| `([\w/]+)/`", text, re.MULTILINE) == LAYERS


def test_the_library_holds_no_sweep_report_or_calibration():
    symbols = subprocess.check_output(["nm", "-l", BUILD / "lib" / "libepsim.so"], text=True)
    directories = set(re.findall(r"/(sim/\w+|models/\w+)/", symbols))
    assert "sim/mpi" in directories
    excluded = {"sim/sweep", "sim/report", "sim/calibrate", "sim/project", "models/calibration"}
    assert directories & excluded == set()
