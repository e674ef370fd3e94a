#include "sim/cc/plugin/callees.h"

#include <initializer_list>
#include <string_view>

namespace
{

using NameList = std::initializer_list<std::string_view>;

const NameList IO_FUNCTIONS = {
    "read",     "write",   "pread",   "pwrite", "readv",   "writev", "preadv",    "pwritev",
    "open",     "openat",  "creat",   "close",  "lseek",   "fsync",  "fdatasync", "ftruncate",
    "truncate", "stat",    "fstat",   "lstat",  "unlink",  "remove", "rename",    "mkdir",
    "rmdir",    "fopen",   "freopen", "fclose", "fflush",  "fread",  "fwrite",    "fseek",
    "fseeko",   "ftell",   "rewind",  "fgets",  "getline", "fputs",  "puts",      "fputc",
    "putc",     "putchar", "fgetc",   "getc",   "getchar", "printf", "fprintf",   "vprintf",
    "vfprintf", "scanf",   "fscanf",  "send",   "recv",    "system", "msync",     "mmap",
    "munmap",   "madvise",
};

/* Functions that take nanoseconds, or whose wrapper accounts for their time. */
const NameList SHORT_FUNCTIONS = {
    "rand",    "rand_r",  "random",   "drand48", "erand48", "lrand48",        "nrand48",
    "mrand48", "jrand48", "memalign", "valloc",  "getenv",  "errno_location", "ctype_b_loc",
    "_Znwm",   "_Znam",   "_ZdlPv",   "_ZdaPv",  "_ZdlPvm", "_ZdaPvm",
};

const NameList SIMULATOR_PREFIXES = { "MPI_", "MPIX_", "PMPI_",    "mpi_",   "GOMP_",
                                      "omp_", "thrd_", "pthread_", "epsim_", "atomic_" };

/* Removes what glibc adds to the names of fortified, large-file and ISO C variants. */
std::string_view get_plain_name(tree declaration)
{
    std::string_view name = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(declaration));
    for (const std::string_view prefix : { "*", "__", "isoc99_", "isoc23_" })
        if (name.starts_with(prefix))
            name.remove_prefix(prefix.size());
    for (const std::string_view suffix : { "_chk", "_2", "_unlocked", "64" })
        if (name.ends_with(suffix))
            name.remove_suffix(suffix.size());
    return name;
}

bool contains_name(const NameList &list, std::string_view name)
{
    return std::ranges::find(list, name) != list.end();
}

} // namespace

CalleeKind classify_callee(const gcall *call)
{
    if (gimple_call_internal_p(call))
        return CalleeKind::INLINE_WORK;
    tree callee = gimple_call_fndecl(call);
    if (!callee)
        return CalleeKind::UNKNOWN;
    const cgraph_node *node = cgraph_node::get(callee);
    if (gimple_call_noreturn_p(call) || TREE_ASM_WRITTEN(callee) ||
        (node && node->definition && !DECL_EXTERNAL(callee)))
        return CalleeKind::INSTRUMENTED;

    const std::string_view name = get_plain_name(callee);
    if (gimple_call_builtin_p(call, BUILT_IN_NORMAL)) {
        if (contains_name({ "memcpy", "memmove", "mempcpy" }, name))
            return CalleeKind::COPY;
        if (name == "memset")
            return CalleeKind::FILL;
    }
    if (contains_name(IO_FUNCTIONS, name))
        return CalleeKind::IO;
    if (std::ranges::any_of(SIMULATOR_PREFIXES,
                            [&](auto prefix) { return name.starts_with(prefix); }))
        return CalleeKind::INSTRUMENTED;
    /* The allocation functions can enter the simulator, which reads the counter. */
    if (contains_name(SHORT_FUNCTIONS, name) ||
        (fndecl_built_in_p(callee) && (gimple_call_flags(call) & ECF_MALLOC)) ||
        contains_name({ "free", "realloc", "posix_memalign" }, name))
        return CalleeKind::INSTRUMENTED;
    return fndecl_built_in_p(callee) ? CalleeKind::INLINE_WORK : CalleeKind::UNKNOWN;
}
