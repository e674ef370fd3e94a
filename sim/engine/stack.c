#include "sim/engine/stack.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/base/system/memcheck.h"

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

static constexpr size_t KIB = 1024;
static constexpr size_t GUARD_BYTES = 64 * KIB;
/* The simulator's frames use the stack in addition to the program's frames. */
static constexpr size_t RESERVE_BYTES = 128 * KIB;
static constexpr size_t MAX_STACKS_PER_MAPPING = 256;
/* Each mapped guard uses two of the 65,530 mappings that Linux allows. */
static constexpr int MAX_MAPPED_GUARDS = 16384;

static size_t round_to_pages(size_t size_bytes)
{
    const size_t page_bytes = (size_t)getpagesize();
    return (size_bytes + page_bytes - 1) / page_bytes * page_bytes;
}

void stack_move_shared_guard(const StackBounds *stack)
{
    static char *active_guard;
    char *guard = stack->low - GUARD_BYTES;
    if (guard == active_guard)
        return;
    if (active_guard)
        mprotect(active_guard, GUARD_BYTES, PROT_READ | PROT_WRITE);
    mprotect(active_guard = guard, GUARD_BYTES, PROT_NONE);
}

/* Before Linux 6.13, a guard needs mappings of its own. */
static bool install_guard_pages(char *start)
{
    static int mapped_guard_count;
    return madvise(start, GUARD_BYTES, MADV_GUARD_INSTALL) == 0 ||
           (mapped_guard_count++ < MAX_MAPPED_GUARDS &&
            mprotect(start, GUARD_BYTES, PROT_NONE) == 0);
}

/* Mappings grow with the number of stacks, so that few are reserved and never used. */
static void refill_arena(StackArena *arena, size_t span_bytes)
{
    size_t count = CLAMP(arena->total_count / 32, 1, MAX_STACKS_PER_MAPPING);
    while ((arena->start = mmap(nullptr, count * span_bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)) ==
           MAP_FAILED)
        if ((count /= 2) == 0) {
            diag_print("cannot map a thread's stack of %zu KiB: %s; lower --stack-size",
                       span_bytes / KIB, g_strerror(errno));
            _exit(EXIT_BAD_INPUT);
        }
    /* Before Linux 6.7, MAP_STACK does not keep a huge page from backing the top of each stack. */
    madvise(arena->start, count * span_bytes, MADV_NOHUGEPAGE);
    arena->free_count = count;
    arena->total_count += count;
}

StackBounds stack_allocate(StackArena *arena, size_t usable_bytes)
{
    const size_t span_bytes = round_to_pages(usable_bytes + RESERVE_BYTES + GUARD_BYTES);
    if (arena->free_count == 0)
        refill_arena(arena, span_bytes);
    char *guard = arena->start + --arena->free_count * span_bytes;
    const StackBounds stack = { .low = guard + GUARD_BYTES,
                                .high = guard + span_bytes,
                                .uses_shared_guard = !install_guard_pages(guard) };
    (void)VALGRIND_STACK_REGISTER(stack.low, stack.high);
    return stack;
}
