/* Fits the model's parameters to measured benchmark times. */
#pragma once

#include "models/calibration/fit_contention.h"

typedef struct {
    NetworkParams network; /* only timing parameters are set; the curves point into `tables` */
    Measurements *measurements;
    bool rate_measured;       /* the NIC limited the shortest messages */
    bool contention_measured; /* the cores limited some multi-pair series */
    bool receive_measured;    /* the model reproduces a bidirectional series */
    struct {
        CurvePoint send[MAX_SIZE_COUNT], receive[1], contended_send[2], delay[MAX_SIZE_COUNT];
        CurvePoint context[MAX_SIZE_COUNT], rate[MAX_SIZE_COUNT], bandwidth[MAX_SIZE_COUNT];
        CurvePoint core_contention[MAX_CONTENTION_POINTS], nic_contention[MAX_CONTENTION_POINTS];
    } tables;
} CalibrationFit;

/* `series` and `series_count` have the same requirements as in measurements_new(). */
CalibrationFit *fit_new(const BenchmarkSeries *series, int series_count);
void fit_free(CalibrationFit *fit);

/* Returns the error in the rate or latency at each size of `series`, relative to the measured
 * value. The caller frees the array. */
double *fit_compute_errors(const NetworkParams *network, const BenchmarkSeries *series);
