/* The measured times of one collective with one number of ranks per node. */
#pragma once

#include "sim/calibrate/calibration.h"
#include "sim/estimate/estimator.h"

typedef struct {
    Calibration *calibration;
    const UniformCluster *cluster;
    const CollPolicy *policy;
    SeriesRange range; /* by ascending node count */
    const Collective *collective;
} InferenceInput;

typedef struct {
    CollectiveCall call;
    int series_index;
    int octave; /* the nearest power of two to the size */
    double time_s;
    double excess_ratio;            /* over the least time of its series at this or a larger size */
    double *start_times_s;          /* by rank; a GLib reference-counted box, or nullptr */
    int barrier_sender_count;       /* per node; their contexts are still active in the call */
    const CollAlgorithm *candidate; /* nullptr for the library's choice */
    RecordedPattern *pattern;       /* of `candidate`; nullptr until it is recorded */
} MeasuredRow;

int measured_rows_get_octave(double size_bytes);

/* Returns an array of MeasuredRow, ordered by octave and then by node count. */
GArray *measured_rows_collect(const InferenceInput *input);

/* Records `row` with `candidate` or, if that is nullptr or inapplicable, with the library's choice.
 * Returns nullptr if a rank sends more than `max_send_count` messages, or if the pattern would take
 * too much memory. */
RecordedPattern *measured_row_record_pattern(const InferenceInput *input, const MeasuredRow *row,
                                             const CollAlgorithm *candidate, double max_send_count);

/* Returns a sample for knot 0, whose terms follow the critical path of `pattern` under `factors`.
 */
FactorSample measured_row_create_sample(const InferenceInput *input, const MeasuredRow *row,
                                        const RecordedPattern *pattern, const CostFactors *factors);
