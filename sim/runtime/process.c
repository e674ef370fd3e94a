#include "sim/runtime/process.h"

#include <string.h>

#include "sim/loader/image.h"
#include "sim/loader/symbolize.h"
#include "sim/runtime/libc/environment.h"

const char *process_getenv(Process *process, const char *name)
{
    char **entry = environment_find_entry(libc_context_get_environment(&process->context), name);
    return entry ? *entry + strlen(name) + 1 : nullptr;
}

const char *process_get_directory(Process *process)
{
    return process->context.settings->directory;
}

bool process_owns_code(const Process *process, const void *pc)
{
    const int index = image_find_module(process->image, pc);
    return index != NO_MODULE && process->image->program->modules[index].object->is_wrapper_built;
}

void process_get_globals_range(const Process *process, char **low, char **high)
{
    const ElfObject *object = process->image->program->modules[0].object;
    *low = process->image->bases[0] + object->data_offset;
    *high = process->image->bases[0] + object->span_bytes;
}

char *process_format_name(const Process *process)
{
    return process->job->index == 0
               ? g_strdup_printf("rank %d", process->rank)
               : g_strdup_printf("rank %d of job %d", process->rank, process->job->index);
}

char *process_format_location(const Process *process, const void *return_address)
{
    return symbolize_format_location(process->image, (const char *)return_address - 1);
}
