#include "design/additive.h"

#include <math.h>
#include <stdlib.h>

static const double BOUND = 3.0;
/* The interquartile range of a standard normal. */
static const double NORMAL_IQR = 1.349;
static const double PI = 3.14159265358979323846;
/* Wave k is damped by 1 / k, so later ones would be shrunk away. */
enum { WAVES = 4 };

static int compare(const void *first, const void *second) {
  const double a = *(const double *)first, b = *(const double *)second;
  return (a > b) - (a < b);
}

static void find_quantiles(const double *sorted, int n, double *quantiles) {
  for (int k = 0; k < LS_QUANTILES; k++) {
    const double at = (double)k * (n - 1) / (LS_QUANTILES - 1);
    const double below = sorted[(int)floor(at)], above = sorted[(int)ceil(at)];
    quantiles[k] = below + (at - floor(at)) * (above - below);
  }
}

/* In units of the range, so that no square overflows. */
static double standard_deviation(const double *sorted, int n) {
  const double range = sorted[n - 1] - sorted[0];
  double sum = 0.0, squares = 0.0;
  for (int i = 0; i < n; i++) {
    const double gap = (sorted[i] - sorted[n / 2]) / range;
    sum += gap;
    squares += gap * gap;
  }
  return range * sqrt((squares - sum * sum / n) / n);
}

static void find_shape(const double *sorted, int n, double *shape) {
  double *quantiles = shape + LS_FIRST_QUANTILE;
  const int quarter = (LS_QUANTILES - 1) / 4, half = 2 * quarter;
  int values = 1;
  for (int i = 1; i < n; i++) values += sorted[i] != sorted[i - 1];
  find_quantiles(sorted, n, quantiles);
  if (values > 2) {
    const double iqr = quantiles[half + quarter] - quantiles[quarter];
    shape[LS_CENTRE] = quantiles[half];
    shape[LS_SPREAD] = fmax(iqr / NORMAL_IQR, standard_deviation(sorted, n) / 2.0);
  } else {
    shape[LS_SPREAD] = (sorted[n - 1] - sorted[0]) / 2.0;
    shape[LS_CENTRE] = sorted[0] + shape[LS_SPREAD];
  }
  shape[LS_WAVES] = values > 2 ? WAVES : 0;
}

void ls_find_shapes(ls_matrix x, ls_matrix shapes) {
  double *sorted = ls_doubles((size_t)x.rows);
  for (int j = 0; j < x.cols; j++) {
    ls_allow_interrupt();
    ls_copy(ls_column(x, j), sorted, (size_t)x.rows);
    qsort(sorted, (size_t)x.rows, sizeof *sorted, compare);
    find_shape(sorted, x.rows, ls_column(shapes, j));
  }
}

static void clip(const double *x, int n, const double *shape, double *out) {
  for (int i = 0; i < n; i++) {
    const double t = (x[i] - shape[LS_CENTRE]) / shape[LS_SPREAD] / BOUND;
    const double bent = fabs(t) < 1e8 ? t / sqrt(1.0 + t * t) : copysign(1.0, t);
    out[i] = isfinite(x[i]) ? BOUND * bent : NAN;
  }
}

void ls_clip_columns(ls_matrix x, ls_matrix shapes, ls_matrix out) {
  for (int j = 0; j < x.cols; j++)
    clip(ls_column(x, j), x.rows, ls_column(shapes, j), ls_column(out, j));
}

/* Tied quantiles share their middle level, which keeps the distribution function continuous. */
static void find_levels(const double *quantiles, double *levels) {
  for (int first = 0, end = 1; first < LS_QUANTILES; first = end++) {
    while (end < LS_QUANTILES && quantiles[end] == quantiles[first]) end++;
    for (int k = first; k < end; k++) levels[k] = 0.5 * (first + end - 1) / (LS_QUANTILES - 1);
  }
}

static double level_at(double x, const double *quantiles, const double *levels) {
  int above = 0;
  for (int k = 0; k < LS_QUANTILES; k++) above += quantiles[k] <= x;
  if (above == 0) return levels[0];
  if (above == LS_QUANTILES) return levels[above - 1];
  const double share = (x - quantiles[above - 1]) / (quantiles[above] - quantiles[above - 1]);
  return levels[above - 1] + share * (levels[above] - levels[above - 1]);
}

/* sqrt(2) cos(pi k F(x)) / k, by Chebyshev's recurrence. */
static void write_waves(const double *x, const double *quantiles, ls_matrix out) {
  double levels[LS_QUANTILES];
  find_levels(quantiles, levels);
  for (int i = 0; i < out.rows; i++) {
    const double first = cos(PI * level_at(x[i], quantiles, levels));
    double previous = 1.0, wave = first;
    for (int k = 0; k < out.cols; k++) {
      ls_column(out, k)[i] = sqrt(2.0) * wave / (k + 1);
      const double next = 2.0 * first * wave - previous;
      previous = wave;
      wave = next;
    }
  }
}

int ls_additive_width(ls_matrix shapes) {
  int width = 0;
  for (int j = 0; j < shapes.cols; j++) width += 1 + (int)ls_column(shapes, j)[LS_WAVES];
  return width;
}

void ls_additive_basis(ls_matrix x, ls_matrix shapes, ls_matrix out) {
  for (int j = 0, at = 0; j < x.cols; j++) {
    const double *shape = ls_column(shapes, j);
    const int waves = (int)shape[LS_WAVES];
    ls_allow_interrupt();
    clip(ls_column(x, j), x.rows, shape, ls_column(out, at));
    if (waves > 0)
      write_waves(ls_column(x, j), shape + LS_FIRST_QUANTILE, ls_columns(out, at + 1, waves));
    at += 1 + waves;
  }
}
