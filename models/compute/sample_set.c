#include "models/compute/sample_set.h"

#include <string.h>

/* Values within this factor of each other come from executions with the same work. */
static constexpr float CLUSTER_RATIO = 1.25F;
/* Interrupts hit fewer than one in this many short executions. */
static constexpr int RARE_DIVISOR = 24;

/* Returns the index of the first value that is not below `value`. */
static int find_lower_bound(const SampleSet *set, float value)
{
    int low = 0, high = set->count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (set->values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sample_set_add(SampleSet *set, float value)
{
    if (set->count == MAX_SAMPLE_COUNT) {
        /* The lower half keeps odd indexes and the upper half even ones: both extremes go. */
        set->count /= 2;
        for (int i = 0; i < set->count; i++)
            set->values[i] = set->values[2 * i + (i < set->count / 2)];
    }
    const int index = find_lower_bound(set, value);
    memmove(set->values + index + 1, set->values + index, (set->count - index) * sizeof value);
    set->values[index] = value;
    set->count++;
}

float sample_set_get_quantile(const SampleSet *set, float fraction)
{
    return set->values[(int)(fraction * (float)(set->count - 1))];
}

float sample_set_remove_noise(const SampleSet *set, float value, float max_noise)
{
    const float median = sample_set_get_quantile(set, 0.5F);
    const int first = find_lower_bound(set, value / CLUSTER_RATIO);
    const int count = find_lower_bound(set, value * CLUSTER_RATIO) - first;
    const bool is_rare = count < 2 || count * RARE_DIVISOR < set->count;
    const float typical = is_rare ? median : set->values[first + (count - 1) / 2];
    if (is_rare && value < median)
        return value;
    return value - typical > max_noise || typical - value > max_noise ? value : typical;
}
