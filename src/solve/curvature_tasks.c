/* What the forms of a multitask Hessian share: the intercepts, and knowing when
   nothing has changed. */
#include "solve/curvature_tasks.h"

/* Measuring from the first row makes a column that is constant in a task exactly
   zero, so that no rounding error passes for a direction. */
static double centre(const double *x, const double *w, double total, int count, double *out) {
  double shift = 0.0;
  for (int i = 0; i < count; i++) shift += w[i] * (x[i] - x[0]);
  shift /= total;
  for (int i = 0; i < count; i++) out[i] = x[i] - x[0] - shift;
  return x[0] + shift;
}

static void centre_task(ls_task_curvature *self, int k) {
  const ls_tasks *tasks = self->tasks;
  const ls_matrix x = ls_task_rows(tasks, tasks->x, k);
  const ls_matrix centred = ls_task_rows(tasks, self->centred, k);
  const double *w = self->weights + tasks->spans[k].first;
  self->totals[k] = ls_sum(w, (size_t)x.rows);
  for (int j = 0; j < x.cols; j++) {
    ls_column(self->means, k)[j] =
        centre(ls_column(x, j), w, self->totals[k], x.rows, ls_column(centred, j));
  }
}

bool ls_task_take_weights(ls_task_curvature *self, const double *l2) {
  const ls_tasks *tasks = self->tasks;
  bool changed = !self->has_weights;
  for (int at = 0; at < tasks->base.n; at++) {
    changed = changed || self->weights[at] != l2[tasks->row[at]];
    self->weights[at] = l2[tasks->row[at]];
  }
  for (int k = 0; changed && self->sets_apart && k < tasks->count; k++) centre_task(self, k);
  self->has_weights = true;
  self->form_has_data = self->form_has_data && !changed;
  return changed;
}

static bool take_strengths(ls_task_curvature *self, const double *lambda) {
  const ls_penalties set = self->base.problem->penalties;
  const int m = self->tasks->base.m;
  bool changed = false;
  ls_fill(self->precision, 0.0, (size_t)m);
  for (int a = 0; a < set.count; a++) {
    changed = changed || self->lambda[a] != lambda[a];
    self->lambda[a] = lambda[a];
    for (int j = 0; j < m; j++) {
      if (set.each[a]->diagonal[j] > 0.0)
        self->precision[j] += lambda[a] * set.each[a]->diagonal[j];
    }
  }
  ls_penalties_active(set, lambda, m, &self->base.active);
  return changed;
}

static void solve_slopes(ls_task_curvature *self, double *v) {
  const ls_tasks *tasks = self->tasks;
  if (self->has_slopes) {
    self->form->solve(self, v);
    return;
  }
  for (int j = 0; j < tasks->base.m; j++) {
    if (isinf(self->precision[j])) v[j] = 0.0;
  }
}

/* With the level held, and its entry left alone. */
static void solve_tasks(ls_task_curvature *self, double *v) {
  const ls_tasks *tasks = self->tasks;
  const ls_matrix slopes = tasks->slopes;
  if (!self->sets_apart) {
    solve_slopes(self, v);
    return;
  }
  ls_copy_matrix(self->means, slopes);
  for (int k = 0; k < tasks->count; k++) {
    const double absorbed = self->totals[k] * ls_task_mean_leverage(self, k);
    ls_scale(ls_column(slopes, k), -absorbed * v[ls_task_start(tasks, k)], slopes.rows);
  }
  ls_task_add_dual(tasks, slopes, v);
  solve_slopes(self, v);
  ls_task_slopes(tasks, v, slopes);
  for (int k = 0; k < tasks->count; k++) {
    double *intercept = v + ls_task_start(tasks, k);
    const double mean = ls_dot(ls_column(self->means, k), ls_column(slopes, k), slopes.rows);
    *intercept = (*intercept - self->totals[k] * mean) * ls_task_mean_leverage(self, k);
  }
}

/* Lowering every intercept would undo the level, but for their penalty. Solving for what that
   gives back keeps the digits of a weak pull. */
static ls_status factor_level(ls_task_curvature *self) {
  const ls_tasks *tasks = self->tasks;
  ls_predictor *predictor = self->base.problem->predictor;
  ls_fill(self->move, 0.0, (size_t)predictor->m);
  for (int k = 0; k < tasks->count; k++)
    self->move[ls_task_start(tasks, k)] = isinf(self->pull) ? 1.0 : self->pull;
  if (isfinite(self->pull)) solve_tasks(self, self->move);
  predictor->push(predictor, self->move, self->undone);
  for (int k = 0; k < tasks->count; k++) self->move[ls_task_start(tasks, k)] -= 1.0;
  self->move[ls_task_level(tasks)] = 1.0;
  double curvature = 0.0;
  for (int i = 0; i < predictor->n; i++)
    curvature += self->weights[tasks->place[i]] * self->undone[i];
  /* With no pull the level is redundant, and stays where it is. */
  self->level_curvature = curvature == 0.0 ? INFINITY : fabs(curvature);
  if (curvature == 0.0) return LS_SINGULAR;
  self->base.log_det += log(self->level_curvature);
  self->base.rank++;
  return isfinite(curvature) ? LS_OK : LS_NOT_FINITE;
}

