#include "tune/surrogate.h"

#include <float.h>

typedef struct {
  ls_leave_out base;
  const ls_surrogate *surrogate;
} by_sums;

typedef struct {
  ls_surrogate shared;
  ls_problem problem;
  ls_summed summed;
  ls_matrix design;
  double *y, *w;
  double constant; /* the loss, less that of the least squares */
} surrogate;

ls_anchor ls_new_anchor(const ls_problem *whole) {
  const int m = whole->predictor->m;
  return (ls_anchor){ls_clone(whole->start, (size_t)m), ls_zeros((size_t)whole->penalties.count),
                     ls_view_sums(ls_zeros(ls_sums_size(m)), m), false};
}

void ls_copy_anchor(const ls_problem *whole, const ls_anchor *from, ls_anchor *to) {
  if (from == to) return;
  ls_copy(from->theta, to->theta, (size_t)whole->predictor->m);
  ls_copy(from->lambda, to->lambda, (size_t)whole->penalties.count);
  ls_copy(from->sums.totals, to->sums.totals, ls_sums_size(whole->predictor->m));
  to->is_assessed = from->is_assessed;
}

double ls_squared_length(ls_sums sums, const double *v) {
  double sum = 0.0;
  for (int j = 0; j < sums.hessian.cols; j++)
    sum += v[j] * ls_dot(ls_column(sums.hessian, j), v, sums.hessian.rows);
  return fabs(sum);
}

/* The trace and the edf are contractions of the sums with H^-1. */
static void assess(ls_leave_out *base, ls_curvature *curvature, const ls_point *point) {
  const ls_sums sums = ((by_sums *)base)->surrogate->anchor.sums;
  const ls_index active = curvature->active;
  const size_t rows = ls_eta_size(curvature->problem);
  const void *mark = ls_scratch_mark();
  const ls_matrix inverse = ls_new_matrix(active.count, active.count);
  double *packed = ls_doubles((size_t)active.count);
  ls_root_inverse(curvature->root, inverse);
  base->trace = base->edf = 0.0;
  for (int j = 0; j < active.count; j++) {
    ls_gather(ls_column(sums.outer, active.at[j]), active, packed);
    base->trace += ls_dot(packed, ls_column(inverse, j), active.count);
    ls_gather(ls_column(sums.hessian, active.at[j]), active, packed);
    base->edf += ls_dot(packed, ls_column(inverse, j), active.count);
  }
  ls_copy(point->eta, base->eta, rows);
  ls_fill(base->hat, base->edf / (double)rows, rows);
  ls_scratch_release(mark);
}

/* Rows whose Gram matrix is |H| and whose slope at the anchor is the gradient. H is decomposed
   on a unit diagonal, so that the columns' units do not matter. */
static void write_rows(surrogate *self) {
  const ls_anchor *anchor = &self->shared.anchor;
  const int m = self->design.cols;
  const void *mark = ls_scratch_mark();
  const ls_matrix axes = ls_clone_matrix(anchor->sums.hessian);
  double *unit = ls_doubles((size_t)m), *values = ls_doubles((size_t)m);
  for (int j = 0; j < m; j++) {
    const double size = sqrt(fabs(ls_column(axes, j)[j]));
    unit[j] = size > 0.0 ? 1.0 / size : 1.0;
  }
  ls_scale_rows(axes, unit);
  for (int j = 0; j < m; j++) ls_scale(ls_column(axes, j), unit[j], m);
  ls_eigen(axes, values);
  const double rounding = DBL_EPSILON * m * ls_max_abs(values, (size_t)m);
  self->constant = 0.0;
  for (int i = 0; i < m; i++) {
    const double root = fabs(values[i]) > rounding ? sqrt(fabs(values[i])) : 0.0;
    double slope = 0.0, eta = 0.0;
    for (int j = 0; j < m; j++) {
      const double entry = ls_column(self->design, j)[i] = root * ls_column(axes, i)[j] / unit[j];
      eta += entry * anchor->theta[j];
      slope += ls_column(axes, i)[j] * unit[j] * anchor->sums.gradient[j];
    }
    const double residual = root > 0.0 ? slope / root : 0.0;
    self->y[i] = eta - residual;
    self->constant -= 0.5 * residual * residual;
  }
  /* A last row has the loss's size, for the solver's tolerances. Its weight changes, since that is
     how a curvature knows that its Hessian is out of date. */
  self->w[m] = self->w[m] == 1.0 ? 2.0 : 1.0;
  self->y[m] = sqrt(2.0 * fabs(anchor->sums.totals[LS_SUM_LOSS]) / self->w[m]);
  self->summed.largest_optimism = anchor->sums.totals[LS_LARGEST_OPTIMISM];
  ls_scratch_release(mark);
}

