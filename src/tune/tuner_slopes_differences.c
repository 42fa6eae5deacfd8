#include "tune/tuner_slopes.h"

/* In log lambda: wide enough to rise above the error of an iterative fit. */
static const double STEP = 0.02;

void ls_slopes_by_differences(ls_search *search, ls_slopes out) {
  const ls_trial *at = search->last;
  const int k = search->engine->problem->penalties.count;
  double *lambda = ls_clone(at->lambda, (size_t)k);
  for (int a = 0; a < k; a++) {
    lambda[a] = at->lambda[a] * exp(STEP);
    const double up = ls_try(search, lambda, at->theta)->score.value - at->score.value;
    lambda[a] = at->lambda[a] * exp(-STEP);
    const double down = ls_try(search, lambda, at->theta)->score.value - at->score.value;
    lambda[a] = at->lambda[a];
    const bool known = isfinite(up) && isfinite(down);
    out.gradient[a] = known ? (up - down) / (2.0 * STEP) : 0.0;
    /* Towards either end the criterion is linear in lambda or in 1 / lambda, which
       alone makes the second derivative as large as the first. */
    out.stiffness[a] = known ? fmax((up + down) / (STEP * STEP) - fabs(out.gradient[a]), 0.0) : 1.0;
  }
}
