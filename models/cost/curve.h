/* A piecewise linear function of message size or, for contention, of the active context count. */
#pragma once

#include <stddef.h>

typedef struct {
    double bytes, value;
} CurvePoint;

/* `points` is sorted by ascending size. A curve with one point is a constant; an empty curve means
 * that the cost or limit does not apply. */
typedef struct {
    int point_count;
    CurvePoint *points;
} Curve;

/* Interpolates `curve` linearly at `size_bytes`, clamping to the first and last values outside its
 * range. Returns 0 for an empty curve. */
double curve_evaluate(const Curve *curve, size_t size_bytes);
