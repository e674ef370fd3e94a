/* A scaling model of one non-negative quantity: all hypotheses that explain its samples, weighted
 * by their cross-validation error and simplicity. Their disagreement gives the interval. */
#pragma once

#include "models/scaling/hypothesis.h"

typedef struct ScalingModel ScalingModel;

typedef struct {
    double value, low, high;
} Estimate;

typedef struct {
    Estimate estimate;
    /* The largest term at the point in the hypothesis with the highest weight; nullptr if the known
     * costs are larger. Owned by the model. */
    const ScalingTerm *dominant_term;
} ScalingPrediction;

/* `data` has at least one sample. Variables that are equal in all samples are ignored. */
ScalingModel *scaling_model_fit(const ScalingData *data);
void scaling_model_free(ScalingModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScalingModel, scaling_model_free)

/* Returns the weighted median of the hypotheses at `point`, and their central interval. */
ScalingPrediction scaling_model_predict(const ScalingModel *model, const ScalingPoint *point);

static inline Estimate estimate_make_exact(double value)
{
    return (Estimate){ value, value, value };
}

static inline Estimate estimate_add(Estimate a, Estimate b)
{
    return (Estimate){ a.value + b.value, a.low + b.low, a.high + b.high };
}

/* Returns `estimate` with its ends moved outwards by the factor 1 + `margin`. */
static inline Estimate estimate_widen(Estimate estimate, double margin)
{
    return (Estimate){ estimate.value, estimate.low / (1 + margin), estimate.high * (1 + margin) };
}

/* Returns the low end if `side` is negative, the high end if it is positive, otherwise the value.
 */
static inline double estimate_get_side(Estimate estimate, int side)
{
    return side < 0 ? estimate.low : side > 0 ? estimate.high : estimate.value;
}

/* Both estimates are non-negative. */
static inline Estimate estimate_multiply(Estimate a, Estimate b)
{
    return (Estimate){ a.value * b.value, a.low * b.low, a.high * b.high };
}
