"""Writes the C functions that gfortran's calls link to. Each calls one C entry point."""

from bindings import Argument, Procedure

HEADER = """/* Generated from mpi.h by sim/api/fortran/generator. */
#include "sim/api/fortran/arguments.h"
#include "sim/api/fortran/sections.h"
"""

# Procedures that MPI 3.0 removed in favor of one with the same arguments.
REMOVED_NAMES = {
    "mpi_comm_create_errhandler": "mpi_errhandler_create",
    "mpi_comm_get_errhandler": "mpi_errhandler_get",
    "mpi_comm_set_errhandler": "mpi_errhandler_set",
}


def expand_fragment(fragment: str, argument: Argument) -> str:
    return fragment.replace("@", argument.name)


def format_parameters(procedure: Procedure) -> str:
    arguments = procedure.arguments
    parameters = [f"{argument.stub_type} *{argument.name}" for argument in arguments]
    parameters += ["int *ierror"] * procedure.has_ierror
    parameters += [f"size_t {a.name}_length" for a in arguments if a.has_length]
    return ", ".join(parameters)


def format_c_call(procedure: Procedure) -> str:
    expressions = {a.name: expand_fragment(a.expression, a) for a in procedure.arguments}
    function = procedure.function
    # Fortran omits argc and argv.
    arguments = [expressions.get(parameter.name, "0") for parameter in function.parameters]
    callee = f"FORTRAN_CALLEE(P{function.name})" if procedure.is_subroutine else f"P{function.name}"
    return f"{callee}({', '.join(arguments)})"


def format_body(procedure: Procedure) -> str:
    arguments = procedure.arguments
    if not procedure.is_subroutine:
        # After a tail call, the entry point's return address is the program's call site.
        return f"    [[gnu::musttail]] return {format_c_call(procedure)};\n"
    # A descriptor's prologue may return, so these precede the prologues that allocate.
    by_prologue_order = sorted(arguments, key=lambda a: a.dimensions != "(..)")
    statements = [
        *(expand_fragment(argument.prologue, argument) for argument in by_prologue_order),
        "FORTRAN_SET_CALL_SITE();",
        f"const int error_code = {format_c_call(procedure)};",
        *(expand_fragment(argument.epilogue, argument) for argument in arguments),
        "fortran_set_error(ierror, error_code);" if procedure.has_ierror else "(void)error_code;",
    ]
    return "".join(f"    {statement}\n" for statement in statements if statement)


def format_stubs(procedures: list[Procedure]) -> str:
    """Procedures with equal stubs, as most of mpif.h and mpi_f08 have, share one definition."""
    names_by_stub: dict[tuple[str, str, str], dict[str, None]] = {}
    for procedure in procedures:
        result_type = "void" if procedure.is_subroutine else procedure.function.result_type
        stub = (result_type, format_parameters(procedure), format_body(procedure))
        names_by_stub.setdefault(stub, {})[procedure.name.lower()] = None
    parts = [HEADER]
    for (result_type, parameters, body), (name, *aliases) in names_by_stub.items():
        parts.append(f"FORTRAN_ENTRY({result_type}, {name}, ({parameters}))\n{{\n{body}}}")
        parts += [f"FORTRAN_ENTRY_ALIAS({alias}, {name});" for alias in aliases]
    parts += [f"FORTRAN_ENTRY_ALIAS({old}, {new});" for new, old in REMOVED_NAMES.items()]
    return "\n".join(parts) + "\n"
