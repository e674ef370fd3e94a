"""Generates the Fortran bindings: generate.py INCLUDE_DIRECTORY OUTPUT_DIRECTORY"""

import sys
from pathlib import Path

import fortran_sources as fortran
from bindings import Binder, retains_buffers
from c_headers import Interface, read_interface
from c_stubs import format_stubs

MODULES_DIRECTORY = Path(__file__).resolve().parents[1] / "modules"


def expand_template(name: str, replacements: dict[str, str]) -> str:
    """Replaces each line `@KEY@` of the template `name`."""
    text = (MODULES_DIRECTORY / name).read_text()
    for key, value in replacements.items():
        text = text.replace(f"@{key}@\n", value)
    return text


def generate_files(interface: Interface) -> dict[str, str]:
    handle_types = interface.handle_types
    functions = [f for f in interface.functions if f.result_type != "int"]
    subroutines = [f for f in interface.functions if f.result_type == "int"]
    shared = [Binder(f, handle_types, False).bind_procedure() for f in functions]
    f08 = [Binder(f, handle_types, True).bind_procedure() for f in subroutines]
    f90 = [
        Binder(f, handle_types, False).bind_procedure()
        for f in subroutines
        if not f.name.endswith("_c")
    ]
    handles = [c for c in interface.constants if c.c_type in handle_types]
    integers = [c for c in interface.constants if c.c_type not in handle_types]
    replacements = {
        "CONSTANTS": "".join(map(fortran.format_integer_constant, integers))
        + expand_template("constants.inc", {}),
        "INTEGER_HANDLES": "".join(map(fortran.format_integer_constant, handles))
        + expand_template("integer_sentinels.inc", {}),
        "F08_HANDLES": "".join(map(fortran.format_f08_constant, handles)),
        "HANDLE_TYPES": fortran.format_handle_types(handle_types),
        "FUNCTIONS": fortran.format_interfaces(shared),
        "RETAINING_SUBROUTINES": "".join(
            fortran.format_include_interface(p) for p in f90 if retains_buffers(p.function)
        ),
        "F90_SUBROUTINES": fortran.format_interfaces(f90),
        "F08_SUBROUTINES": fortran.format_interfaces(f08, ", optional")
        + fortran.format_generics(f08),
    }
    return {
        "stubs.c": format_stubs(shared + f90 + f08),
        "mpif.h": expand_template("mpif.h.in", replacements),
        "modules.f90": expand_template("modules.f90.in", replacements),
    }


def main() -> None:
    include_directory, output_directory = map(Path, sys.argv[1:])
    output_directory.mkdir(parents=True, exist_ok=True)
    for name, text in generate_files(read_interface(include_directory)).items():
        (output_directory / name).write_text(text)


if __name__ == "__main__":
    main()
