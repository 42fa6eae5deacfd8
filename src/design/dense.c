#include "design/dense.h"

#include <float.h>
#include <math.h>

/* Variation within a few units of the last place is rounding, not data. */
static const double ROUNDING = 8.0 * DBL_EPSILON;

static bool is_constant(const double *x, int n) {
  for (int i = 1; i < n; i++) {
    if (!(fabs(x[i] - x[0]) <= ROUNDING * fabs(x[0]))) return false;
  }
  return isfinite(x[0]);
}

static double column_spread(const double *x, const double *w, int n, double total, double mean) {
  const double variance = ls_weighted_squares(x, w, n, mean) / total;
  if (variance > 1e-280 && variance < 1e280) return sqrt(variance);
  /* The squares left the range of a double. */
  const void *mark = ls_scratch_mark();
  const double size = ls_max_abs(x, (size_t)n);
  double *scaled = ls_doubles((size_t)n);
  ls_rescale(x, mean, 1.0 / size, n, scaled);
  const double spread = size * sqrt(ls_weighted_squares(scaled, w, n, 0.0) / total);
  ls_scratch_release(mark);
  return spread;
}

void ls_column_moments(ls_matrix x, const double *w, double *mean, double *spread) {
  const double total = ls_sum(w, (size_t)x.rows);
  for (int j = 0; j < x.cols; j++) {
    const double *column = ls_column(x, j);
    const bool constant = is_constant(column, x.rows);
    mean[j] = constant ? column[0] : ls_dot(w, column, x.rows) / total;
    spread[j] = constant ? 0.0 : column_spread(column, w, x.rows, total, mean[j]);
  }
}

bool ls_is_rare(ls_matrix x, int j, int most) {
  int count = 0;
  for (int i = 0; i < x.rows && count <= most; i++) count += ls_column(x, j)[i] != 0.0;
  return count <= most;
}

ls_matrix ls_standardize(ls_matrix x, ls_index chosen, const double *center, const double *scale,
                         bool intercept) {
  const ls_matrix out = ls_new_matrix(x.rows, chosen.count + intercept);
  if (intercept) ls_fill(out.at, 1.0, (size_t)x.rows);
  for (int j = 0; j < chosen.count; j++) {
    ls_rescale(ls_column(x, chosen.at[j]), center[j], 1.0 / scale[j], x.rows,
               ls_column(out, j + intercept));
    if (j % 64 == 0) ls_allow_interrupt();
  }
  return out;
}
