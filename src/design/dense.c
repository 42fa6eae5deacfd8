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

/* The weight of the entries that are not `base`; or more than `most`, as soon as it is. */
static double weight_off(const double *x, const double *w, int n, double base, double most) {
  double sum = 0.0;
  for (int i = 0; i < n && sum <= most; i++) sum += x[i] != base ? w[i] : 0.0;
  return sum;
}

/* The value that at least half the weight has, if it is 0 or one of only two; and otherwise NaN. */
static double common_value(const double *x, const double *w, int n, double total) {
  double other = x[0];
  bool two_valued = true;
  for (int i = 1; two_valued && i < n; i++) {
    if (other == x[0]) other = x[i];
    two_valued = x[i] == x[0] || x[i] == other;
  }
  const double half = (0.5 + ROUNDING * n) * total;
  if (two_valued) return weight_off(x, w, n, x[0], half) <= half ? x[0] : other;
  return weight_off(x, w, n, 0.0, half) <= half ? 0.0 : NAN;
}

static void summarize_entries(const double *x, const double *w, int n, double total,
                              ls_column_summary *out) {
  const double base = common_value(x, w, n, total);
  if (isnan(base)) return;
  double weight = 0.0, first = NAN, logs = 0.0, squares = 0.0;
  for (int i = 0; i < n; i++) {
    if (x[i] == base) continue;
    if (isnan(first)) first = fabs(x[i] - base);
    const double from_first = fabs(x[i] - base) == first ? 0.0 : log(fabs(x[i] - base) / first);
    weight += w[i];
    logs += w[i] * from_first;
    squares += w[i] * from_first * from_first;
  }
  out->share = weight / total;
  out->size = hypot(out->spread, out->mean - base) / sqrt(out->share);
  out->scatter = fmax(squares - logs * logs / weight, 0.0) / weight;
}

void ls_summarize_columns(ls_matrix x, const double *w, ls_column_summary *out) {
  const double total = ls_sum(w, (size_t)x.rows);
  for (int j = 0; j < x.cols; j++) {
    const double *column = ls_column(x, j);
    out[j] = (ls_column_summary){.mean = column[0]};
    if (is_constant(column, x.rows)) continue;
    out[j].mean = ls_dot(w, column, x.rows) / total;
    out[j].spread = column_spread(column, w, x.rows, total, out[j].mean);
    summarize_entries(column, w, x.rows, total, out + j);
  }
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
