#include "theory/covariance.h"

#include "linalg/line_search.h"

/* A strength this far beyond the data's curvature acts as Inf, yet leaves the fit enough digits
   to show how it depends on the strength. */
static const double AS_IF_INFINITE = 1e4;

/* step = -H^-1 gradient, at the point that was evaluated last. Returns the Newton decrement. */
static double newton_step(ls_curvature *curvature, const ls_point *point, double *step) {
  const int m = curvature->problem->predictor->m;
  double *gradient = ls_doubles((size_t)m);
  ls_objective_gradient(curvature->problem, point, gradient);
  ls_scale(gradient, -1.0, m);
  ls_copy(gradient, step, (size_t)m);
  curvature->solve(curvature, step);
  return ls_dot(gradient, step, m);
}

typedef struct {
  const ls_problem *problem;
  ls_point *point;
  double *from, *step;
  double value;
} descent;

static double change_along(void *context, double length) {
  const descent *self = context;
  const int m = self->problem->predictor->m;
  ls_copy(self->from, self->point->theta, (size_t)m);
  ls_axpy(length, self->step, self->point->theta, m);
  return ls_objective_value(self->problem, self->point) - self->value;
}

ls_status ls_undo_shift(ls_curvature *curvature, ls_point *point, ls_sample sample,
                        double dispersion) {
  const ls_problem *problem = curvature->problem;
  const size_t m = (size_t)problem->predictor->m;
  const double n =
      problem->predictor->outputs * ls_sum(sample.counts, (size_t)problem->predictor->n);
  descent path = {problem, point, ls_doubles(m), ls_doubles(m), 0.0};
  for (int taken = 0; taken < problem->max_steps; taken++) {
    path.value = ls_objective_value(problem, point);
    const ls_status status = curvature->factor(curvature, point, point->lambda, true);
    if (status == LS_NOT_FINITE) return status;
    const double decrement = newton_step(curvature, point, path.step);
    const double rank = curvature->rank;
    const double bias = dispersion * rank * rank / n;
    if (taken > 0 && decrement <= bias && status != LS_INDEFINITE) return status;
    ls_copy(point->theta, path.from, m);
    const ls_line line = {.change = change_along,
                          .context = &path,
                          .fall = decrement,
                          .share = 0.25,
                          .least_fall = 1e-14 * ls_loss_size(problem, point)};
    if (ls_backtrack(line) > 0.0) continue;
    change_along(&path, 0.0);
    return status;
  }
  return LS_NOT_CONVERGED;
}

/* Factors H with the point's strengths, and returns the step to the fit that has them. */
static double *step_to_fit(ls_engine *engine, bool refresh) {
  double *step = ls_doubles((size_t)engine->problem->predictor->m);
  ls_objective_value(engine->problem, &engine->point);
  engine->curvature->factor(engine->curvature, &engine->point, engine->point.lambda, refresh);
  newton_step(engine->curvature, &engine->point, step);
  return step;
}

static ls_strength_scale scale_of(const ls_engine *engine, int a) {
  double *alone = ls_zeros((size_t)engine->problem->penalties.count);
  alone[a] = 1.0;
  return ls_find_strength_scale(engine, alone);
}

/* The marginal likelihood's information on log lambda, as the average of the observed and the
   expected, which takes one solve and no trace. The dispersion is profiled out, since wide data
   can hardly tell signal from noise. The average can vanish by chance, so it is kept above what
   the weakest coordinate gives. */
static double strength_information(const ls_engine *engine, int a, const double *theta,
                                   double dispersion) {
  ls_penalty *penalty = engine->problem->penalties.each[a];
  const double lambda = engine->point.lambda[a];
  double *gradient = ls_zeros((size_t)penalty->m);
  penalty->add_gradient(penalty, theta, lambda, gradient);
  double *solved = ls_clone(gradient, (size_t)penalty->m);
  engine->curvature->solve(engine->curvature, solved);
  const double own = lambda * penalty->value(penalty, theta);
  const double objective = fmax(engine->point.loss, 0.0) + engine->point.penalty;
  const double average = own - 0.5 * ls_dot(gradient, solved, penalty->m) - own * own / objective;
  const double kept = 1.0 / (1.0 + lambda / scale_of(engine, a).lowest);
  return fmax(average / dispersion, 0.5 * kept * kept);
}

