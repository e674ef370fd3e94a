#include "models/scaling/run_plan.h"

#include <math.h>

#include "models/scaling/terms.h"

static constexpr int FIRST_NODE_COUNT = 2;
static constexpr int MIN_SERIES_NODE_COUNT = 8; /* completes three node counts */
static constexpr int ENOUGH_NODE_COUNT = 64;
static constexpr int FITTED_LEVEL_COUNT = 5;

/* The cost of the series up to 16 nodes, relative to its first cell. */
static constexpr double SERIES_COST_FACTOR = 18;

/* The largest fractions of the whole budget for a cell that raises the problem size, for a cell
 * beyond ENOUGH_NODE_COUNT, and for a cell so cheap that the next levels are skipped. */
static constexpr double LEVEL_SHARE = 0.15;
static constexpr double SPARE_SHARE = 0.02;
static constexpr double NEGLIGIBLE_SHARE = 2e-4;

/* The largest fraction of the remaining time for an optional cell. */
static constexpr double OPTIONAL_SHARE = 0.6;

static int get_top_level(const RunPlan *plan)
{
    return (int)plan->level_scales->len - 1;
}

/* Returns the successful cell at `node_count` with the highest level up to `level`, or nullptr. */
static const PlanCell *find_cell_below(const RunPlan *plan, int node_count, int level)
{
    const PlanCell *found = nullptr;
    for (guint i = 0; i < plan->cells->len; i++) {
        const PlanCell *cell = &g_array_index(plan->cells, PlanCell, i);
        if (cell->node_count == node_count && cell->level <= level && !cell->has_failed &&
            (!found || cell->level > found->level))
            found = cell;
    }
    return found;
}

/* Returns the cell at `level` with the most nodes, or nullptr. */
static const PlanCell *find_series_end(const RunPlan *plan, int level)
{
    const PlanCell *end = nullptr;
    for (guint i = 0; i < plan->cells->len; i++) {
        const PlanCell *cell = &g_array_index(plan->cells, PlanCell, i);
        if (cell->level == level && (!end || cell->node_count > end->node_count))
            end = cell;
    }
    return end;
}

/* Counts the cells that have `node_count` nodes, whether they failed or not. */
static int count_cells(const RunPlan *plan, int node_count)
{
    int count = 0;
    for (guint i = 0; i < plan->cells->len; i++)
        count += g_array_index(plan->cells, PlanCell, i).node_count == node_count;
    return count;
}

int run_plan_get_job_count(const RunPlan *plan, const PlanCell *cell)
{
    return (int)fmax(1, fmin(plan->max_job_count, plan->budget_bytes / cell->peak_bytes));
}

static double get_wall_time(const RunPlan *plan, const PlanCell *cell)
{
    return cell->duration_s / run_plan_get_job_count(plan, cell);
}

static bool is_affordable(const RunPlan *plan, const PlanCell *cell, double available_s)
{
    return get_wall_time(plan, cell) <= available_s && cell->peak_bytes <= plan->budget_bytes;
}

/* Continues the growth of a cost from `earlier` to `latest`, while the size grows by `last_ratio`
 * and then by `next_ratio`. Fixed costs hide part of the growth, hence the added exponent. */
static double extrapolate_cost(double earlier, double latest, double last_ratio, double next_ratio,
                               double added_exponent, double max_exponent)
{
    const double exponent = log(latest / earlier) / log(last_ratio) + added_exponent;
    return latest * pow(next_ratio, fmax(1, fmin(exponent, max_exponent)));
}

static double get_scale(const RunPlan *plan, int level)
{
    return g_array_index(plan->level_scales, double, level);
}

static PlanCell predict_level(const RunPlan *plan, int level)
{
    PlanCell cell = { FIRST_NODE_COUNT, .level = level };
    const PlanCell *latest = find_cell_below(plan, FIRST_NODE_COUNT, level);
    if (!latest)
        return cell;
    const PlanCell *earlier = find_cell_below(plan, FIRST_NODE_COUNT, latest->level - 1);
    const double scale = get_scale(plan, latest->level);
    const double last_ratio = earlier ? scale / get_scale(plan, earlier->level) : 2;
    const double next_ratio = get_scale(plan, level) / scale;
    cell.duration_s = extrapolate_cost(earlier ? earlier->duration_s : 0, latest->duration_s,
                                       last_ratio, next_ratio, 0.5, 3);
    cell.peak_bytes = extrapolate_cost(earlier ? earlier->peak_bytes : 0, latest->peak_bytes,
                                       last_ratio, next_ratio, 0.5, 3);
    return cell;
}

