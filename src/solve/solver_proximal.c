/* Proximal Newton for a penalty with corners. Each step minimises the penalty plus a quadratic
   model of the loss, on a working set: the support, and the coordinates that are
   closest to joining it. The model's Hessian is taken again only when the set
   proves too small or progress slows, and once at the minimum, where it also
   serves the criterion and the first steps of the next fit. */
#include "solve/solver_proximal.h"
#include "solve/solver.h"
#include "solve/solver_descent.h"

/* A Hessian is kept while each step promises less than this share of the last. */
static const double SLOW = 0.05;
enum { SPARE_COORDINATES = 12 };

typedef struct {
  ls_solver base;
  const ls_problem *problem;
  ls_solver *smooth;
  ls_proximal_step step;
  ls_point *point;
  ls_index wanted;
  ls_descent descent; /* its `first` is twice the loss at the first point */
  /* Whether the fit at 0 or Inf is known to be finite. Then so is each lasso, and one
     that still drifts is on a flat floor. */
  bool is_finite;
} proximal;

/* Takes the Hessian on a new working set. False if the support has outgrown one. */
static bool renew_working_set(proximal *self) {
  const int limit = self->step.curvature->limit;
  int support = 0;
  for (int j = 0; j < self->problem->predictor->m; j++)
    support += self->step.curvature->violation[j] == INFINITY;
  if (limit < self->problem->predictor->m && support + SPARE_COORDINATES > limit) return false;
  const int size = (int)fmin(limit, SPARE_COORDINATES + 1.3 * support);
  ls_nearest_to_support(self->step.curvature, size, &self->wanted);
  if (self->wanted.count > limit) return false;
  ls_active_cover(self->step.curvature, self->point, self->wanted);
  return true;
}

/* The largest KKT violation outside the working set. */
static double violation_outside(const proximal *self) {
  const ls_index set = self->step.curvature->covered;
  double largest = 0.0;
  for (int j = 0, at = 0; j < self->problem->predictor->m; j++) {
    if (at < set.count && set.at[at] == j) {
      at++;
    } else {
      const double violation = self->step.curvature->violation[j];
      if (violation > largest) largest = violation;
    }
  }
  return largest;
}

static void take_gradient(proximal *self) {
  ls_active *curvature = self->step.curvature;
  self->problem->predictor->pull(self->problem->predictor, self->point->l1, curvature->gradient);
  ls_find_violations(curvature, self->point);
}

/* Returns the fall that the step promises. */
static double head_for_target(proximal *self) {
  for (int j = 0; j < self->problem->predictor->m; j++)
    self->descent.direction[j] = self->step.target[j] - self->point->theta[j];
  return ls_promised_fall(&self->step);
}

static ls_status minimise(proximal *self) {
  ls_active *curvature = self->step.curvature;
  double last_fall = INFINITY;
  bool slow = false;
  int drifts = 0;
  for (int step = 0; step < self->problem->max_steps; step++) {
    /* A weaker penalty gives many KKT violations that the first step will take away. */
    const double outside = violation_outside(self);
    const bool renew = slow || outside > (step == 0 ? 1e3 : 0.0);
    const bool wide = renew && !renew_working_set(self);
    const bool exact =
        wide || (ls_active_is_current(curvature, self->point) && (renew || outside <= 0.0));
    const ls_status status = wide ? ls_aim_in_orthant(&self->step)
                                  : ls_aim_in_working_set(&self->step, self->descent.first);
    if (status != LS_OK) return status;
    const double fall = head_for_target(self);
    const bool close = !(fall > self->problem->tolerance * ls_descent_unit(&self->descent));
    if (!close && ls_descend(&self->descent, fall) > 0.0) {
      take_gradient(self);
      slow = wide || (fall > SLOW * last_fall && !ls_active_is_current(curvature, self->point));
      last_fall = renew || step == 0 ? INFINITY : fall;
    } else if (!exact) {
      slow = true;
    } else if (!(fall < 1e-4 * ls_descent_unit(&self->descent))) {
      return LS_NOT_CONVERGED;
    } else if (ls_settle(&self->descent, fall)) {
      return LS_OK;
    } else if (++drifts == LS_RUNAWAY_STEPS) {
      return self->is_finite ? LS_OK : LS_DIVERGES;
    } else {
      ls_objective_value(self->problem, self->point);
      take_gradient(self);
      slow = true;
    }
  }
  return LS_NOT_CONVERGED;
}

/* The first point sets the scales of the loss and of each coordinate. */
static void take_scales(proximal *self) {
  ls_predictor *predictor = self->problem->predictor;
  double *information = ls_doubles((size_t)predictor->m);
  predictor->squares(predictor, self->point->l2, information);
  for (int j = 0; j < predictor->m; j++)
    information[j] = information[j] == 0.0 ? 1.0 : fabs(information[j]);
  self->step.information = information;
  const double size = ls_loss_size(self->problem, self->point);
  self->descent.first = size == 0.0 ? 1.0 : 2.0 * size;
}

static ls_status fit(ls_solver *base, ls_curvature *curvature, ls_point *point) {
  proximal *self = (proximal *)base;
  const ls_penalty *penalty = self->problem->penalties.each[0];
  if (!penalty->corners->has_bounds && (point->lambda[0] == 0.0 || isinf(point->lambda[0]))) {
    const ls_status status = self->smooth->fit(self->smooth, curvature, point);
    self->is_finite = self->is_finite || status == LS_OK;
    return status;
  }
  self->step.curvature = (ls_active *)curvature;
  self->step.point = self->point = self->descent.point = point;
  for (int j = 0; penalty->corners->has_bounds && j < penalty->m; j++) {
    const ls_kink kink = ls_kink_at(penalty, point->lambda[0], j);
    point->theta[j] = ls_clamp(point->theta[j], kink.lower, kink.upper);
  }
  self->descent.value = ls_objective_value(self->problem, point);
  if (!isfinite(self->descent.value)) return LS_NOT_FINITE;
  if (self->step.information == NULL) take_scales(self);
  take_gradient(self);
  const ls_status status = minimise(self);
  if (status != LS_OK) return status;
  take_gradient(self);
  const ls_status factored = curvature->factor(curvature, point, point->lambda, false);
  return factored == LS_SINGULAR || factored == LS_INDEFINITE ? LS_OK : factored;
}

ls_solver *ls_proximal_solver(const ls_problem *problem) {
  const size_t m = (size_t)problem->predictor->m;
  proximal *self = LS_NEW(proximal);
  *self = (proximal){.base = {fit},
                     .problem = problem,
                     .smooth = ls_newton_solver(problem),
                     .wanted = ls_all((int)m),
                     .descent = ls_new_descent(problem)};
  self->step = (ls_proximal_step){.target = ls_doubles(m), .eta = self->descent.old_eta};
  self->descent.end = self->step.target;
  return &self->base;
}
