/* The cheapest of the forms in solve/curvature_tasks.h that suit a problem with one ridge. */
#include "solve/curvature_tasks.h"

/* The work of the n x n form over n^3, where one decomposition serves every strength. */
static const double DECOMPOSED = 0.3;

bool ls_has_kronecker_form(const ls_problem *problem) {
  const ls_tasks *tasks = problem->predictor->tasks;
  return tasks->same_rows && !tasks->own && tasks->x.cols > 0;
}

static bool is_even(const double *diagonal, int count) {
  for (int j = 0; j < count; j++) {
    if (!(diagonal[j] > 0.0 && diagonal[j] == diagonal[0])) return false;
  }
  return true;
}

static bool treats_features_alike(const ls_tasks *tasks, const double *diagonal) {
  const int d = tasks->x.cols;
  bool alike = true;
  for (int k = 0; tasks->own && k < tasks->count; k++)
    alike = alike && is_even(diagonal + ls_task_own(tasks, k), d);
  for (int c = 0; c < tasks->axes.cols; c++)
    alike =
        alike && is_even(diagonal + ls_task_start(tasks, tasks->count) + (size_t)c * (size_t)d, d);
  return alike;
}

static bool is_decomposed(const ls_problem *problem) {
  return problem->loss->quadratic && !problem->is_fitted_once;
}

static bool prefers_kernel(const ls_problem *problem) {
  const ls_tasks *tasks = problem->predictor->tasks;
  const double n = problem->predictor->n, d = tasks->x.cols;
  const double kernel = (problem->loss->quadratic ? DECOMPOSED : 1.0) * pow(n, 3.0);
  const double blocks = 4.0 * tasks->count * pow(d, 3.0) + pow(d * tasks->axes.cols, 3.0);
  return problem->loss->convex && n <= d * tasks->count && kernel < blocks &&
         treats_features_alike(tasks, problem->penalties.each[0]->diagonal);
}

int ls_tasks_side(const ls_problem *problem) {
  const ls_tasks *tasks = problem->predictor->tasks;
  const double d = tasks->x.cols;
  if (ls_has_kronecker_form(problem)) return (int)fmin(d, tasks->x.rows);
  if (prefers_kernel(problem)) return problem->predictor->n;
  return (int)fmax(d * tasks->axes.cols, ceil(d * sqrt(tasks->count)));
}

ls_curvature *ls_tasks_curvature(const ls_problem *problem) {
  if (ls_has_kronecker_form(problem)) return ls_task_kronecker_curvature(problem);
  if (prefers_kernel(problem)) return ls_task_kernel_curvature(problem, is_decomposed(problem));
  return ls_task_block_curvature(problem);
}
