#include "sim/runtime/profile/dependence.h"

#include "sim/base/pool.h"
#include "sim/runtime/profile/path.h"

static Pool dependence_pool = POOL_INIT(Dependence);

Dependence *dependence_copy(const Dependence *source)
{
    Dependence *copy = pool_get(&dependence_pool);
    *copy = *source;
    path_ref(copy->path);
    return copy;
}

void dependence_merge(Dependence **target, const Dependence *source)
{
    Dependence *dependence = *target;
    if (!dependence) {
        *target = dependence_copy(source);
        return;
    }
    const Picoseconds ideal_ps = MAX(dependence->ideal_ps, source->ideal_ps);
    if (source->ready_ps > dependence->ready_ps) {
        path_ref(source->path);
        path_unref(dependence->path);
        *dependence = *source;
    }
    dependence->ideal_ps = ideal_ps;
}

void dependence_free(Dependence *dependence)
{
    path_unref(dependence->path);
    pool_put(&dependence_pool, dependence);
}
