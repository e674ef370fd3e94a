"""A relocated installation builds and runs a project that has no epsim-specific configuration."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT, run_epsim

CMAKE_PROJECT = """cmake_minimum_required(VERSION 3.16)
project(app C)
find_package(MPI REQUIRED)
find_package(OpenMP REQUIRED)
add_executable(app app.c)
target_link_libraries(app MPI::MPI_C OpenMP::OpenMP_C)
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", directory / "first"], check=True)
    return (directory / "first").rename(directory / "moved prefix")


@pytest.fixture
def run_shell(prefix, tmp_path):
    shutil.copy(ROOT / "examples" / "message_rate.c", tmp_path / "app.c")
    environment = {
        **os.environ,
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
    }
    return lambda script: subprocess.check_output(
        ["bash", "-ec", script], cwd=tmp_path, env=environment, text=True
    )


def test_cmake_project_builds_and_sweeps(run_shell, prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(CMAKE_PROJECT)
    run_shell("cmake -B out -DMPI_C_COMPILER=epsim-cc && cmake --build out")
    assert "Fastest that fits" in run_shell("epsim sweep -N 2 -t 2 -e 1,2 out/app {endpoints}")
    assert "__epsim_work" in run_shell("nm -D out/app"), "the compiler plugin was not loaded"
    libraries = run_shell('ldd out/app "$(command -v epsim)"')
    assert libraries.count(str(prefix)) >= 2 and str(BUILD) not in libraries


def test_debian_package_lists_dependencies_and_works(run_shell):
    run_shell(
        f"cpack --config {shlex.quote(str(BUILD))}/CPackConfig.cmake && dpkg -x epsim_*.deb root"
    )
    depends = run_shell("dpkg -f epsim_*.deb Depends")
    assert all(name in depends for name in ("gcc", "libsimgrid", "libhwloc", "libglib"))
    assert "messages/s" in run_shell(
        "root/usr/bin/epsim-cc -fopenmp app.c -o app && " "root/usr/bin/epsim run -N 2 -t 2 ./app"
    )


def test_pkg_config_builds_program(run_shell):
    run_shell("eval gcc -fopenmp app.c $(pkg-config --cflags --libs epsim) -o app")
    assert "messages/s" in run_shell("epsim run -N 2 -t 2 ./app")


@pytest.mark.parametrize("command", ["run", "sweep", "memory", "merge"])
def test_manuals_document_every_option(prefix, command):
    options = re.findall(
        r"^  (?:-\w, )?(--[\w-]+)", run_epsim(command, "--help").stdout, re.MULTILINE
    )
    page = (prefix / f"share/man/man1/epsim-{command}.1").read_text().replace("\\-", "-")
    manual = (prefix / "share/doc/epsim/docs/commands.md").read_text()
    assert len(options) > 4
    assert [name for name in options if name + "\\fR" not in page] == ["--help"]
    assert [name for name in options if not re.search(name + "[ `]", manual)] == []


@pytest.mark.parametrize(
    "command_line, expected_completion",
    [
        ("epsim s", "sweep"),
        ("epsim run --wir", "--wiring"),
        ("epsim sweep --wiring o", "on-demand"),
        ("epsim run -p hdr1", "hdr100"),
        ("epsim run --json a", ""),
    ],
)
def test_shell_completion(run_shell, prefix, command_line, expected_completion):
    *_, previous_token, current_token = command_line.split()
    script = shlex.quote(str(prefix / "share/bash-completion/completions/epsim"))
    output = run_shell(
        f"set +e; . {script}; COMP_WORDS=({command_line}); "
        f"_epsim epsim {current_token} {previous_token}; echo ${{COMPREPLY[*]}}"
    )
    assert output.strip() == expected_completion
