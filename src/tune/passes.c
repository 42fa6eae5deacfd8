/* A trial takes Newton's steps, each to the minimum of the last pass's surrogate, so that a lasso
   needs nothing of its own. The pass that is expected to be the last also leaves the units out. */
#include "tune/passes.h"
#include "linalg/line_search.h"
#include "solve/solver_descent.h"

#include <float.h>

/* With this many units, and this many for each coefficient, a trace is nearly all the optimism. */
static const double MANY_UNITS = 1e4, UNITS_PER_COEFFICIENT = 20.0;
/* A step is likely to be the last if its decrement is below this times the root of the rows. */
static const double NEARLY_THERE = 1e-3;
/* Shares of the squared size of eta: rounding, and a move that shows no drift to infinity. */
static const double ROUNDING = 1e-26, SETTLED = 1e-12;

typedef struct {
  ls_passes *passes;
  const ls_problem *whole;
  const double *lambda;
  double *step; /* from the anchor to the surrogate's minimum */
  double value; /* of the objective at the anchor */
  bool assesses;
} fitting;

static bool are_equal(const double *a, const double *b, int count) {
  for (int j = 0; j < count; j++) {
    if (a[j] != b[j]) return false;
  }
  return true;
}

static bool is_assessed_at(const ls_anchor *anchor, const double *lambda, int count) {
  return anchor->is_assessed && are_equal(anchor->lambda, lambda, count);
}

static bool is_baseline(const fitting *self) {
  return ls_is_fully_penalized(self->whole, &(ls_point){.lambda = (double *)self->lambda});
}

/* +Inf if the anchor does not keep to what these strengths pin. */
static double objective_at(const fitting *self, const ls_anchor *anchor) {
  const int m = self->whole->predictor->m;
  const void *mark = ls_scratch_mark();
  double *pinned = ls_clone(anchor->theta, (size_t)m);
  ls_penalties_pin(self->whole->penalties, self->lambda, pinned);
  const double value = anchor->sums.totals[LS_SUM_LOSS] +
                       ls_penalties_value(self->whole->penalties, self->lambda, pinned);
  const bool counts = isfinite(value) && are_equal(pinned, anchor->theta, m);
  ls_scratch_release(mark);
  return counts ? value : INFINITY;
}

/* A strength at either end has no neighbour in its log, so a typical one serves. */
static void place_nearby(const fitting *self, int a, ls_anchor *probe, double *gradient) {
  const ls_surrogate *surrogate = self->passes->surrogate;
  const size_t k = (size_t)self->whole->penalties.count;
  ls_fill(probe->lambda, 0.0, k);
  probe->lambda[a] = 1.0;
  const double typical = ls_find_strength_scale(surrogate->engine, probe->lambda).typical;
  ls_copy(self->lambda, probe->lambda, k);
  probe->lambda[a] =
      isnormal(self->lambda[a]) ? self->lambda[a] * exp(self->passes->nearby) : typical;
  ls_engine_fit(surrogate->engine, probe->lambda, self->passes->probes->theta);
  ls_copy(surrogate->engine->point.theta, probe->theta, (size_t)self->whole->predictor->m);
  ls_surrogate_gradient(surrogate, gradient);
}

static void run_pass(const fitting *self, const ls_pass *pass) {
  ls_anchor *probes = self->passes->probes;
  const size_t m = (size_t)pass->thetas.rows, size = ls_sums_size(pass->thetas.rows);
  const void *mark = ls_scratch_mark();
  const ls_matrix out = ls_new_matrix((int)size, pass->thetas.cols);
  for (int at = 0; at < out.cols; at++) {
    ls_copy(probes[at].lambda, ls_column(pass->lambdas, at), (size_t)pass->lambdas.rows);
    ls_copy(probes[at].theta, ls_column(pass->thetas, at), m);
  }
  self->passes->parts.run(self->passes->parts.context, pass, out);
  for (int at = 0; at < out.cols; at++) {
    ls_copy(ls_column(out, at), probes[at].sums.totals, size);
    probes[at].is_assessed = pass->assesses;
  }
  ls_scratch_release(mark);
}

