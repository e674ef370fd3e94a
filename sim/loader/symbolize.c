#include "sim/loader/symbolize.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <link.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "sim/loader/source_frames.h"

static constexpr int MAX_FRAMES = 64;
static constexpr int MAX_BACKTRACE_LINES = 24;

/* The default search would also query debuginfod servers over the network. */
static int skip_debuginfo_search([[maybe_unused]] Dwfl_Module *module, [[maybe_unused]] void **data,
                                 [[maybe_unused]] const char *name,
                                 [[maybe_unused]] Dwarf_Addr base,
                                 [[maybe_unused]] const char *file,
                                 [[maybe_unused]] const char *link,
                                 [[maybe_unused]] GElf_Word checksum, [[maybe_unused]] char **found)
{
    return -1;
}

static const Dwfl_Callbacks callbacks = { .find_debuginfo = skip_debuginfo_search };

static Dwfl_Module *report_object(Dwfl *session, const ElfObject *object, const char *base)
{
    return dwfl_report_elf(session, object->path, object->path, dup(object->fd), (uintptr_t)base,
                           true);
}

static Dwfl_Module *get_dwfl_module(const ElfObject *object)
{
    static GHashTable *modules;
    if (!modules)
        modules = g_hash_table_new(nullptr, nullptr);
    if (!g_hash_table_contains(modules, object)) {
        Dwfl *session = dwfl_begin(&callbacks);
        g_hash_table_insert(modules, (void *)object, report_object(session, object, nullptr));
        dwfl_report_end(session, nullptr, nullptr);
    }
    return g_hash_table_lookup(modules, object);
}

static bool is_in_standard_header(const SourceFrame *frame)
{
    return frame->path && strstr(frame->path, "/include/") && strstr(frame->path, "/c++/");
}

/* Code in an inlined function of the C++ library belongs to the line that uses the function. */
static const SourceFrame *select_user_frame(const GArray *frames)
{
    const SourceFrame *frame = &g_array_index(frames, SourceFrame, 0);
    for (guint i = 1; i < frames->len && is_in_standard_header(frame); i++)
        frame = &g_array_index(frames, SourceFrame, i);
    return frame;
}

char *symbolize_format_location(const Image *image, const void *instruction)
{
    const int module_index = image_find_module(image, instruction);
    if (module_index == NO_MODULE)
        return g_strdup("an unknown location");
    const ElfObject *object = image->program->modules[module_index].object;
    g_autoptr(GArray) frames = source_frames_find(
        get_dwfl_module(object), (const char *)instruction - image->bases[module_index]);
    const SourceFrame *frame = select_user_frame(frames);
    const char *function = g_array_index(frames, SourceFrame, frames->len - 1).function;
    if (!object->is_wrapper_built && function)
        return g_strdup_printf("%s in %s", function, basename(object->path));
    return g_strdup(frame->location);
}

static const char *intern_as_utf8(const char *text, gssize length)
{
    g_autofree char *valid = g_utf8_make_valid(text, length);
    return g_intern_string(valid);
}

/* Returns the length of `function` without a C++ parameter list. */
static gssize measure_function_name(const char *function)
{
    const char *end = strrchr(function, ')');
    for (int depth = end ? 1 : 0; depth > 0 && end > function;) {
        end--;
        depth += (*end == ')') - (*end == '(');
    }
    return end && end > function ? end - function : -1;
}

SourceNames symbolize_get_names(const ElfObject *object, size_t offset)
{
    if (!object)
        return (SourceNames){ "(unknown)", "an unknown location", "", 0 };
    g_autoptr(GArray) frames = source_frames_find(get_dwfl_module(object), offset);
    const SourceFrame *frame = object->is_wrapper_built
                                   ? select_user_frame(frames)
                                   : &g_array_index(frames, SourceFrame, frames->len - 1);
    const char *function = frame->function ?: "(unknown)";
    return (SourceNames){
        .function = intern_as_utf8(function, measure_function_name(function)),
        .location = intern_as_utf8(frame->location, -1),
        .file = intern_as_utf8(frame->path ?: "", -1),
        .line =
            frame->path ? (int)g_ascii_strtoll(strrchr(frame->location, ':') + 1, nullptr, 10) : 0,
    };
}

