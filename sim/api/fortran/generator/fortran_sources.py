"""Writes the declarations that mpif.h and the modules in ../modules include."""

import string

from bindings import FORTRAN_NAMES, INTEGER_TYPES, RESULT_TYPES, Argument, Procedure
from c_headers import Constant


def format_integer_constant(constant: Constant) -> str:
    """The result is valid in both fixed and free source form."""
    fortran_type = INTEGER_TYPES.get(constant.c_type, "integer(4)")
    return f"      {fortran_type}, parameter :: {constant.name}={constant.value}\n"


def format_f08_constant(constant: Constant) -> str:
    name, c_type = constant.name, constant.c_type
    return f"type({c_type}), parameter :: {name} = {c_type}({constant.value})\n"


def format_declaration(argument: Argument) -> str:
    name = FORTRAN_NAMES.get(argument.name, argument.name)
    if argument.fortran_type:
        return f"  {argument.fortran_type} :: {name}{argument.dimensions}\n"
    # TARGET tells the optimizer that a later call, such as MPI_Wait, may modify the buffer.
    return f"  !GCC$ attributes no_arg_check :: {name}\n  type(*), target :: {name}(*)\n"


def format_binding(name: str, prefix: str) -> str:
    """Without BIND(C), gfortran passes a temporary copy of a section such as `points%x`."""
    return f"{prefix}bind(c, name='{name.lower()}_')" if name.endswith("_f08ts") else ""


def format_interface_body(procedure: Procedure, ierror_attributes: str) -> str:
    names = [FORTRAN_NAMES.get(argument.name, argument.name) for argument in procedure.arguments]
    declarations = "".join(map(format_declaration, procedure.arguments))
    if procedure.has_ierror:
        names.append("ierror")
        declarations += f"  integer(4){ierror_attributes} :: ierror\n"
    keyword = "subroutine"
    if not procedure.is_subroutine:
        keyword = RESULT_TYPES[procedure.function.result_type] + " function"
    binding = format_binding(procedure.name, " ")
    return f"{keyword} {procedure.name}({', '.join(names)}){binding}\n  import\n{declarations}end\n"


def format_interfaces(procedures: list[Procedure], ierror_attributes: str = "") -> str:
    """Declares `procedures` under their specific names and their profiling names."""
    bodies = "".join(format_interface_body(p, ierror_attributes) for p in procedures)
    profiling_names = "".join(
        f"procedure({p.name}){format_binding('P' + p.name, ', ')} :: P{p.name}\n"
        for p in procedures
    )
    return f"interface\n{bodies}end interface\n{profiling_names}"


def format_include_interface(procedure: Procedure) -> str:
    """Declares for mpif.h that the buffers of `procedure` are targets, and checks no types. The
    one-letter names avoid continuation lines, which differ between the source forms."""
    names = string.ascii_lowercase[: len(procedure.arguments) + 1]
    buffers = [name for name, a in zip(names, procedure.arguments) if not a.fortran_type]
    if not buffers:
        return ""
    return (
        f"      subroutine {procedure.name}({','.join(names)})\n"
        f"!GCC$ attributes no_arg_check :: {','.join(names)}\n"
        f"      integer(4) {','.join(names)}\n"
        f"      target {','.join(buffers)}\n"
        "      end subroutine\n"
    )


def format_generics(procedures: list[Procedure]) -> str:
    """Gives mpi_f08's `procedures` their generic names. A large-count form overloads the name of
    the int form, unless its arguments have the same Fortran types."""
    by_c_name = {procedure.function.name: procedure for procedure in procedures}
    specific_names: dict[str, list[str]] = {}
    for c_name, procedure in by_c_name.items():
        int_form = by_c_name.get(c_name.removesuffix("_c"), procedure)
        is_distinct = list_types(int_form) != list_types(procedure)
        generic_name = int_form.function.name if is_distinct else c_name
        specific_names.setdefault(generic_name, []).append(procedure.name)
    return "".join(
        f"interface {prefix}{generic_name}\n"
        + "".join(f"  procedure :: {prefix}{name}\n" for name in names)
        + "end interface\n"
        for generic_name, names in specific_names.items()
        for prefix in ("", "P")
    )


def list_types(procedure: Procedure) -> list[str]:
    return [argument.fortran_type for argument in procedure.arguments]


def format_handle_types(handle_types: list[str]) -> str:
    """Returns the rest of a module: the types, and their operators == and /=."""
    declarations, definitions = "", ""
    for name in handle_types:
        declarations += f"type, bind(c) :: {name}\n  integer(c_int) :: MPI_VAL\nend type\n"
        for operator, verb in (("==", "is_equal"), ("/=", "is_unequal")):
            function = f"{verb}_{name}"
            declarations += (
                f"interface operator({operator})\n  procedure :: {function}\nend interface\n"
                f"private :: {function}\n"
            )
            definitions += (
                f"elemental logical function {function}(left, right)\n"
                f"  type({name}), intent(in) :: left, right\n"
                f"  {function} = left%MPI_VAL {operator} right%MPI_VAL\nend function\n"
            )
    return f"{declarations}contains\n{definitions}"
