#include "linalg/small.h"

#include <float.h>
#include <math.h>

double ls_small_cholesky(ls_matrix a) {
  double smallest = INFINITY;
  for (int j = 0; j < a.cols; j++) {
    if (j % 64 == 63) ls_allow_interrupt();
    double *column = ls_column(a, j);
    const double pivot = column[j] - ls_small_dot(column, column, j);
    if (pivot < smallest || isnan(pivot)) smallest = pivot;
    column[j] = pivot > 0.0 ? sqrt(pivot) : 0.0;
    const double inverse = pivot > 0.0 ? 1.0 / column[j] : 0.0;
    for (int k = j + 1; k < a.cols; k++) {
      double *later = ls_column(a, k);
      later[j] = (later[j] - ls_small_dot(column, later, j)) * inverse;
      column[k] = 0.0;
    }
  }
  return smallest;
}

/* Raising the diagonal by its own rounding keeps a pivot from being all noise. */
void ls_small_root(ls_matrix a) {
  for (int j = 0; j < a.cols; j++) ls_column(a, j)[j] *= 1.0 + 4.0 * a.cols * DBL_EPSILON;
  ls_small_cholesky(a);
}

void ls_small_solve(ls_matrix u, double *x) {
  for (int j = 0; j < u.cols; j++)
    x[j] = (x[j] - ls_small_dot(ls_column(u, j), x, j)) / ls_column(u, j)[j];
  for (int j = u.cols - 1; j >= 0; j--) {
    const double *column = ls_column(u, j);
    x[j] /= column[j];
    for (int i = 0; i < j; i++) x[i] -= column[i] * x[j];
  }
}
