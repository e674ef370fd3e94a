"""Which gfortran CMake selects for epsim-fc."""

import platform
import shutil
import subprocess

import pytest
from harness import ROOT

CONDA_NAME = f"{platform.machine()}-conda-linux-gnu-gfortran"


@pytest.mark.parametrize(
    "compilers, expected_version",
    [
        ([("gfortran", "12.2.0"), ("gfortran", "16.1.0"), ("gfortran", "16.2.0")], "16.2.0"),
        ([("gfortran", "12.2.0"), (CONDA_NAME, "16.2.0")], "16.2.0"),
        ([("gfortran", "12.2.0"), ("gfortran-16", "16.1.0")], "16.1.0"),
        ([("gfortran", "9.5.0"), ("gfortran", "12.2.0")], "12.2.0"),
        ([("gfortran", "9.5.0")], ""),
    ],
)
def test_closest_gfortran_is_selected(tmp_path, compilers, expected_version):
    for name, version in compilers:
        (tmp_path / version).mkdir()
        (tmp_path / version / name).write_text(f"#!/bin/sh\necho {version}\n")
        (tmp_path / version / name).chmod(0o755)
    (tmp_path / "search.cmake").write_text(
        f"""cmake_minimum_required(VERSION 4.4)
        set(CMAKE_C_COMPILER_VERSION 16.2.0)
        set(CMAKE_SYSTEM_PROCESSOR {platform.machine()})
        include([[{ROOT}/cmake/FindGfortran.cmake]])
        message(STATUS "version=${{gfortran_version}}")
        """
    )
    path = ":".join(str(tmp_path / version) for _, version in compilers)
    command = [shutil.which("cmake"), "-P", tmp_path / "search.cmake"]
    output = subprocess.check_output(command, env={"PATH": path}, text=True)
    assert output == f"-- version={expected_version}\n"
