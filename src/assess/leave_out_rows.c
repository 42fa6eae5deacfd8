/* eta_i + l1_i h_i / (1 - l2_i h_i): exact for squared loss. */
#include "assess/leave_out.h"

typedef struct {
  ls_leave_out base;
  /* Rows that the unpenalized coefficients fit alone. Nothing predicts them at
     any strength, so they keep their own eta and sway no choice. */
  bool *stranded;
} by_rows;

bool ls_is_fully_penalized(const ls_problem *problem, const ls_point *point) {
  for (int a = 0; a < problem->penalties.count; a++) {
    if (isfinite(point->lambda[a])) return false;
  }
  return true;
}

static void assess(ls_leave_out *base, ls_curvature *curvature, const ls_point *point) {
  bool *stranded = ((by_rows *)base)->stranded;
  const ls_loss *loss = curvature->problem->loss;
  const bool find_stranded = ls_is_fully_penalized(curvature->problem, point);
  const double *share = curvature->problem->units.share;
  double *h = base->hat;
  const double *known_slack = curvature->leverages(curvature, point, h);
  const double least = ls_least_slack(curvature);
  double trace = 0.0;
  double edf = 0.0;
  for (int i = 0; i < loss->n; i++) {
    const double pull = share[i] * point->l1[i] * h[i];
    const double hat = point->l2[i] * h[i];
    const double slack = 1.0 - share[i] + share[i] * (known_slack ? known_slack[i] : 1.0 - hat);
    /* Taking copies out is a subtraction, whatever the curvature knows. */
    const double floor = known_slack && share[i] <= 1.0 ? 0.0 : least;
    if (find_stranded) stranded[i] = ls_is_stranded(slack, floor);
    base->eta[i] = stranded[i] ? point->eta[i] : slack > floor ? point->eta[i] + pull / slack : NAN;
    base->hat[i] = hat;
    trace += point->l1[i] * pull;
    edf += hat;
  }
  base->trace = trace;
  base->edf = edf;
}

ls_leave_out *ls_leave_out_rows(const ls_problem *problem) {
  by_rows *self = LS_NEW(by_rows);
  self->base = ls_new_leave_out(problem, assess);
  self->stranded = ls_alloc((size_t)problem->predictor->n, sizeof(bool));
  return &self->base;
}