static PlanCell predict_doubling(const RunPlan *plan, const PlanCell *latest)
{
    const PlanCell *earlier = find_cell_below(plan, latest->node_count / 2, latest->level);
    const PlanCell linear = { .duration_s = latest->duration_s / 2,
                              .peak_bytes = latest->peak_bytes / 2 };
    earlier = earlier && earlier->level == latest->level ? earlier : &linear;
    return (PlanCell){
        2 * latest->node_count,
        latest->level,
        .duration_s = extrapolate_cost(earlier->duration_s, latest->duration_s, 2, 2, 0.15, 2.2),
        .peak_bytes = extrapolate_cost(earlier->peak_bytes, latest->peak_bytes, 2, 2, 0.15, 2.2),
    };
}

/* A failure below the first success may be a size that the program rejects, so it is skipped. */
static bool choose_next_level(const RunPlan *plan, double remaining_s, PlanCell *cell)
{
    if (plan->cells->len == 0) {
        *cell = predict_level(plan, 0);
        return true;
    }
    const PlanCell *latest = &g_array_index(plan->cells, PlanCell, plan->cells->len - 1);
    if (latest->level == get_top_level(plan) ||
        (latest->has_failed && find_cell_below(plan, FIRST_NODE_COUNT, latest->level)))
        return false;
    const bool is_negligible = latest->duration_s < NEGLIGIBLE_SHARE * plan->budget_s &&
                               latest->level + FITTED_LEVEL_COUNT < get_top_level(plan);
    *cell = predict_level(plan, latest->level + 1 + is_negligible);
    const bool is_required = count_cells(plan, FIRST_NODE_COUNT) < SCALING_MIN_VALUE_COUNT;
    return is_affordable(plan, cell,
                         fmin((is_required ? 1 : LEVEL_SHARE) * plan->budget_s, remaining_s));
}

/* The target size needs no runs at other sizes, so its series may take all the remaining time. */
static int choose_base_level(const RunPlan *plan, double remaining_s)
{
    int base_level = get_top_level(plan);
    for (const PlanCell *cell = find_cell_below(plan, FIRST_NODE_COUNT, base_level); cell;
         cell = find_cell_below(plan, FIRST_NODE_COUNT, base_level - 1)) {
        base_level = cell->level;
        const double available_s = (base_level == get_top_level(plan) ? 1 : 0.5) * remaining_s;
        if (SERIES_COST_FACTOR * cell->duration_s / plan->max_job_count <= available_s &&
            MIN_SERIES_NODE_COUNT * cell->peak_bytes <= plan->budget_bytes)
            break;
    }
    return base_level;
}

static bool choose_next_doubling(const RunPlan *plan, int level, double remaining_s, PlanCell *cell)
{
    const PlanCell *latest = find_series_end(plan, level);
    if (!latest || latest->has_failed)
        return false;
    *cell = predict_doubling(plan, latest);
    const bool is_required =
        level == plan->base_level &&
        (cell->node_count <= MIN_SERIES_NODE_COUNT || level == get_top_level(plan));
    const double available_s = cell->node_count > ENOUGH_NODE_COUNT
                                   ? fmin(SPARE_SHARE * plan->budget_s, remaining_s)
                                   : (is_required ? 1 : OPTIONAL_SHARE) * remaining_s;
    return cell->node_count <= MAX(plan->max_node_count, MIN_SERIES_NODE_COUNT) &&
           is_affordable(plan, cell, available_s);
}

/* One node is the third node count if MIN_SERIES_NODE_COUNT is out of reach. */
static bool choose_single_node(const RunPlan *plan, double remaining_s, PlanCell *cell)
{
    const PlanCell *base = find_cell_below(plan, FIRST_NODE_COUNT, plan->base_level);
    if (!base || count_cells(plan, 1) > 0 ||
        find_cell_below(plan, MIN_SERIES_NODE_COUNT, get_top_level(plan)))
        return false;
    *cell = (PlanCell){ 1, base->level, base->duration_s / 2, base->peak_bytes / 2, false };
    return is_affordable(plan, cell, remaining_s);
}

bool run_plan_choose_cell(RunPlan *plan, double elapsed_s, PlanCell *cell)
{
    const double remaining_s = plan->budget_s - elapsed_s;
    if (plan->base_level < 0 && choose_next_level(plan, remaining_s, cell))
        return true;
    if (plan->base_level < 0)
        plan->base_level = choose_base_level(plan, remaining_s);
    for (int level = plan->base_level; level <= get_top_level(plan); level++)
        if (choose_next_doubling(plan, level, remaining_s, cell) ||
            choose_single_node(plan, remaining_s, cell))
            return true;
    return false;
}

int run_plan_get_first_fitted_level(const RunPlan *plan)
{
    const PlanCell *highest = find_cell_below(plan, FIRST_NODE_COUNT, get_top_level(plan));
    return highest ? MIN(plan->base_level, highest->level + 1 - FITTED_LEVEL_COUNT) : 0;
}
