#include "theory/covariance.h"

/* A strength this far beyond the data's curvature acts as Inf, yet leaves the fit enough digits
   to show how it depends on the strength. */
static const double AS_IF_INFINITE = 1e4;

/* Factors H with the point's strengths, and returns the step to the fit that has them. */
static double *step_to_fit(ls_engine *engine, bool refresh) {
  double *step = ls_doubles((size_t)engine->problem->predictor->m);
  ls_objective_value(engine->problem, &engine->point);
  engine->curvature->factor(engine->curvature, &engine->point, engine->point.lambda, refresh);
  ls_objective_gradient(engine->problem, &engine->point, step);
  ls_scale(step, -1.0, engine->problem->predictor->m);
  engine->curvature->solve(engine->curvature, step);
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

/* A choice that guards against overfitting can be stronger than the marginal likelihood's. This
   is MacKay's update towards that: the factor on the prior variances, if it is above 1. */
static double excess_strength(const ls_engine *engine, double edf, double dispersion) {
  const ls_problem *problem = engine->problem;
  const ls_point *point = &engine->point;
  ls_index active = ls_all(problem->predictor->m);
  int rank = 0;
  ls_penalties_active(problem->penalties, point->lambda, active.count, &active);
  ls_penalties_log_det(problem->penalties, point->lambda, point->theta, active, &rank);
  const double penalized = edf - (active.count - rank);
  const double penalty = ls_penalties_value(problem->penalties, point->lambda, point->theta);
  return penalized * AS_IF_INFINITE > 1.0 ? fmax(1.0, 2.0 * penalty / (dispersion * penalized))
                                          : 1.0;
}

double *ls_weaken_strengths(ls_engine *engine, bool tuned, double edf, double dispersion) {
  const double excess = tuned && edf > 0.0 ? excess_strength(engine, edf, dispersion) : 1.0;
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
      lambda[a] /= excess + 1.0 / sqrt(strength_information(engine, a, theta, dispersion));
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