double *ls_weaken_strengths(ls_engine *engine, bool tuned, double dispersion) {
  const int count = engine->problem->penalties.count;
  const int m = engine->problem->predictor->m;
  double *lambda = engine->point.lambda;
  bool *uncertain = ls_alloc((size_t)count, sizeof(bool));
  bool any = false;
  for (int a = 0; a < count; a++) {
    if (tuned ? lambda[a] <= 0.0 : lambda[a] < engine->ceiling[a]) continue;
    const double highest = scale_of(engine, a).highest;
    uncertain[a] = highest > 0.0;
    if (uncertain[a]) lambda[a] = fmin(lambda[a], AS_IF_INFINITE * highest);
    any = any || uncertain[a];
  }
  double *theta = step_to_fit(engine, true);
  if (!any) return ls_zeros((size_t)m);
  ls_axpy(1.0, engine->point.theta, theta, m);
  for (int a = 0; a < count; a++) {
    if (uncertain[a])
      lambda[a] /= 1.0 + 1.0 / sqrt(strength_information(engine, a, theta, dispersion));
  }
  return step_to_fit(engine, false);
}

ls_matrix ls_sandwich_filling(const ls_problem *problem, const ls_point *point, ls_sample sample,
                              double dispersion, ls_matrix v) {
  const ls_matrix out = ls_zero_matrix(v.rows, v.cols);
  const ls_matrix scaled = ls_new_matrix(v.rows, v.cols);
  for (int a = 0; a < problem->penalties.count && dispersion > 0.0; a++) {
    if (isinf(point->lambda[a])) continue;
    for (int j = 0; j < v.cols; j++)
      ls_rescale(ls_column(v, j), 0.0, dispersion * point->lambda[a], v.rows, ls_column(scaled, j));
    ls_penalty_add_product(problem->penalties.each[a], point->theta, scaled, out);
  }
  const ls_influence scores = ls_row_scores(problem, point, sample);
  ls_add_score_product(&scores, v, out);
  return out;
}

/* To a unit diagonal, on which ls_root_factor() judges the rank. Returns the scaling. */
static double *equilibrate(ls_matrix a) {
  double *scaling = ls_doubles((size_t)a.cols);
  for (int j = 0; j < a.cols; j++) {
    const double diagonal = fabs(ls_column(a, j)[j]);
    scaling[j] = diagonal > 0.0 ? 1.0 / sqrt(diagonal) : 1.0;
    ls_scale(ls_column(a, j), scaling[j], a.rows);
  }
  ls_scale_rows(a, scaling);
  return scaling;
}

ls_matrix ls_null_space(const ls_problem *problem, const ls_point *point) {
  const int m = problem->predictor->m;
  ls_index active = ls_all(m);
  ls_penalties_active(problem->penalties, point->lambda, m, &active);
  const ls_matrix axes = ls_new_matrix(active.count, active.count);
  ls_loss_hessian(problem, point, active, axes);
  ls_penalties_add_hessian(problem->penalties, point->lambda, point->theta, active, axes);
  ls_root *root = ls_new_root(active.count);
  ls_copy_matrix(axes, ls_root_reset(root, active.count));
  ls_root_factor(root);
  const ls_matrix null = ls_zero_matrix(m, active.count - root->rank);
  if (null.cols == 0) return null;
  ls_mirror_upper(axes);
  const double *scaling = equilibrate(axes);
  double *values = ls_doubles((size_t)active.count);
  ls_eigen(axes, values);
  ls_scale_rows(axes, scaling);
  /* The values ascend, so those nearest to zero are consecutive. */
  int first = 0;
  while (first + null.cols < active.count && -values[first] > values[first + null.cols]) first++;
  for (int j = 0; j < null.cols; j++) {
    double *axis = ls_column(axes, first + j);
    ls_scale(axis, 1.0 / sqrt(ls_dot(axis, axis, axes.rows)), axes.rows);
    ls_scatter(axis, active, ls_column(null, j));
  }
  return null;
}