/* Returns the offset from the base of `frame` at which `register_number` is saved, or 0. */
static ptrdiff_t find_saved_register(Dwarf_Frame *frame, int register_number)
{
    Dwarf_Op storage[3], *operations;
    size_t count;
    return dwarf_frame_register(frame, register_number, storage, &operations, &count) == 0 &&
                   count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
                   operations[1].atom == DW_OP_plus_uconst
               ? (ptrdiff_t)operations[1].number
               : 0;
}

FrameRule symbolize_get_frame_rule(const ElfObject *object, size_t offset)
{
    Dwarf_Addr bias;
    Dwarf_CFI *rules = dwfl_module_eh_cfi(get_dwfl_module(object), &bias);
    g_autofree Dwarf_Frame *frame = nullptr;
    Dwarf_Op *base;
    size_t count;
    if (!rules || dwarf_cfi_addrframe(rules, offset - bias, &frame) != 0 ||
        dwarf_frame_cfa(frame, &base, &count) != 0 || count != 1 || base->atom != DW_OP_bregx ||
        (base->number != DWARF_FRAME_POINTER && base->number != DWARF_STACK_POINTER))
        return (FrameRule){ 0 };
    return (FrameRule){
        .uses_frame_pointer = base->number == DWARF_FRAME_POINTER,
        .base_offset = (ptrdiff_t)base->number2,
        .return_address_offset =
            find_saved_register(frame, dwarf_frame_info(frame, nullptr, nullptr, nullptr)),
        .frame_pointer_offset = find_saved_register(frame, DWARF_FRAME_POINTER),
    };
}

typedef struct {
    Dwarf_Word values[33]; /* by DWARF register number */
    unsigned count;
    Dwarf_Word pc;
} UnwindRegisters;

/* If `at_function_entry`, returns the registers of the caller of a function that has not executed
 * any instruction yet. */
static UnwindRegisters read_registers(const ucontext_t *context, bool at_function_entry)
{
    UnwindRegisters registers = { 0 };
#if defined(__x86_64__)
    static const int order[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                 REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                 REG_R12, REG_R13, REG_R14, REG_R15 };
    const greg_t *saved = context->uc_mcontext.gregs;
    for (; registers.count < G_N_ELEMENTS(order); registers.count++)
        registers.values[registers.count] = saved[order[registers.count]];
    registers.pc =
        at_function_entry ? *(Dwarf_Word *)saved[REG_RSP] - 1 : (Dwarf_Word)saved[REG_RIP];
    registers.values[7] += at_function_entry ? sizeof(void *) : 0;
#else
    for (; registers.count < 31; registers.count++)
        registers.values[registers.count] = context->uc_mcontext.regs[registers.count];
    registers.values[registers.count++] = context->uc_mcontext.sp;
    registers.pc = at_function_entry ? context->uc_mcontext.regs[30] - 1 : context->uc_mcontext.pc;
#endif
    return registers;
}

const void *symbolize_get_interrupted_pc(const ucontext_t *context)
{
    return (const void *)read_registers(context, false).pc;
}

static pid_t get_next_thread([[maybe_unused]] Dwfl *session, void *registers, void **thread_data)
{
    if (*thread_data)
        return 0;
    *thread_data = registers;
    return getpid();
}

/* Reads through the kernel, since a corrupt stack can yield any `address`. */
static bool read_word([[maybe_unused]] Dwfl *session, Dwarf_Addr address, Dwarf_Word *word,
                      [[maybe_unused]] void *data)
{
    const struct iovec local = { word, sizeof *word }, remote = { (void *)address, sizeof *word };
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == sizeof *word;
}