static ls_status factor_tasks(ls_task_curvature *self) {
  ls_curvature *base = &self->base;
  self->pull = self->tasks->has_level ? self->precision[0] : 0.0;
  base->rank = self->sets_apart && isfinite(self->pull) ? self->tasks->count : 0;
  base->log_det = 0.0;
  for (int k = 0; k < base->rank; k++) base->log_det += log(fabs(self->totals[k] + self->pull));
  self->has_slopes = base->active.count > base->rank + self->tasks->has_level;
  if (!isfinite(base->log_det)) return LS_NOT_FINITE;
  if (!self->has_slopes) return LS_OK;
  if (!self->form_has_data) self->form->take_data(self);
  self->form_has_data = true;
  return self->form->factor(self);
}

static ls_status factor_afresh(ls_task_curvature *self) {
  const ls_status status = factor_tasks(self);
  if (!self->tasks->has_level || status == LS_NOT_FINITE) return status;
  const ls_status level = factor_level(self);
  return status == LS_OK || level == LS_NOT_FINITE ? level : status;
}

static ls_status factor(ls_curvature *base, const ls_point *point, const double *lambda,
                        bool refresh) {
  ls_task_curvature *self = (ls_task_curvature *)base;
  const bool new_weights = (refresh || !self->has_weights) && ls_task_take_weights(self, point->l2);
  const bool new_strengths = take_strengths(self, lambda);
  if (new_weights || new_strengths) self->status = factor_afresh(self);
  /* Weights that underflowed at a faint strength must not fail the next one too. */
  self->has_weights = self->status != LS_NOT_FINITE;
  return self->status;
}

static void solve(ls_curvature *base, double *v) {
  ls_task_curvature *self = (ls_task_curvature *)base;
  const ls_tasks *tasks = self->tasks;
  if (!tasks->has_level) {
    solve_tasks(self, v);
    return;
  }
  const double level = ls_dot(self->move, v, tasks->base.m) / self->level_curvature;
  v[ls_task_level(tasks)] = 0.0;
  solve_tasks(self, v);
  ls_axpy(level, self->move, v, tasks->base.m);
}

/* Through shared axes, rounding in a left-out residual grows as 1 / slack^2. Below this
   it could pass for a minimum, so the row counts as one that cannot be predicted. */
static const double LEAST_SHARED_SLACK = 5e-9;

static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  (void)point;
  ls_task_curvature *self = (ls_task_curvature *)base;
  const ls_tasks *tasks = self->tasks;
  ls_fill(tasks->sorted, 0.0, (size_t)tasks->base.n);
  const bool is_slack = self->has_slopes && self->form->leverages(self, tasks->sorted);
  for (int i = 0; i < tasks->base.n; i++) {
    const double weight = self->weights[tasks->place[i]];
    const double level =
        tasks->has_level ? self->undone[i] * self->undone[i] / self->level_curvature : 0.0;
    const double own = tasks->sorted[tasks->place[i]];
    const double found = is_slack ? fmax(own - weight * level, 0.0) : own + level;
    h[i] = !is_slack      ? found + ls_task_mean_leverage(self, tasks->task[i])
           : weight > 0.0 ? (1.0 - found) / weight
                          : 0.0;
    const double by_subtraction = 1.0 - weight * h[i];
    self->slack[i] = is_slack ? found : by_subtraction > LEAST_SHARED_SLACK ? by_subtraction : 0.0;
  }
  return is_slack || tasks->axes.cols > 0 ? self->slack : NULL;
}

ls_matrix ls_task_loads(const ls_tasks *tasks, const double *theta, double scale) {
  const ls_matrix loads = ls_new_matrix(tasks->count, tasks->x.cols);
  ls_task_slopes(tasks, theta, tasks->slopes);
  for (int k = 0; k < loads.rows; k++) {
    for (int j = 0; j < loads.cols; j++)
      ls_column(loads, j)[k] = scale * ls_column(tasks->slopes, k)[j];
  }
  return loads;
}

ls_task_moment ls_task_spread(ls_curvature *curvature) {
  ls_task_curvature *self = (ls_task_curvature *)curvature;
  const ls_tasks *tasks = self->tasks;
  const ls_matrix none = ls_new_matrix(tasks->count, 0);
  ls_task_moment out = {ls_zeros((size_t)tasks->count), {none, none}};
  if (self->has_slopes) self->form->spread(self, &out);
  if (tasks->has_level)
    out.loads[1] = ls_task_loads(tasks, self->move, 1.0 / sqrt(self->level_curvature));
  return out;
}

void ls_init_task_curvature(ls_task_curvature *self, const ls_problem *problem,
                            const ls_task_form *form) {
  const ls_tasks *tasks = problem->predictor->tasks;
  const ls_matrix x = tasks->x;
  const bool sets_apart = tasks->intercept && !(tasks->has_level && form->holds_intercepts);
  *self = (ls_task_curvature){.base = {.problem = problem,
                                       .name = form->name,
                                       .factor = factor,
                                       .solve = solve,
                                       .leverages = leverages,
                                       .active = ls_all(tasks->base.m),
                                       .refresh_cost = 10 + x.cols / 4},
                              .form = form,
                              .tasks = tasks,
                              .sets_apart = sets_apart,
                              .centred = sets_apart ? ls_new_matrix(x.rows, x.cols) : x,
                              .means = ls_new_matrix(x.cols, tasks->count),
                              .weights = ls_zeros((size_t)tasks->base.n),
                              .totals = ls_zeros((size_t)tasks->count),
                              .lambda = ls_doubles((size_t)problem->penalties.count),
                              .precision = ls_doubles((size_t)tasks->base.m),
                              .slack = ls_doubles((size_t)tasks->base.n)};
  if (tasks->has_level) {
    self->move = ls_doubles((size_t)tasks->base.m);
    self->undone = ls_doubles((size_t)tasks->base.n);
  }
  ls_fill(self->lambda, NAN, (size_t)problem->penalties.count);
}
