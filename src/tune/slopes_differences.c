#include "tune/slopes.h"

/* In log lambda: wide enough to rise above the error of an iterative fit. */
static const double LEAST_STEP = 0.02;
/* The root of the error that Newton's method leaves in H, which balances that against the bend. */
static const double TANGENT_STEP = 3e-4;

/* The trial is recorded with a hyperprior that keeps it from being chosen for less than it costs.
 */
static double rise(ls_record *record, const ls_trial *from, int a, double step,
                   const double *start) {
  double *lambda = ls_clone(from->lambda, (size_t)record->engine->problem->penalties.count);
  lambda[a] *= exp(step);
  ls_trial apart = *from;
  apart.hyperprior += fabs(step);
  apart = *ls_try(record, lambda, start, apart);
  apart.hyperprior = from->hyperprior;
  return ls_cost(&record->rule, &apart) - from->cost;
}

void ls_slopes_by_differences(ls_record *record, double resolution, ls_slopes out) {
  const ls_trial *at = record->last;
  const double step = fmax(LEAST_STEP, 4.0 * resolution);
  for (int a = 0; a < record->engine->problem->penalties.count; a++) {
    const double up = rise(record, at, a, step, at->theta);
    const double down = rise(record, at, a, -step, at->theta);
    const bool known = isfinite(up) && isfinite(down);
    out.gradient[a] = known ? (up - down) / (2.0 * step) : 0.0;
    /* Towards either end the cost is linear in lambda or in 1 / lambda, which
       alone makes the second derivative as large as the first. */
    out.curvature[a] = known ? fmax((up + down) / (step * step) - fabs(out.gradient[a]), 0.0) : 1.0;
  }
}

void ls_slopes_by_tangents(ls_record *record, double resolution, ls_slopes out) {
  (void)resolution;
  const ls_trial *at = record->last;
  const ls_problem *problem = record->engine->problem;
  const ls_matrix starts = ls_new_matrix(problem->predictor->m, problem->penalties.count);
  double *kept = ls_doubles((size_t)starts.cols);
  for (int a = 0; a < starts.cols; a++) {
    double *start = ls_column(starts, a);
    kept[a] = ls_find_shift(record->engine, a, start);
    for (int j = 0; j < starts.rows; j++) start[j] = at->theta[j] - TANGENT_STEP * start[j];
  }
  const ls_cost_slopes by = ls_differentiate_cost(&record->rule, at);
  for (int a = 0; a < starts.cols; a++) {
    const double slope = rise(record, at, a, TANGENT_STEP, ls_column(starts, a)) / TANGENT_STEP;
    const double misfit =
        (by.value + by.misfit) * (record->last->score.misfit - at->score.misfit) / TANGENT_STEP;
    ls_set_slopes(out, a, misfit, misfit - slope, kept[a]);
  }
}