static double change_along(void *context, double length) {
  const fitting *self = context;
  ls_passes *passes = self->passes;
  const ls_surrogate *surrogate = passes->surrogate;
  const ls_anchor *from = &surrogate->anchor;
  const int m = self->whole->predictor->m, k = self->whole->penalties.count;
  ls_anchor *probe = passes->probes;
  const bool assesses = self->assesses && length == 1.0, is_first = !passes->has_baseline;
  const int count = 1 + (assesses && passes->nearby > 0.0 ? k : 0);
  const ls_pass pass = {ls_new_matrix(k, count),
                        ls_new_matrix(m, count),
                        ls_zero_matrix(m, count),
                        assesses,
                        from->sums.hessian,
                        is_first ? probe->theta : surrogate->baseline.theta,
                        is_first ? from->sums.hessian : surrogate->baseline.sums.hessian};
  ls_copy(self->lambda, probe->lambda, (size_t)k);
  for (int j = 0; j < m; j++) probe->theta[j] = from->theta[j] + length * self->step[j];
  ls_penalties_pin(self->whole->penalties, self->lambda, probe->theta);
  if (assesses) ls_surrogate_gradient(surrogate, pass.gradients.at);
  for (int at = 1; at < count; at++)
    place_nearby(self, at - 1, probe + at, ls_column(pass.gradients, at));
  run_pass(self, &pass);
  const double value = objective_at(self, probe);
  return isfinite(value) ? value - self->value : INFINITY;
}

static bool take_step(fitting *self, double fall, double slack) {
  if (ls_backtrack((ls_line){change_along, self, fall, 1e-4, slack, 1e-6 * fall}) == 0.0)
    return false;
  ls_move_surrogate(self->passes->surrogate, self->passes->probes);
  return true;
}

/* Where classes are separated, eta moves on while the loss is flat. */
static bool is_settled(const fitting *self, double unit) {
  const ls_surrogate *surrogate = self->passes->surrogate;
  const ls_sums start = surrogate->baseline.sums;
  return ls_squared_length(start, self->step) <=
         SETTLED *
             (ls_squared_length(start, surrogate->anchor.theta) + unit * ls_row_count(self->whole));
}

static int lost_rank(const ls_engine *engine) {
  return engine->curvature->active.count - engine->curvature->rank;
}

static ls_status minimise(fitting *self) {
  ls_surrogate *surrogate = self->passes->surrogate;
  ls_engine *engine = surrogate->engine;
  const ls_anchor *anchor = &surrogate->anchor;
  const ls_problem *whole = self->whole;
  const int m = whole->predictor->m, k = whole->penalties.count;
  const bool is_exact = whole->loss->quadratic;
  const bool selects = whole->penalties.each[0]->corners && isnormal(self->lambda[0]);
  /* A trace is enough for the baseline of many units, unless it comes to be chosen. */
  const bool needs_units = self->passes->has_baseline || !self->passes->is_large;
  double last_fall = INFINITY;
  bool was_close = false;
  for (int step = 0, runaway = 0, first_loss = 0; step < whole->max_steps; step++) {
    const ls_status status = ls_engine_fit(engine, self->lambda, anchor->theta);
    if (status != LS_OK) return status;
    if (step == 0) first_loss = lost_rank(engine);
    for (int j = 0; j < m; j++) self->step[j] = engine->point.theta[j] - anchor->theta[j];
    self->value = objective_at(self, anchor);
    const double fall = ls_squared_length(anchor->sums, self->step);
    const double unit = ls_loss_per_row(whole, anchor->sums.totals[LS_SUM_LOSS],
                                        surrogate->baseline.sums.totals[LS_SUM_LOSS]);
    const bool is_known = is_assessed_at(anchor, self->lambda, k);
    const bool close = fall <= whole->tolerance * unit +
                                   ROUNDING * ls_squared_length(anchor->sums, anchor->theta) ||
                       (fall <= 1e-4 * unit && fall > 0.5 * last_fall);
    if (is_known && is_exact) return LS_OK;
    /* Few units have leverages that feel the lag in the Hessian that they were left out of. */
    const bool lags = step > 0 && !self->passes->is_large && !was_close;
    if (close && !lags && is_settled(self, unit) && (is_known || (step == 0 && !needs_units)))
      return selects || lost_rank(engine) <= first_loss ? LS_OK : LS_DIVERGES;
    if (close && is_known && ++runaway == LS_RUNAWAY_STEPS) return LS_DIVERGES;
    self->assesses = is_exact || fall <= NEARLY_THERE * unit * sqrt(ls_row_count(whole));
    const double slack =
        close || is_exact || isinf(self->value) ? DBL_MAX : LS_NOISE * fabs(self->value);
    if (!take_step(self, fall, slack)) return LS_NOT_CONVERGED;
    last_fall = fall;
    was_close = close;
  }
  return LS_NOT_CONVERGED;
}

