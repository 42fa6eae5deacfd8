/* Newton's method that refreshes the Hessian as seldom as it can. Steps use the
   last factor with secant corrections, until they have cost as much as a refresh
   would. The one refresh that cannot be avoided, at the minimum, confirms it. */
#include "solve/solver.h"
#include "solve/solver_descent.h"
#include "solve/solver_secants.h"
#include "solve/solver_separation.h"

typedef struct {
  ls_solver base;
  const ls_problem *problem;
  ls_curvature *curvature;
  ls_point *point;
  ls_descent descent;
  ls_secants secants;
  double *gradient, *old_gradient;
  int stale_steps; /* since the data part was taken at the point */
  bool failed;     /* the last fit did, so the data part that it left is no guide */
} newton;

static bool has_negative_strength(const newton *self) {
  for (int a = 0; a < self->problem->penalties.count; a++) {
    if (self->point->lambda[a] < 0.0) return true;
  }
  return false;
}

static ls_status refactor(newton *self, bool refresh) {
  const ls_status status =
      self->curvature->factor(self->curvature, self->point, self->point->lambda, refresh);
  self->secants.seen = 0;
  self->stale_steps = refresh || self->curvature->never_lags ? 0 : 1;
  if (status == LS_NOT_FINITE) return status;
  return refresh && status != LS_OK && has_negative_strength(self) ? LS_INDEFINITE : LS_OK;
}

/* Sets the direction, and returns twice the fall in the objective it promises. */
static double aim(newton *self) {
  const int m = self->problem->predictor->m;
  double *direction = self->descent.direction;
  for (int j = 0; j < m; j++) direction[j] = -self->gradient[j];
  ls_secants_before(&self->secants, direction);
  self->curvature->solve(self->curvature, direction);
  ls_secants_after(&self->secants, direction);
  return -ls_dot(self->gradient, direction, m);
}

static void record_step(newton *self, double length) {
  ls_copy(self->gradient, self->old_gradient, (size_t)self->problem->predictor->m);
  ls_objective_gradient(self->problem, self->point, self->gradient);
  ls_secants_add(&self->secants, self->descent.direction, length, self->old_gradient,
                 self->gradient);
  self->stale_steps++;
}

/* H lags the last step by about 1e-7. Where that costs nothing, it catches up. */
static bool is_tiny(const newton *self) {
  const ls_predictor *predictor = self->problem->predictor;
  return predictor->design.at && (double)predictor->n * predictor->m * predictor->m < 2e5;
}

static ls_status refresh_here(newton *self) {
  self->descent.value = ls_objective_value(self->problem, self->point);
  return refactor(self, true);
}

/* Evaluates the warm start, or the problem's own if that is outside the domain. */
static bool begin(newton *self) {
  const ls_problem *problem = self->problem;
  ls_point *point = self->point;
  for (int attempt = 0; attempt < 2; attempt++) {
    ls_penalties_pin(problem->penalties, point->lambda, point->theta);
    self->descent.value = ls_objective_value(problem, point);
    if (isfinite(self->descent.value)) {
      if (self->descent.first == 0.0) self->descent.first = ls_loss_size(problem, point);
      ls_objective_gradient(problem, point, self->gradient);
      return true;
    }
    ls_copy(problem->start, point->theta, (size_t)problem->predictor->m);
  }
  return false;
}

static ls_status minimise(newton *self, ls_curvature *curvature, ls_point *point) {
  self->curvature = curvature;
  self->point = self->descent.point = point;
  if (!begin(self)) return LS_NOT_FINITE;
  ls_status status = refactor(self, self->failed || has_negative_strength(self));
  const int first_rank = curvature->rank;
  int runaway = 0;
  for (int step = 0; status == LS_OK && step < self->problem->max_steps; step++) {
    if (step > LS_RUNAWAY_STEPS && ls_is_separated(self->problem, point)) return LS_DIVERGES;
    if (self->stale_steps > curvature->refresh_cost) status = refactor(self, true);
    if (status != LS_OK) break;
    const double decrement = aim(self);
    const bool fresh = self->stale_steps == 0;
    const bool close = !(decrement > self->problem->tolerance * ls_descent_unit(&self->descent));
    const double length = close ? 0.0 : ls_descend(&self->descent, decrement);
    if (length > 0.0) {
      record_step(self, length);
      /* A step this short shows that the factor no longer fits. */
      if (length < 0.02) status = refactor(self, true);
    } else if (!fresh) {
      status = refactor(self, true);
    } else if (!(decrement <= 1e-4 * ls_descent_unit(&self->descent))) {
      return LS_NOT_CONVERGED;
    } else if (ls_settle(&self->descent, decrement)) {
      if (ls_is_separated(self->problem, point)) return LS_DIVERGES;
      if (curvature->rank < first_rank) status = ls_explain_lost_rank(self->problem, point);
      return status == LS_OK && is_tiny(self) ? refresh_here(self) : status;
    } else if (++runaway == LS_RUNAWAY_STEPS) {
      /* Least squares has a minimum, so there what still moves is rounding. */
      return self->problem->loss->quadratic && !self->problem->predictor->add_curvature
                 ? LS_OK
                 : LS_DIVERGES;
    } else {
      status = refresh_here(self);
      ls_objective_gradient(self->problem, point, self->gradient);
    }
  }
  return status == LS_OK ? LS_NOT_CONVERGED : status;
}

static ls_status fit(ls_solver *base, ls_curvature *curvature, ls_point *point) {
  newton *self = (newton *)base;
  const ls_status status = minimise(self, curvature, point);
  self->failed = status != LS_OK;
  return status;
}

ls_solver *ls_newton_solver(const ls_problem *problem) {
  const size_t m = (size_t)problem->predictor->m;
  newton *self = LS_NEW(newton);
  *self = (newton){.base = {fit},
                   .problem = problem,
                   .descent = ls_new_descent(problem),
                   .secants = ls_new_secants((int)m),
                   .gradient = ls_doubles(m),
                   .old_gradient = ls_doubles(m)};
  return &self->base;
}
