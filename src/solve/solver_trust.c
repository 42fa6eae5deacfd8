/* A trust region around the exact Hessian, which may be indefinite and is seen
   only through products (Steihaug, 1983). The curvature's own positive matrix, M,
   preconditions the conjugate gradients and measures the region.

   Every fit begins at the problem's own start. Which of many minima it reaches
   then depends on the strengths alone, and not on what was fitted before. */
#include "linalg/conjugate.h"
#include "solve/solver.h"
#include "solve/solver_descent.h"

#include <float.h>

/* M starts with this share of the loss's curvature added to each strength, and
   halves it at each refresh: under weak decay, bold first steps saturate the units. */
static const double FIRST_DAMPING = 0.003;
/* Far from the minimum the model is rough, and this share of its fall may be left. */
static const double LOOSEST = 0.1;
enum { MOST_PRODUCTS = 50 };

typedef struct {
  ls_solver base;
  const ls_problem *problem;
  ls_curvature *curvature;
  ls_point *point;
  double *gradient, *step, *downhill, *old_theta, *damped;
  double value, radius, damping;
  int products; /* since M was last taken at the point */
} trust;

static void hessian_times(const ls_system *system, const double *v, double *out) {
  trust *self = system->context;
  const ls_point *point = self->point;
  ls_predictor *predictor = self->problem->predictor;
  const ls_penalties set = self->problem->penalties;
  predictor->hessian_times(predictor, point->l1, point->l2, v, out);
  for (int a = 0; a < set.count; a++) {
    if (isinf(point->lambda[a])) continue;
    const double *diagonal = set.each[a]->diagonal;
    for (int j = 0; j < predictor->m; j++) out[j] += point->lambda[a] * diagonal[j] * v[j];
  }
  self->products++;
}

static void precondition(const ls_system *system, const double *v, double *out) {
  ls_curvature *curvature = ((const trust *)system->context)->curvature;
  ls_copy(v, out, (size_t)system->m);
  curvature->solve(curvature, out);
}

/* The gradient's squared length in M^-1. Overwrites the step. */
static double decrement(const trust *self) {
  const int m = self->problem->predictor->m;
  ls_copy(self->gradient, self->step, (size_t)m);
  self->curvature->solve(self->curvature, self->step);
  return ls_dot(self->gradient, self->step, m);
}

/* Minimises the quadratic model within the region, the more exactly the nearer the minimum. */
static ls_solution propose(trust *self) {
  const int m = self->problem->predictor->m;
  const double tolerance = fmin(LOOSEST, sqrt(decrement(self) / fabs(self->value)));
  for (int j = 0; j < m; j++) self->downhill[j] = -self->gradient[j];
  ls_fill(self->step, 0.0, (size_t)m);
  const ls_system system = {.m = m,
                            .lanes = 1,
                            .active = self->curvature->active,
                            .multiply = hessian_times,
                            .precondition = precondition,
                            .context = self,
                            .most_products = MOST_PRODUCTS,
                            .squared_radius = self->radius * self->radius};
  return ls_conjugate_gradients(system, self->downhill, self->step, tolerance);
}

/* Takes the step if it helps, and resizes the region by how well it was foretold. */
static void attempt(trust *self, ls_solution step) {
  const int m = self->problem->predictor->m;
  ls_point *point = self->point;
  ls_copy(point->theta, self->old_theta, (size_t)m);
  ls_axpy(1.0, self->step, point->theta, m);
  const double value = ls_objective_value(self->problem, point);
  const double kept = (self->value - value + LS_NOISE * fabs(self->value)) / step.fall;
  if (kept < 0.25) self->radius = 0.4 * sqrt(step.squared_length);
  if (kept > 0.75 && step.on_edge) self->radius *= 2.0;
  if (kept > 0.0) {
    self->value = value;
    ls_objective_gradient(self->problem, point, self->gradient);
  } else {
    ls_copy(self->old_theta, point->theta, (size_t)m);
    ls_objective_value(self->problem, point);
  }
}

static bool refresh(trust *self) {
  for (int a = 0; a < self->problem->penalties.count; a++)
    self->damped[a] = self->point->lambda[a] + self->damping;
  self->damping *= 0.5;
  self->products = 0;
  return self->curvature->factor(self->curvature, self->point, self->damped, true) != LS_NOT_FINITE;
}

static bool begin(trust *self) {
  const ls_problem *problem = self->problem;
  ls_point *point = self->point;
  ls_copy(problem->start, point->theta, (size_t)problem->predictor->m);
  ls_penalties_pin(problem->penalties, point->lambda, point->theta);
  self->value = ls_objective_value(problem, point);
  if (!isfinite(self->value)) return false;
  ls_objective_gradient(problem, point, self->gradient);
  self->radius = 0.3 * sqrt(fabs(self->value));
  self->damping = FIRST_DAMPING * ls_summed_curvature(problem, point);
  return refresh(self);
}

static ls_status fit(ls_solver *base, ls_curvature *curvature, ls_point *point) {
  trust *self = (trust *)base;
  const ls_problem *problem = self->problem;
  self->curvature = curvature;
  self->point = point;
  if (!begin(self)) return LS_NOT_FINITE;
  const double first_loss = fabs(point->loss);
  for (int count = 0; count < problem->max_steps; count++) {
    if (self->products > curvature->refresh_cost && !refresh(self)) return LS_NOT_FINITE;
    const double row_loss = ls_loss_per_row(problem, self->value, first_loss);
    const ls_solution step = propose(self);
    if (step.fall > 0.0) attempt(self, step);
    if (step.fall > problem->tolerance * row_loss + DBL_MIN) continue;
    /* The region has shrunk to nothing short of a minimum. */
    if (step.on_edge && decrement(self) > 1e-4 * row_loss) break;
    self->damping = 0.0;
    return refresh(self) ? LS_OK : LS_NOT_FINITE;
  }
  return LS_NOT_CONVERGED;
}

ls_solver *ls_trust_solver(const ls_problem *problem) {
  const size_t m = (size_t)problem->predictor->m;
  trust *self = LS_NEW(trust);
  *self = (trust){.base = {fit},
                  .problem = problem,
                  .gradient = ls_doubles(m),
                  .step = ls_doubles(m),
                  .downhill = ls_doubles(m),
                  .old_theta = ls_doubles(m),
                  .damped = ls_doubles((size_t)problem->penalties.count)};
  return &self->base;
}
