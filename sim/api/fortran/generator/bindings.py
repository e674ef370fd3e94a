"""Derives the Fortran binding of a C function: each argument's declaration and its conversion.

Most rules follow from a parameter's C type. The tables list what the type does not tell.
"""

import re
from dataclasses import dataclass, replace

from c_headers import CFunction, CParameter

INTEGER_TYPES = {
    "int": "integer(4)",
    "MPI_Fint": "integer(4)",
    "MPI_Aint": "integer(8)",
    "MPI_Count": "integer(8)",
    "MPI_Offset": "integer(8)",
}
RESULT_TYPES = {"double": "real(8)", "MPI_Aint": "integer(8)"}

# Parameters by name.
LOGICALS = set("flag reorder periods remain_dims commute high weighted is_set".split())
SENTINEL_ARRAYS = {"weights", "sourceweights", "destweights", "array_of_errcodes"}
STRIPPED_STRINGS = {"key", "value", "command", "port_name", "service_name", "filename"}
STRING_CAPACITIES = {"buflen", "pset_len"}
FORTRAN_NAMES = {"indx": "index"}
ROOT_COUNT = "fortran_get_root_count(comm, *root, *count)"
HANDLE_COUNTS = {
    "array_of_datatypes": "*max_datatypes",
    "array_of_info": ROOT_COUNT,
    "handles": "*my_num_ep",
}

# Functions by name.
WITHOUT_ARGV = {"MPI_Init", "MPI_Init_thread", "MPI_Info_create_env"}
WITHOUT_IERROR = {"MPI_Pcontrol"}
WITH_INTEGER_ATTRIBUTES = {"MPI_Attr_get", "MPI_Attr_put", "MPI_Keyval_create"}
# Besides those with a request or a window, these functions retain the address of a buffer.
RETAINING_PATTERN = re.compile(r"_attach|_begin|_end$|MPI_Get_address")
# In these functions, a count and a datatype do not describe all of a buffer.
MULTI_BLOCK_PATTERN = re.compile(r"gather|scatter|alltoall|reduce|scan", re.IGNORECASE)


@dataclass(frozen=True)
class Argument:
    """A Fortran dummy argument. In the C fragments, `@` stands for its name."""

    name: str
    fortran_type: str  # with attributes; empty for an argument whose type is not checked
    dimensions: str = ""
    stub_type: str = "int"  # the stub receives a pointer to this type
    expression: str = "@"  # the argument of the C function
    prologue: str = ""
    epilogue: str = ""
    has_length: bool = False  # gfortran appends the hidden argument @_length


@dataclass(frozen=True)
class Procedure:
    function: CFunction
    name: str  # the specific name, from which gfortran derives the symbol
    arguments: list[Argument]
    is_subroutine: bool
    has_ierror: bool