static void judge(ls_judge *base, const ls_record *record, const double *lambda, ls_trial *trial) {
  ls_passes *self = (ls_passes *)base;
  ls_surrogate *surrogate = self->surrogate;
  const ls_problem *whole = surrogate->whole;
  fitting fit = {self, whole, lambda, ls_doubles((size_t)whole->predictor->m), 0.0, false};
  if (is_assessed_at(&self->cheapest, lambda, whole->penalties.count)) {
    ls_move_surrogate(surrogate, &self->cheapest);
  } else if (is_baseline(&fit) || (record->last && record->last->status != LS_OK)) {
    ls_move_surrogate(surrogate, &surrogate->baseline);
  }
  trial->status =
      isfinite(surrogate->anchor.sums.totals[LS_SUM_LOSS]) ? minimise(&fit) : LS_NOT_FINITE;
  if (trial->status == LS_OK && !self->has_baseline && is_baseline(&fit))
    ls_copy_anchor(whole, &surrogate->anchor, &surrogate->baseline);
  self->has_baseline = true;
  if (trial->status != LS_OK) return;
  trial->score = ls_surrogate_score(surrogate, record->criterion);
  if (!(ls_cost(&record->rule, trial) < self->least_cost)) return;
  self->least_cost = ls_cost(&record->rule, trial);
  ls_copy_anchor(whole, &surrogate->anchor, &self->cheapest);
}

ls_passes *ls_new_passes(const ls_problem *whole, ls_request request, ls_parts parts,
                         const double *start_sums, double units) {
  const int m = whole->predictor->m, k = whole->penalties.count;
  ls_passes *self = LS_NEW(ls_passes);
  *self = (ls_passes){.base = {judge},
                      .parts = parts,
                      .is_large = units >= fmax(MANY_UNITS, UNITS_PER_COEFFICIENT * m),
                      .probes = ls_alloc((size_t)k + 1, sizeof(ls_anchor)),
                      .cheapest = ls_new_anchor(whole),
                      .least_cost = INFINITY};
  for (int at = 0; at <= (self->is_large ? k : 0); at++) self->probes[at] = ls_new_anchor(whole);
  ls_copy(start_sums, self->cheapest.sums.totals, ls_sums_size(m));
  ls_fill(self->cheapest.lambda, INFINITY, (size_t)k);
  self->surrogate = ls_new_surrogate(whole, request, &self->cheapest);
  return self;
}

ls_record ls_record_passes(ls_passes *self, const ls_plan *plan) {
  ls_record record = ls_new_record(plan, self->surrogate->engine);
  record.rule = ls_new_rule(plan->request.rule, plan->request.criterion, self->surrogate->whole);
  record.judge = &self->base;
  return record;
}
