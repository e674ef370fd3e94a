"""Reads the functions and constants of mpi.h, which is the only description of the interface."""

import re
from dataclasses import dataclass
from pathlib import Path

HANDLE_PATTERN = re.compile(r"^typedef (?:struct \w+ \*|MPI_Comm )(MPIX?_\w+);", re.MULTILINE)
FUNCTION_PATTERN = re.compile(r"^EPSIM_FUNCTION\(\s*(\w+),\s*(\w+),\s*\((.*?)\)\);", re.M | re.S)
PARAMETER_PATTERN = re.compile(r"(const )?(\w+) ?(\**) ?(\w+)((?:\[\d*\])*)")
MACRO_PATTERN = re.compile(r"^#define (MPIX?_[A-Z0-9_]+) +(.+?)\s*(?:/\*.*)?$", re.MULTILINE)
VALUE_PATTERN = re.compile(r"\(?(?:\((\w+)\))? ?\(?(-? ?(?:0x[0-9a-fA-F]+|\d+))\)?\)?")

# The standard defines no Fortran binding for these names.
C_ONLY_PATTERN = re.compile(
    r"MPI_T_.*|MPI_F_.*|.*_(toint|fromint|c2f|f2c|c2f08|f082c)|MPI_Session_get_names"
)


@dataclass(frozen=True)
class CParameter:
    name: str
    base_type: str
    suffix: str  # the declarator without the name: "", "*", "[]", "*[]" and so on
    is_const: bool


@dataclass(frozen=True)
class CFunction:
    name: str
    result_type: str
    parameters: list[CParameter]

    def has_parameter(self, name: str) -> bool:
        return any(parameter.name == name for parameter in self.parameters)


@dataclass(frozen=True)
class Constant:
    name: str
    c_type: str
    value: int


@dataclass(frozen=True)
class Interface:
    handle_types: list[str]
    functions: list[CFunction]
    constants: list[Constant]


def parse_parameter(text: str) -> CParameter:
    match = PARAMETER_PATTERN.fullmatch(" ".join(text.split()))
    if not match:
        raise ValueError(f"cannot parse the C parameter {text!r}")
    const, base_type, stars, name, brackets = match.groups()
    return CParameter(name, base_type, stars + brackets, bool(const))


def parse_functions(text: str) -> list[CFunction]:
    return [
        CFunction(
            name,
            result_type,
            [
                parse_parameter(parameter)
                for parameter in parameters.split(",")
                if parameter.strip() not in ("void", "...")
            ],
        )
        for result_type, name, parameters in FUNCTION_PATTERN.findall(text)
        if not C_ONLY_PATTERN.fullmatch(name)
    ]


def parse_constants(text: str) -> list[Constant]:
    """Returns the integer and handle macros. Pointer macros are sentinels or procedures."""
    macros = dict(MACRO_PATTERN.findall(text))
    constants = []
    for name, body in macros.items():
        match = VALUE_PATTERN.fullmatch(macros.get(body, body))
        if match and not C_ONLY_PATTERN.fullmatch(name):
            value = int(match[2].replace(" ", ""), 0)
            # A Fortran string has no terminating null character.
            terminator_length = name.startswith("MPI_MAX_")
            constants.append(Constant(name, match[1] or "int", value - terminator_length))
    return constants


def read_interface(include_directory: Path) -> Interface:
    text = "".join(path.read_text() for path in sorted(include_directory.rglob("*.h")))
    handle_types = [
        name for name in HANDLE_PATTERN.findall(text) if not C_ONLY_PATTERN.fullmatch(name)
    ]
    return Interface(handle_types, parse_functions(text), parse_constants(text))
