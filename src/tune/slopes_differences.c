#include "tune/slopes.h"

/* In log lambda: wide enough to rise above the error of an iterative fit. */
static const double LEAST_STEP = 0.02;

/* The trial is recorded with a hyperprior that keeps it from being chosen for less than it costs.
 */
static double rise(ls_record *record, const ls_trial *from, int a, double step) {
  double *lambda = ls_clone(from->lambda, (size_t)record->engine->problem->penalties.count);
  lambda[a] *= exp(step);
  ls_trial apart = *from;
  apart.hyperprior += fabs(step);
  apart = *ls_try(record, lambda, from->theta, apart);
  apart.hyperprior = from->hyperprior;
  return ls_cost(&record->rule, &apart) - from->cost;
}

void ls_slopes_by_differences(ls_record *record, double resolution, ls_slopes out) {
  const ls_trial *at = record->last;
  const double step = fmax(LEAST_STEP, 4.0 * resolution);
  for (int a = 0; a < record->engine->problem->penalties.count; a++) {
    const double up = rise(record, at, a, step);
    const double down = rise(record, at, a, -step);
    const bool known = isfinite(up) && isfinite(down);
    out.gradient[a] = known ? (up - down) / (2.0 * step) : 0.0;
    /* Towards either end the cost is linear in lambda or in 1 / lambda, which
       alone makes the second derivative as large as the first. */
    out.curvature[a] = known ? fmax((up + down) / (step * step) - fabs(out.gradient[a]), 0.0) : 1.0;
  }
}