@dataclass(frozen=True)
class Binder:
    """Binds the parameters of `function` for mpi_f08, or for mpif.h and the module mpi."""

    function: CFunction
    handle_types: list[str]
    is_f08: bool

    def bind_procedure(self) -> Procedure:
        function = self.function
        omitted = ("argc", "argv") if function.name in WITHOUT_ARGV else ()
        arguments = [self.bind_parameter(p) for p in function.parameters if p.name not in omitted]
        is_subroutine = function.result_type == "int"
        suffix = ""
        if self.is_f08 and is_subroutine:
            suffix = "_f08ts" if any(a.dimensions == "(..)" for a in arguments) else "_f08"
        has_ierror = is_subroutine and function.name not in WITHOUT_IERROR
        return Procedure(function, function.name + suffix, arguments, is_subroutine, has_ierror)

    def bind_parameter(self, parameter: CParameter) -> Argument:
        base_type = parameter.base_type
        if base_type in INTEGER_TYPES:
            argument = self.bind_integer(parameter)
        elif base_type in self.handle_types:
            argument = self.bind_handle(parameter)
        elif base_type in ("MPI_Status", "MPI_F08_status"):
            argument = self.bind_status(parameter)
        elif base_type == "char":
            argument = self.bind_string(parameter)
        elif base_type == "void":
            argument = self.bind_pointer(parameter)
        elif re.search(r"_function(_c)?$", base_type):
            expression = "fortran_get_conversion_function(@)" if "conversion" in base_type else "@"
            argument = Argument(parameter.name, "external", "", base_type, expression)
        else:
            raise ValueError(f"{self.function.name}: no Fortran type for {parameter}")
        is_input = parameter.is_const or not parameter.suffix
        if is_input and argument.fortran_type and base_type != "void":
            return replace(argument, fortran_type=argument.fortran_type + ", intent(in)")
        return argument

    def bind_integer(self, parameter: CParameter) -> Argument:
        name, suffix = parameter.name, parameter.suffix
        fortran_type = "logical(4)" if name in LOGICALS else INTEGER_TYPES[parameter.base_type]
        dimensions = {"[]": "(*)", "[][3]": "(3, *)"}.get(suffix, "")
        argument = Argument(name, fortran_type, dimensions, parameter.base_type)
        if not suffix:
            return replace(argument, expression="*@")
        if name in SENTINEL_ARRAYS or name == "f_status":
            return replace(argument, dimensions="(*)", expression="fortran_get_address(@)")
        if suffix == "[][3]":
            return replace(argument, expression="(int (*)[3])@")
        if name in STRING_CAPACITIES:
            # C counts the terminating null character.
            return replace(
                argument,
                prologue="int c_@ = *@ > 0 && *@ < INT_MAX ? *@ + 1 : *@;",
                expression="&c_@",
                epilogue="*@ = c_@ > 0 ? c_@ - 1 : c_@;",
            )
        if (name, suffix) == ("indx", "*"):
            return replace(argument, epilogue="fortran_increment_indices(@, 1, error_code);")
        if name == "array_of_indices":
            return replace(
                argument, epilogue="fortran_increment_indices(@, *outcount, error_code);"
            )
        return argument

    def get_handle_count(self, name: str) -> str:
        if name in ("sendtypes", "recvtypes"):
            is_send = name == "sendtypes"
            if "neighbor" in self.function.name.lower():
                return f"fortran_get_neighbor_count(comm, {int(is_send)})"
            return f"fortran_get_peer_count(comm, {'sendbuf' if is_send else 'nullptr'})"
        default = "*incount" if self.function.has_parameter("incount") else "*count"
        return HANDLE_COUNTS.get(name, default)

    def bind_handle(self, parameter: CParameter) -> Argument:
        c_type = parameter.base_type
        argument = Argument(parameter.name, f"type({c_type})" if self.is_f08 else "integer(4)")
        if not parameter.suffix:
            return replace(argument, expression="fortran_load_handle(@)")
        if parameter.suffix == "*":
            return replace(
                argument,
                prologue=f"{c_type} c_@ = fortran_load_handle(@);",
                expression="&c_@",
                epilogue="fortran_store_handle(@, c_@);",
            )
        count = self.get_handle_count(parameter.name)
        if self.has_descriptors():
            count = count.replace("sendbuf", "sendbuf->base")
        return replace(
            argument,
            dimensions="(*)",
            prologue=f"const MPI_Count @_count = {count}; "
            "void *c_@ = fortran_load_handles(@, @_count);",
            expression="c_@",
            epilogue="fortran_store_handles(@, @_count, c_@);",
        )

    def bind_status(self, parameter: CParameter) -> Argument:
        is_array = parameter.name == "array_of_statuses"
        if self.is_f08 or parameter.base_type == "MPI_F08_status":
            fortran_type, dimensions = "type(MPI_Status)", "(*)" if is_array else ""
        else:
            fortran_type, dimensions = "integer(4)", "(*)"
        return Argument(parameter.name, fortran_type, dimensions, "int", "fortran_get_address(@)")

    def bind_string(self, parameter: CParameter) -> Argument:
        name = parameter.name
        argument = Argument(name, "character(*)", "", "char", "c_@", has_length=True)
        if name == "argv":
            return bind_string_array(
                argument, "argv(@, @_length, fortran_get_root_count(comm, *root, 1))", "strings"
            )
        if name == "array_of_commands":
            return bind_string_array(argument, f"strings(@, @_length, {ROOT_COUNT})", "strings")
        if name == "array_of_argv":
            argument = bind_string_array(argument, f"argvs(@, @_length, {ROOT_COUNT})", "argvs")
            return replace(argument, dimensions="(count, *)")
        if parameter.is_const:
            strip = int(name in STRIPPED_STRINGS)
            return replace(
                argument,
                prologue=f"char *c_@ = fortran_load_string(@, @_length, {strip});",
                epilogue="fortran_free_string(c_@);",
            )
        return replace(
            argument,
            prologue="char *c_@ = fortran_allocate_string();",
            epilogue="fortran_store_string(@, @_length, c_@);",
        )

    def bind_pointer(self, parameter: CParameter) -> Argument:
        name = parameter.name
        if name in ("attribute_val", "extra_state"):
            return self.bind_attribute_value(name)
        if name in ("baseptr", "buffer_addr") and self.is_f08:
            return Argument(name, "type(c_ptr)", stub_type="void")
        argument = Argument(name, "", "(*)", "void")
        if name == "baseptr":
            return argument
        if name == "buffer_addr":
            # Outside mpi_f08 the argument is the buffer itself, which must not be overwritten.
            return replace(argument, expression="&@")
        if self.has_descriptors():
            return self.bind_descriptor(parameter)
        return replace(argument, expression="fortran_get_address(@)")

    def bind_attribute_value(self, name: str) -> Argument:
        function_name = self.function.name
        c_type = "int" if function_name in WITH_INTEGER_ATTRIBUTES else "MPI_Aint"
        argument = Argument(name, INTEGER_TYPES[c_type], stub_type=c_type)
        if function_name == "MPI_Grequest_start":
            return replace(argument, fortran_type=argument.fortran_type + ", target")
        if self.function.has_parameter("flag"):
            return replace(
                argument,
                prologue="void *c_@ = (void *)(MPI_Aint)*@;",
                expression="&c_@",
                epilogue="*@ = (MPI_Aint)c_@;",
            )
        return replace(argument, expression="(void *)(MPI_Aint)*@")

    def has_descriptors(self) -> bool:
        """Returns True if buffers are passed by descriptor. Otherwise the compiler passes a
        temporary copy of a noncontiguous section, which is valid only during the call."""
        return self.is_f08 and retains_buffers(self.function)

    def bind_descriptor(self, parameter: CParameter) -> Argument:
        function = self.function
        argument = Argument(
            parameter.name,
            "type(*), asynchronous, target",
            "(..)",
            "FortranDescriptor",
            "fortran_get_address(@->base)",
        )
        if function.name == "MPI_Get_address" or function.name.endswith("_end"):
            return argument
        following = function.parameters[function.parameters.index(parameter) + 1 :][:2]
        types = [p.base_type for p in following]
        has_datatype = types in (["int", "MPI_Datatype"], ["MPI_Count", "MPI_Datatype"])
        if not has_datatype or MULTI_BLOCK_PATTERN.search(function.name):
            return replace(argument, prologue=f"REQUIRE_CONTIGUOUS({function.name}, @);")
        count, datatype = following
        return replace(
            argument,
            prologue=f"LOAD_SECTION({function.name}, @, {count.name}, {datatype.name});",
        )


def retains_buffers(function: CFunction) -> bool:
    return bool(
        function.has_parameter("request")
        or function.has_parameter("win")
        or RETAINING_PATTERN.search(function.name)
    )


def bind_string_array(argument: Argument, load_call: str, free_suffix: str) -> Argument:
    return replace(
        argument,
        dimensions="(*)",
        prologue=f"void *c_@ = fortran_load_{load_call};",
        epilogue=f"fortran_free_{free_suffix}(c_@);",
    )