void ls_move_surrogate(ls_surrogate *self, const ls_anchor *anchor) {
  ls_engine *engine = self->engine;
  ls_copy_anchor(self->whole, anchor, &self->anchor);
  write_rows((surrogate *)self);
  ls_engine_place(engine, anchor->lambda, anchor->theta);
  ls_objective_value(engine->problem, &engine->point);
  engine->curvature->factor(engine->curvature, &engine->point, engine->point.lambda, true);
}

ls_surrogate *ls_new_surrogate(const ls_problem *whole, ls_request request,
                               const ls_anchor *start) {
  const int m = whole->predictor->m;
  surrogate *self = LS_NEW(surrogate);
  self->shared = (ls_surrogate){whole, NULL, ls_new_anchor(whole), ls_new_anchor(whole)};
  ls_copy_anchor(whole, start, &self->shared.anchor);
  ls_copy_anchor(whole, start, &self->shared.baseline);
  self->design = ls_zero_matrix(m + 1, m);
  self->y = ls_zeros((size_t)m + 1);
  self->w = ls_doubles((size_t)m + 1);
  ls_fill(self->w, 1.0, (size_t)m + 1);
  self->summed = *whole->summed;
  if (whole->loss->events > 0.0)
    self->summed.baseline_gradient = self->shared.baseline.sums.gradient;
  write_rows(self);
  self->problem = *whole;
  self->problem.predictor = ls_linear_predictor(self->design);
  self->problem.loss = ls_squared_loss((ls_loss){.n = m + 1, .y = self->y, .w = self->w});
  self->problem.offset = NULL;
  self->problem.units = ls_new_units(NULL, NULL, m + 1);
  self->problem.summed = &self->summed;
  const ls_plan plan = ls_make_plan(&self->problem, request);
  const ls_rotation *never = NULL;
  by_sums *leave_out = LS_NEW(by_sums);
  *leave_out = (by_sums){ls_new_leave_out(&self->problem, assess), &self->shared};
  self->shared.engine = ls_build_engine(&plan, &self->problem, &never);
  self->shared.engine->leave_out = &leave_out->base;
  return &self->shared;
}

void ls_surrogate_gradient(const ls_surrogate *self, double *out) {
  ls_predictor *predictor = self->engine->problem->predictor;
  predictor->pull(predictor, self->engine->point.l1, out);
}

static double standard_error(const double *totals) {
  const double rate = totals[LS_SUM_LEFT_OUT] / totals[LS_SUM_WEIGHT];
  const double *spread = totals + LS_SUM_SPREAD;
  return ls_standard_error(fmax(spread[0] - rate * (2.0 * spread[1] - rate * spread[2]), 0.0),
                           totals[LS_SUM_UNITS]);
}

/* The anchor's, moved to a fit with this left-out loss. */
static double divergence(const ls_surrogate *self, double left_out) {
  const ls_anchor *from = self->anchor.is_assessed ? &self->anchor : &self->baseline;
  const double *totals = from->sums.totals, *slope = self->baseline.sums.gradient;
  const int m = self->whole->predictor->m;
  if (self->whole->loss->events == 0.0 || !isfinite(left_out)) return 0.0;
  return totals[LS_SUM_DIVERGENCE] + left_out -
         totals[from->is_assessed ? LS_SUM_LEFT_OUT : LS_SUM_LOSS] -
         ls_dot(slope, self->engine->point.theta, m) + ls_dot(slope, from->theta, m);
}

/* The parts left their units out against the Hessian of the pass before. So the trace is taken
   again from this one's, and the parts give only what leaving out adds to a trace. */
ls_score ls_surrogate_score(ls_surrogate *self, ls_criterion criterion) {
  ls_engine *engine = self->engine;
  const double *totals = self->anchor.sums.totals;
  const bool is_assessed = self->anchor.is_assessed;
  ls_score score = ls_criterion_score(criterion == LS_LOO ? LS_NIC : criterion, engine);
  const double misfit = score.misfit + ((surrogate *)self)->constant;
  /* The squares of the residuals, and with them the trace, follow a squared loss. */
  const double growth = self->whole->loss->quadratic && totals[LS_SUM_LOSS] > 0.0
                            ? fmax(misfit / totals[LS_SUM_LOSS], 0.0)
                            : 1.0;
  const double beyond_trace =
      is_assessed ? totals[LS_SUM_LEFT_OUT] - totals[LS_SUM_LOSS] - totals[LS_SUM_TRACE] : 0.0;
  score.optimism = growth * engine->leave_out->trace + beyond_trace;
  score.value =
      misfit + (criterion == LS_LOO ? score.optimism : growth * (score.value - score.misfit));
  score.misfit = misfit;
  score.se = criterion == LS_LOO && is_assessed ? standard_error(totals) : NAN;
  engine->leave_out->loss = misfit + score.optimism;
  score.divergence = divergence(self, engine->leave_out->loss);
  return score;
}
