#include "assess/engine.h"

/* A dense penalty cannot pin coordinates. This far beyond the data's curvature
   it leaves about 1e-10 of the fit, and the data still has six digits in H. */
static const double OVERWHELMING = 1e10;

ls_strength_scale ls_find_strength_scale(const ls_engine *self, const double *proportions) {
  const ls_problem *problem = self->problem;
  const int m = problem->predictor->m;
  const void *mark = ls_scratch_mark();
  double *sum = ls_zeros((size_t)m);
  double *one = ls_doubles((size_t)m);
  for (int a = 0; a < problem->penalties.count; a++) {
    if (proportions[a] == 0.0 || isinf(proportions[a])) continue;
    ls_penalty *penalty = problem->penalties.each[a];
    if (penalty->typical == NULL) ls_penalty_diagonal(penalty, problem->start, one);
    const double *size = penalty->typical ? penalty->typical : one;
    for (int j = 0; j < m; j++) sum[j] += fabs(proportions[a] * size[j]);
  }
  ls_strength_scale range = {0.0, INFINITY, 0.0};
  for (int j = 0; j < m; j++) {
    const double ratio = sum[j] > 0.0 ? fabs(self->information[j]) / sum[j] : 0.0;
    range.highest += ratio;
    if (ratio > 0.0 && ratio < range.lowest) range.lowest = ratio;
  }
  /* The oracle's strength when the signal and the noise are equally large. */
  range.typical = range.highest / ls_row_count(problem);
  ls_scratch_release(mark);
  return range;
}

static void find_ceilings(ls_engine *self) {
  const ls_penalties set = self->problem->penalties;
  double *alone = ls_zeros((size_t)set.count);
  for (int a = 0; a < set.count; a++) {
    alone[a] = 1.0;
    self->ceiling[a] = set.each[a]->diagonal
                           ? INFINITY
                           : OVERWHELMING * ls_find_strength_scale(self, alone).highest;
    alone[a] = 0.0;
  }
}

static void evaluate_start(ls_engine *self) {
  const ls_problem *problem = self->problem;
  self->information = self->curvature->information;
  if (self->information && problem->loss->events == 0.0) return;
  double *information = ls_zeros((size_t)problem->predictor->m);
  self->baseline = ls_new_point(problem);
  if (isfinite(ls_objective_value(problem, &self->baseline)))
    problem->predictor->squares(problem->predictor, self->baseline.l2, information);
  self->information = information;
}

ls_engine *ls_new_engine(const ls_problem *problem, ls_curvature *curvature, ls_solver *solver,
                         ls_leave_out *leave_out) {
  ls_engine *self = LS_NEW(ls_engine);
  *self = (ls_engine){.problem = problem,
                      .curvature = curvature,
                      .solver = solver,
                      .leave_out = leave_out,
                      .point = ls_new_point(problem),
                      .total_weight = ls_sum(problem->loss->w, (size_t)problem->loss->n),
                      .row_losses = ls_zeros((size_t)problem->loss->n),
                      .ceiling = ls_doubles((size_t)problem->penalties.count)};
  evaluate_start(self);
  find_ceilings(self);
  return self;
}

void ls_engine_place(ls_engine *self, const double *lambda, const double *theta) {
  for (int a = 0; a < self->problem->penalties.count; a++)
    self->point.lambda[a] = fmin(lambda[a], self->ceiling[a]);
  if (theta) ls_copy(theta, self->point.theta, (size_t)self->problem->predictor->m);
}

ls_status ls_engine_fit(ls_engine *self, const double *lambda, const double *start) {
  ls_engine_place(self, lambda, start);
  const ls_status status = self->solver->fit(self->solver, self->curvature, &self->point);
  if (status == LS_OK && self->problem->loss->events > 0.0 &&
      ls_is_fully_penalized(self->problem, &self->point)) {
    ls_copy(self->point.eta, self->baseline.eta, ls_eta_size(self->problem));
    ls_copy(self->point.l1, self->baseline.l1, ls_eta_size(self->problem));
    self->baseline.loss = self->point.loss;
  }
  return status;
}

void ls_baseline_gradient(const ls_engine *self, double *out) {
  const ls_problem *problem = self->problem;
  if (problem->summed && problem->summed->baseline_gradient) {
    ls_copy(problem->summed->baseline_gradient, out, (size_t)problem->predictor->m);
  } else if (problem->loss->events > 0.0) {
    problem->predictor->pull(problem->predictor, self->baseline.l1, out);
  } else {
    ls_fill(out, 0.0, (size_t)problem->predictor->m);
  }
}

double ls_largest_optimism(const ls_engine *self) {
  const ls_point *point = &self->point;
  if (self->problem->summed && !self->problem->summed->hessian.at)
    return self->problem->summed->largest_optimism;
  double largest = 0.0;
  for (size_t i = 0; i < ls_eta_size(self->problem); i++)
    largest = fmax(largest, point->l1[i] * (self->leave_out->eta[i] - point->eta[i]));
  return largest;
}