static bool set_registers(Dwfl_Thread *thread, void *data)
{
    const UnwindRegisters *registers = data;
    dwfl_thread_state_register_pc(thread, registers->pc);
    return dwfl_thread_state_registers(thread, 0, registers->count, registers->values);
}

static int record_frame(Dwfl_Frame *frame, void *data)
{
    GArray *addresses = data;
    Dwarf_Addr pc;
    bool is_activation;
    if (!dwfl_frame_pc(frame, &pc, &is_activation))
        return DWARF_CB_ABORT;
    pc -= is_activation ? 0 : 1;
    g_array_append_val(addresses, pc);
    return addresses->len < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static Dwfl *report_all_files(const Image *image)
{
    Dwfl *session = dwfl_begin(&callbacks);
    for (int i = 0; i < image->module_count; i++)
        if (image->bases[i])
            report_object(session, image->program->modules[i].object, image->bases[i]);
    struct link_map *map;
    dlinfo(dlopen(nullptr, RTLD_NOW), RTLD_DI_LINKMAP, &map);
    for (; map; map = map->l_next)
        if (strchr(map->l_name, '/') && image_find_module(image, map->l_ld) == NO_MODULE)
            dwfl_report_elf(session, map->l_name, map->l_name, -1, map->l_addr, true);
    dwfl_report_end(session, nullptr, nullptr);
    return session;
}

/* Appends to `lines` an entry for each function inlined at `address`, then one for the containing
 * function. */
static void describe_frame(Dwfl *session, Dwarf_Addr address, GPtrArray *lines)
{
    g_autoptr(GArray) frames = source_frames_find(dwfl_addrmodule(session, address), address);
    for (guint i = 0; i < frames->len; i++) {
        const SourceFrame *frame = &g_array_index(frames, SourceFrame, i);
        g_ptr_array_add(lines, frame->function
                                   ? g_strdup_printf("%s at %s", frame->function, frame->location)
                                   : g_strdup(frame->location));
    }
}

static void append_deduplicated_lines(const GPtrArray *lines, bool is_complete, GString *text)
{
    guint next = 0;
    for (int shown_count = 0; next < lines->len && shown_count < MAX_BACKTRACE_LINES;
         shown_count++) {
        const guint first = next;
        while (next < lines->len && g_str_equal(lines->pdata[next], lines->pdata[first]))
            next++;
        g_string_append_printf(text, "  %s%s\n", (char *)lines->pdata[first],
                               next - first > 1 ? " (repeatedly)" : "");
    }
    if (next < lines->len || !is_complete)
        g_string_append(text, "  ...\n");
}

void symbolize_append_backtrace(const Image *image, const ucontext_t *context, GString *text)
{
    static const Dwfl_Thread_Callbacks thread_callbacks = { .next_thread = get_next_thread,
                                                            .memory_read = read_word,
                                                            .set_initial_registers =
                                                                set_registers };
    Dwfl *session = report_all_files(image);
    Dwarf_Word code;
    const bool is_pc_unreadable =
        !read_word(session, (uintptr_t)symbolize_get_interrupted_pc(context), &code, nullptr);
    UnwindRegisters registers = read_registers(context, is_pc_unreadable);
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(Dwarf_Addr));
    dwfl_attach_state(session, nullptr, getpid(), &thread_callbacks, &registers);
    dwfl_getthread_frames(session, getpid(), record_frame, addresses);

    /* Omits the simulator's start-up frames below the program's outermost frame. */
    guint frame_count = addresses->len;
    while (frame_count > 0 &&
           image_find_module(
               image, (void *)g_array_index(addresses, Dwarf_Addr, frame_count - 1)) == NO_MODULE)
        frame_count--;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < (frame_count ? frame_count : addresses->len); i++)
        describe_frame(session, g_array_index(addresses, Dwarf_Addr, i), lines);
    append_deduplicated_lines(lines, addresses->len < MAX_FRAMES, text);
    dwfl_end(session);
}
