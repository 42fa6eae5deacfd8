/* Solvers that give the problem's own start a say. */
#include "solve/solver.h"

/* Evaluates the point at theta, and takes the curvature afresh there. */
static ls_status stand_at(ls_curvature *curvature, ls_point *point, const double *theta, bool pin) {
  const ls_problem *problem = curvature->problem;
  ls_copy(theta, point->theta, (size_t)problem->predictor->m);
  if (pin) ls_penalties_pin(problem->penalties, point->lambda, point->theta);
  if (!isfinite(ls_objective_value(problem, point))) return LS_NOT_FINITE;
  const ls_status status = curvature->factor(curvature, point, point->lambda, true);
  return status == LS_NOT_FINITE ? status : LS_OK;
}

static ls_status stay(ls_solver *self, ls_curvature *curvature, ls_point *point) {
  (void)self;
  return stand_at(curvature, point, curvature->problem->start, false);
}

ls_solver *ls_idle_solver(const ls_problem *problem) {
  (void)problem;
  ls_solver *self = LS_NEW(ls_solver);
  self->fit = stay;
  return self;
}

typedef struct {
  ls_solver base;
  ls_solver *newton;
  double *warm, *cold, *lambda;
} two_starts;

/* A negative strength needs a positive Hessian from the first step, which a start
   need not have. So the fit without it comes first. */
static ls_status fit_from(two_starts *self, ls_curvature *curvature, ls_point *point,
                          const double *theta) {
  const size_t count = (size_t)curvature->problem->penalties.count;
  ls_copy(point->lambda, self->lambda, count);
  for (size_t a = 0; a < count; a++) point->lambda[a] = fmax(point->lambda[a], 0.0);
  const bool was_negative = ls_max_gap(point->lambda, self->lambda, count) > 0.0;
  ls_status status = stand_at(curvature, point, theta, true);
  if (status == LS_OK) {
    status = self->newton->fit(self->newton, curvature, point);
    /* The start was sound, so the search has run to the edge of the domain. */
    if (status == LS_NOT_FINITE) status = LS_NOT_CONVERGED;
  }
  ls_copy(self->lambda, point->lambda, count);
  return status == LS_OK && was_negative ? self->newton->fit(self->newton, curvature, point)
                                         : status;
}

static ls_status fit_twice(ls_solver *base, ls_curvature *curvature, ls_point *point) {
  two_starts *self = (two_starts *)base;
  const double *start = curvature->problem->start;
  const size_t m = (size_t)curvature->problem->predictor->m;
  ls_copy(point->theta, self->warm, m);
  const ls_status status = fit_from(self, curvature, point, start);
  if (ls_max_gap(self->warm, start, m) == 0.0) return status;
  const double cold_value = point->loss + point->penalty;
  ls_copy(point->theta, self->cold, m);
  /* Of equal minima, as with a symmetry, the user's start picks one. */
  if (fit_from(self, curvature, point, self->warm) == LS_OK) {
    const double gain = cold_value - point->loss - point->penalty;
    const bool same = ls_max_gap(point->theta, self->cold, m) <= 1e-6 * ls_max_abs(self->cold, m);
    if (status == LS_OK ? same || gain > 1e-9 * fabs(cold_value) : !(gain < 0.0)) return LS_OK;
  }
  return status == LS_OK ? fit_from(self, curvature, point, self->cold) : status;
}

ls_solver *ls_two_starts_solver(const ls_problem *problem) {
  const size_t m = (size_t)problem->predictor->m;
  two_starts *self = LS_NEW(two_starts);
  *self = (two_starts){{fit_twice},
                       ls_newton_solver(problem),
                       ls_doubles(m),
                       ls_doubles(m),
                       ls_doubles((size_t)problem->penalties.count)};
  return &self->base;
}
