#include "sim/api/libraries/memory_policy.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sim/api/libc/state.h"
#include "sim/api/libraries/virtual_files.h"
#include "sim/api/wrap.h"
#include "sim/base/diag.h"

static constexpr size_t MASK_WORD_BITS = ULONG_WIDTH;

typedef struct {
    int mode;
    uint64_t nodes; /* a bit per NUMA node */
} MemoryPolicy;

typedef struct {
    uintptr_t start;
    size_t bytes;
    MemoryPolicy policy;
} RangePolicy;

/* All processes share one address space. Later ranges take precedence. */
static GArray *range_policies;

static MemoryPolicy *get_thread_policy(void)
{
    static GHashTable *policies_by_thread;
    return libc_find_or_insert_zeroed(&policies_by_thread, thread_current, sizeof(MemoryPolicy));
}

static uint64_t get_all_nodes(void)
{
    const size_t numa_count = thread_current->process->slot.node->topology->numa_count;
    return numa_count >= MASK_WORD_BITS ? UINT64_MAX : (UINT64_C(1) << numa_count) - 1;
}

/* Returns 0 or an errno value. Like the kernel, ignores the last of the `max_node` bits. */
static int parse_policy(int mode, const unsigned long *mask, unsigned long max_node,
                        MemoryPolicy *policy)
{
    uint64_t nodes = mask && max_node > 1 ? mask[0] & get_all_nodes() : 0;
    if (nodes && max_node <= MASK_WORD_BITS)
        nodes &= (UINT64_C(1) << (max_node - 1)) - 1;
    const int kind = mode & ~MPOL_MODE_FLAGS;
    const bool needs_nodes = kind == MPOL_BIND || kind == MPOL_INTERLEAVE;
    if (kind < MPOL_DEFAULT || kind > MPOL_LOCAL ||
        (kind != MPOL_PREFERRED && needs_nodes != (nodes != 0)))
        return EINVAL;
    if (nodes && get_all_nodes() > 1)
        diag_warn_once("the program sets a NUMA memory policy, which does not change simulated "
                       "times");
    *policy = (MemoryPolicy){ kind == MPOL_PREFERRED && !nodes ? MPOL_LOCAL : mode, nodes };
    return 0;
}

long memory_policy_bind_range(void *start, size_t bytes, int mode, const unsigned long *mask,
                              unsigned long max_node)
{
    RangePolicy range = { .start = (uintptr_t)start, .bytes = bytes };
    if (range.start % getpagesize() != 0 || parse_policy(mode, mask, max_node, &range.policy) != 0)
        return wrap_report_errno(EINVAL);
    if (!range_policies)
        range_policies = g_array_new(false, false, sizeof(RangePolicy));
    g_array_append_val(range_policies, range);
    return 0;
}

static MemoryPolicy find_range_policy(const void *address)
{
    for (guint i = range_policies ? range_policies->len : 0; i-- > 0;) {
        const RangePolicy *range = &g_array_index(range_policies, RangePolicy, i);
        if ((uintptr_t)address - range->start < range->bytes)
            return range->policy;
    }
    return (MemoryPolicy){ MPOL_DEFAULT, 0 };
}

/* Returns the NUMA node that holds, or would hold, the page at `address`. */
static int find_page_node(const void *address)
{
    MemoryPolicy policy = find_range_policy(address);
    if (policy.mode == MPOL_DEFAULT)
        policy = *get_thread_policy();
    if (!policy.nodes)
        return thread_current->process->slot.node->topology->cores[PROGRAM_FUNCTION(sched_getcpu)()]
            .numa;
    if ((policy.mode & ~MPOL_MODE_FLAGS) == MPOL_INTERLEAVE)
        for (size_t skip_count =
                 (uintptr_t)address / getpagesize() % __builtin_popcountl(policy.nodes);
             skip_count > 0; skip_count--)
            policy.nodes &= policy.nodes - 1;
    return __builtin_ctzl(policy.nodes);
}

static long get_policy(int *mode, unsigned long *mask, unsigned long max_node, const void *address,
                       unsigned long flags)
{
    MemoryPolicy policy = flags & MPOL_F_ADDR ? find_range_policy(address) : *get_thread_policy();
    if (flags & MPOL_F_MEMS_ALLOWED)
        policy = (MemoryPolicy){ MPOL_DEFAULT, get_all_nodes() };
    if (mask && max_node < 2)
        return wrap_report_errno(EINVAL);
    if (mode)
        *mode = flags & MPOL_F_NODE ? find_page_node(address) : policy.mode;
    for (size_t word = 0; mask && word * MASK_WORD_BITS < max_node - 1; word++)
        mask[word] = word == 0 ? policy.nodes : 0;
    return 0;
}

/* Only the query form of move_pages(), with null `target_nodes`, is simulated. */
static long query_pages(size_t count, void *const *pages, const int *target_nodes, int *nodes)
{
    for (size_t i = 0; !target_nodes && i < count; i++)
        nodes[i] = find_page_node(pages[i]);
    return wrap_report_errno(target_nodes ? ENOSYS : 0);
}

long memory_policy_dispatch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    switch (number) {
    case SYS_mbind:
        return memory_policy_bind_range((void *)a, b, (int)c, (unsigned long *)d, e);
    case SYS_set_mempolicy:
        return wrap_report_errno(parse_policy((int)a, (unsigned long *)b, c, get_thread_policy()));
    case SYS_get_mempolicy:
        return get_policy((int *)a, (unsigned long *)b, c, (void *)d, (unsigned)e);
    case SYS_move_pages:
        return query_pages(b, (void **)c, (int *)d, (int *)e);
    case SYS_migrate_pages:
        return wrap_report_errno(ENOSYS);
    default:
        return PROGRAM_FUNCTION(syscall)(number, a, b, c, d, e, f);
    }
}
