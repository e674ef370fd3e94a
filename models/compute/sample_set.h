/* A bounded, sorted sample of host measurements, for statistics that ignore outliers. */
#pragma once

static constexpr int MAX_SAMPLE_COUNT = 128;

/* Zero-initialize. */
typedef struct {
    int count;
    float values[MAX_SAMPLE_COUNT];
} SampleSet;

/* Adds `value`. A full set first discards every second value, which keeps its quantiles. */
void sample_set_add(SampleSet *set, float value);

/* Returns the value at `fraction` (0 to 1) of the sorted, nonempty `set`, rounding down. */
float sample_set_get_quantile(const SampleSet *set, float fraction);

/* Returns the duration to charge for `value`, which has been added to `set`. A value that recurs is
 * replaced by the median of its cluster, and a rare one by the median of the set, unless that
 * lowers it by more than `max_noise`: then it is real work, and is returned unchanged. */
float sample_set_remove_noise(const SampleSet *set, float value, float max_noise);
