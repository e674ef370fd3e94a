#include "models/scaling/least_squares.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

/* A column whose normalized distance from the span of the others is smaller counts as dependent. */
static constexpr double MIN_PIVOT = 1e-4;
static constexpr double MAX_LEVERAGE = 1 - 1e-6;

static double compute_dot_product(const double *a, const double *b, int length)
{
    double sum = 0;
    for (int i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Inverts the normal matrix, scaled to a unit diagonal because the columns' magnitudes differ by
 * many orders. */
static bool compute_covariance(LeastSquaresFit *fit, const double *const *columns, int row_count)
{
    const int size = fit->column_count;
    double norms[LEAST_SQUARES_MAX_COLUMNS];
    for (int i = 0; i < size; i++) {
        norms[i] = sqrt(compute_dot_product(columns[i], columns[i], row_count));
        if (!isnormal(norms[i]))
            return false;
        for (int j = 0; j <= i; j++)
            fit->covariance[i][j] =
                compute_dot_product(columns[i], columns[j], row_count) / (norms[i] * norms[j]);
    }
    gsl_matrix_view view =
        gsl_matrix_view_array_with_tda(fit->covariance[0], size, size, LEAST_SQUARES_MAX_COLUMNS);
    gsl_set_error_handler_off();
    if (gsl_linalg_cholesky_decomp1(&view.matrix) != GSL_SUCCESS)
        return false;
    for (int i = 0; i < size; i++)
        if (!(fit->covariance[i][i] > MIN_PIVOT))
            return false;
    for (int i = 0; i < size; i++)
        fit->pivots[i] = fit->covariance[i][i] * norms[i];
    gsl_linalg_cholesky_invert(&view.matrix);
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++)
            fit->covariance[i][j] /= norms[i] * norms[j];
    return true;
}

/* The error of predicting a row from the others is its residual over one minus its leverage. */
static double compute_validation_error(const LeastSquaresFit *fit, const double *const *columns,
                                       const double *values, int row_count)
{
    double square_sum = 0;
    int validated_count = 0;
    for (int i = 0; i < row_count; i++) {
        double row[LEAST_SQUARES_MAX_COLUMNS], leverage;
        for (int j = 0; j < fit->column_count; j++)
            row[j] = columns[j][i];
        const double residual = values[i] - least_squares_predict(fit, row, &leverage);
        if (leverage < MAX_LEVERAGE) {
            square_sum += residual * residual / ((1 - leverage) * (1 - leverage));
            validated_count++;
        }
    }
    return validated_count ? sqrt(square_sum / validated_count) : 0;
}

bool least_squares_fit(LeastSquaresFit *fit, const double *const *columns, const double *values,
                       int row_count)
{
    if (fit->column_count > 0 && !compute_covariance(fit, columns, row_count))
        return false;
    double moments[LEAST_SQUARES_MAX_COLUMNS];
    for (int i = 0; i < fit->column_count; i++)
        moments[i] = compute_dot_product(columns[i], values, row_count);
    for (int i = 0; i < fit->column_count; i++)
        fit->coefficients[i] = compute_dot_product(fit->covariance[i], moments, fit->column_count);
    fit->validation_error = compute_validation_error(fit, columns, values, row_count);
    return isfinite(fit->validation_error);
}

double least_squares_predict(const LeastSquaresFit *fit, const double *row, double *variance)
{
    *variance = 0;
    for (int i = 0; i < fit->column_count; i++)
        *variance += row[i] * compute_dot_product(fit->covariance[i], row, fit->column_count);
    return compute_dot_product(fit->coefficients, row, fit->column_count);
}
