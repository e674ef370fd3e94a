#include "models/cost/lock.h"

#include <glib.h>

Picoseconds lock_compute_handoff_time(const LockModel *lock, const MpiStackParams *stack,
                                      Picoseconds time_ps, int thread_count)
{
    const Picoseconds wait_ps = lock->busy_until_ps - time_ps;
    if (wait_ps <= lock->hold_time_ps || lock->hold_time_ps == 0)
        return stack->lock_handoff_ps;
    const int64_t earlier_waiter_count =
        MIN((wait_ps - 1) / lock->hold_time_ps, MAX(thread_count - 2, 0));
    return stack->lock_handoff_ps + earlier_waiter_count * stack->lock_waiter_ps;
}
