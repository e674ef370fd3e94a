/* Small linear least-squares fits, with their leave-one-out cross-validation error. */
#pragma once

static constexpr int LEAST_SQUARES_MAX_COLUMNS = 4;

typedef struct {
    int column_count;
    double coefficients[LEAST_SQUARES_MAX_COLUMNS];
    /* The covariance of the coefficients, for values with unit variance. */
    double covariance[LEAST_SQUARES_MAX_COLUMNS][LEAST_SQUARES_MAX_COLUMNS];
    /* The distance of each column from the span of the earlier columns. */
    double pivots[LEAST_SQUARES_MAX_COLUMNS];
    /* The root mean square error of predicting each row from the others. Rows that the others do
     * not determine are left out. */
    double validation_error;
} LeastSquaresFit;

/* Fits `values` by the fit->column_count `columns`, all of length `row_count`. Returns false if the
 * columns are linearly dependent. */
bool least_squares_fit(LeastSquaresFit *fit, const double *const *columns, const double *values,
                       int row_count);

/* Returns the fitted value for `row`, which has one entry per column, and stores the value's
 * variance, for data with unit variance, in `variance`. */
double least_squares_predict(const LeastSquaresFit *fit, const double *row, double *variance);
