#include "sim/loader/source_frames.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

/* From the C++ ABI, whose header is not valid C. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

/* Converts gfortran's __MODULE_MOD_NAME to MODULE::NAME. MODULE may end in ".SUBMODULE". */
static char *demangle_module_procedure(const char *symbol)
{
    static constexpr char separator[] = "_MOD_";
    const char *name = g_str_has_prefix(symbol, "__") ? strstr(symbol + 2, separator) : nullptr;
    if (!name)
        return nullptr;
    const char *module = symbol + 2;
    const size_t module_length = MIN(strcspn(module, "."), (size_t)(name - module));
    name += strlen(separator);
    return g_strdup_printf("%.*s::%.*s", (int)module_length, module, (int)strcspn(name, ".@"),
                           name);
}

char *source_frames_demangle(const char *symbol)
{
    char *procedure = demangle_module_procedure(symbol);
    if (procedure)
        return procedure;
    g_autofree char *name = g_strndup(symbol, strcspn(symbol, ".@"));
    char *demangled =
        g_str_has_prefix(name, "_Z") ? __cxa_demangle(name, nullptr, nullptr, nullptr) : nullptr;
    return demangled ? demangled : g_steal_pointer(&name);
}

static SourceFrame create_frame(const char *path, uint64_t line)
{
    return (SourceFrame){ .location =
                              g_strdup_printf("%s:%" PRIu64, path ? basename(path) : "?", line),
                          .path = path };
}

static SourceFrame locate_address(Dwfl_Module *module, Dwarf_Addr address)
{
    if (!module)
        return (SourceFrame){ .location = g_strdup("an unknown location") };
    Dwfl_Line *entry = dwfl_module_getsrc(module, address);
    int line;
    const char *path =
        entry ? dwfl_lineinfo(entry, nullptr, &line, nullptr, nullptr, nullptr) : nullptr;
    if (path)
        return create_frame(path, line);
    Dwarf_Addr base;
    path = dwfl_module_info(module, nullptr, &base, nullptr, nullptr, nullptr, nullptr, nullptr);
    return (SourceFrame){ .location =
                              g_strdup_printf("%s+%#" PRIx64, basename(path), address - base) };
}

static SourceFrame locate_inlined_call(Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0, line = 0;
    Dwarf_Files *files = nullptr;
    dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file);
    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
    dwarf_getsrcfiles(unit, &files, nullptr);
    return create_frame(dwarf_filesrc(files, file, nullptr, nullptr), line);
}

static char *get_inlined_function(Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
    return symbol && (g_str_has_prefix(symbol, "_Z") || strstr(symbol, "_MOD_"))
               ? source_frames_demangle(symbol)
               : g_strdup(dwarf_diename(call));
}

static bool is_fortran_unit(Dwarf_Die *unit)
{
    const int language = unit ? dwarf_srclang(unit) : -1;
    return language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
           language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08;
}

static int find_main_program(Dwarf_Die *function, void *name)
{
    if (!dwarf_hasattr_integrate(function, DW_AT_main_subprogram))
        return DWARF_CB_OK;
    *(const char **)name = dwarf_diename(function);
    return DWARF_CB_ABORT;
}

/* In Fortran, an external procedure's symbol ends in "_", and the main program's is MAIN__. */
static char *get_function_name(Dwarf_Die *unit, const char *symbol)
{
    g_autofree char *name = source_frames_demangle(symbol);
    if (!is_fortran_unit(unit))
        return g_steal_pointer(&name);
    const char *program = nullptr;
    if (g_str_equal(name, "MAIN__"))
        dwarf_getfuncs(unit, find_main_program, (void *)&program, 0);
    if (program)
        return g_strdup(program);
    const bool has_underscore = g_str_has_suffix(name, "_") && !strchr(name, ':');
    return g_strndup(name, strlen(name) - has_underscore);
}

static void clear_frame(void *data)
{
    const SourceFrame *frame = data;
    g_free(frame->function);
    g_free(frame->location);
}

GArray *source_frames_find(Dwfl_Module *module, Dwarf_Addr address)
{
    GArray *frames = g_array_new(false, false, sizeof(SourceFrame));
    g_array_set_clear_func(frames, clear_frame);
    SourceFrame frame = locate_address(module, address);
    g_autofree Dwarf_Die *innermost = nullptr, *scopes = nullptr;
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias);
    const int scope_count = unit && dwarf_getscopes(unit, address - bias, &innermost) > 0
                                ? dwarf_getscopes_die(innermost, &scopes)
                                : 0;
    for (int i = 0; i < scope_count; i++)
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine) {
            frame.function = get_inlined_function(&scopes[i]);
            g_array_append_val(frames, frame);
            frame = locate_inlined_call(unit, &scopes[i]);
        }
    const char *symbol = dwfl_module_addrname(module, address);
    frame.function = symbol ? get_function_name(unit, symbol) : nullptr;
    return g_array_append_val(frames, frame);
}
