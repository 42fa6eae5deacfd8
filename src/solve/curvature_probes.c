#include "solve/curvature_probes.h"

#include "linalg/scalar.h"

#include <math.h>

/* The estimates are pooled among rows with a like guess, at knots this far apart in its log. */
static const double SPACING = 0.25;
enum { KNOTS = 81 };
/* A knot leans on the mean of all rows as if that were this many of its own. */
static const double PRIOR_ROWS = 5.0;
/* No estimate is moved by more than this many standard deviations of its noise. */
static const double FURTHEST = 4.0;

/* Of log F(probes, probes). */
static double noise_variance(int probes) { return 2.0 * ls_polygamma(0.5 * probes, 1); }

/* Between a knot and the next, with this share of the next. */
typedef struct {
  int knot;
  double share;
} location;

static double interpolate(const double *at_knots, location at) {
  return (1.0 - at.share) * at_knots[at.knot] + at.share * at_knots[at.knot + 1];
}

/* Replaces each value by the mean of those near its location. */
static void smooth(int n, const location *where, double *values) {
  double sums[KNOTS], counts[KNOTS];
  ls_fill(sums, PRIOR_ROWS * ls_sum(values, (size_t)n) / n, KNOTS);
  ls_fill(counts, PRIOR_ROWS, KNOTS);
  for (int i = 0; i < n; i++) {
    for (int next = 0; next < 2; next++) {
      const double weight = next ? where[i].share : 1.0 - where[i].share;
      sums[where[i].knot + next] += weight * values[i];
      counts[where[i].knot + next] += weight;
    }
  }
  for (int knot = 0; knot < KNOTS; knot++) sums[knot] /= counts[knot];
  for (int i = 0; i < n; i++) values[i] = interpolate(sums, where[i]);
}

static location *locate(int n, const double *logs) {
  location *where = ls_alloc((size_t)n, sizeof(location));
  const double middle = ls_sum(logs, (size_t)n) / n;
  for (int i = 0; i < n; i++) {
    const double place = fmin(fmax((logs[i] - middle) / SPACING + 0.5 * KNOTS, 0.0), KNOTS - 1.001);
    where[i] = (location){(int)place, place - floor(place)};
  }
  return where;
}

/* Empirical Bayes on log(ratio / guess), whose spread beyond the noise is real. */
static void denoise(int n, double noise, const double *guess, const double *l2, double *ratio) {
  double *logs = ls_doubles((size_t)n), *gaps = ls_doubles((size_t)n);
  for (int i = 0; i < n; i++) {
    logs[i] = log(guess[i]);
    gaps[i] = log(ratio[i]) - logs[i];
  }
  const location *where = locate(n, logs);
  double *means = ls_clone(gaps, (size_t)n), *variances = ls_doubles((size_t)n);
  smooth(n, where, means);
  for (int i = 0; i < n; i++) variances[i] = (gaps[i] - means[i]) * (gaps[i] - means[i]);
  smooth(n, where, variances);
  for (int i = 0; i < n; i++) {
    const double real = fmax(0.0, 1.0 - noise / variances[i]);
    const double move = (1.0 - real) * (means[i] - gaps[i]);
    const double median = ratio[i] * exp(copysign(fmin(fabs(move), FURTHEST * sqrt(noise)), move));
    /* What is still uncertain would bias a left-out square by this much, to second order. */
    ratio[i] = median * exp(0.5 * real * noise / (1.0 + l2[i] * median));
  }
}

/* A row of zeros has no logarithm, and no noise either. */
void ls_denoise_ratios(int n, int probes, const double *guess, const double *l2, double *ratio) {
  const void *mark = ls_scratch_mark();
  const ls_matrix kept = ls_new_matrix(n, 3);
  ls_index rows = {ls_all(n).at, 0};
  for (int i = 0; i < n; i++) {
    if (!(guess[i] > 0.0 && ratio[i] > 0.0 && isfinite(ratio[i]))) continue;
    ls_column(kept, 0)[rows.count] = guess[i];
    ls_column(kept, 1)[rows.count] = l2[i];
    ls_column(kept, 2)[rows.count] = ratio[i];
    rows.at[rows.count++] = i;
  }
  double *denoised = ls_column(kept, 2);
  denoise(rows.count, noise_variance(probes), ls_column(kept, 0), ls_column(kept, 1), denoised);
  for (int at = 0; at < rows.count; at++) ratio[rows.at[at]] = denoised[at];
  ls_scratch_release(mark);
}
