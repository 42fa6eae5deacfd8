/* The plugin, with Theta'Theta replaced by its posterior mean under the last shape: an EM step.
   It starts from uniform sharing, and stops well short of the maximum likelihood, which would
   overfit. Each feature is one draw from the covariance, so the features for each task set how
   far it goes. */
#include "theory/task_learning.h"
#include "linalg/axes.h"

enum { MOST_PILOT_STEPS = 30, MOST_WHOLE_STEPS = 12, LEAST_WHOLE_DRAWS = 4 };
/* A gain in the log evidence that no longer matters. */
static const double SETTLED = 0.03;
/* No variance falls below this share of another, or of the intercepts' error, so that none is lost.
 */
static const double LEAST_SHARE = 1e-4;
/* Intercepts that vary this many times more than their errors do would move by a thousandth of an
   error, so they stay free, and their variance does not swamp the slopes' digits. */
static const double FAR_APART = 1e6;
/* Nats for each parameter of a new axis. Noise alone would give a half. */
static const double AXIS_PRICE = 0.75;
static const double ROUNDING = 1e-13;

/* A step frees all that the last one took, so the two shapes have memory from before the mark. */
typedef struct {
  ls_task_learner *learner;
  int count, d;
  ls_task_shape shape, before;
  double least_intercepts;
  const void *mark;
  ls_task_posterior posterior; /* under `shape` */
  bool is_fitted;
} path;

static ls_task_shape new_shape(int count, int vectors) {
  return (ls_task_shape){ls_new_matrix(count, vectors), ls_doubles((size_t)count), INFINITY};
}

static void copy_shape(ls_task_shape from, ls_task_shape *to) {
  to->vectors.cols = from.vectors.cols;
  ls_copy_matrix(from.vectors, to->vectors);
  ls_copy(from.values, to->values, (size_t)from.vectors.rows);
  to->intercepts = from.intercepts;
}

static void step_to(path *self, ls_task_shape shape) {
  const ls_task_shape spare = self->before;
  self->before = self->shape;
  self->shape = spare;
  copy_shape(shape, &self->shape);
  ls_scratch_release(self->mark);
  self->is_fitted = ls_find_task_posterior(self->learner, self->shape, &self->posterior);
}

ls_task_shape ls_covariance_shape(ls_matrix covariance) {
  const ls_task_shape shape = {covariance, ls_doubles((size_t)covariance.rows), INFINITY};
  ls_eigen(covariance, shape.values);
  const double least = ROUNDING * ls_max_abs(shape.values, (size_t)covariance.rows);
  for (int c = 0; c < covariance.rows; c++) {
    if (shape.values[c] <= least) shape.values[c] = 0.0;
  }
  return shape;
}

/* The tasks' mean is the first vector. There is room for `axes` more. */
static ls_task_shape uniform_shape(int count, int axes, double mean, double deviations) {
  const ls_task_shape shape = new_shape(count, 1 + axes);
  ls_fill(shape.vectors.at, 1.0 / sqrt(count), (size_t)count);
  ls_fill(shape.values, deviations, (size_t)count);
  shape.values[0] = mean;
  return shape;
}

static ls_task_shape with_next_intercepts(const path *self, ls_task_shape shape) {
  shape.intercepts = fmax(self->posterior.intercepts, self->least_intercepts);
  return shape;
}

/* MacKay's updates: a variance is a sum of squares over the degrees of freedom that it has used. */
static ls_task_shape next_uniform(const path *self) {
  const double *squared = self->posterior.squared, *used = self->posterior.used;
  double mean = squared[0] / used[0], deviations = squared[1] / used[1];
  if (mean < deviations) mean = deviations = ls_sum(squared, 2) / ls_sum(used, 2);
  return uniform_shape(self->count, 0, mean, fmax(deviations, LEAST_SHARE * mean / self->count));
}

static ls_task_shape next_multiple(const path *self) {
  const int known = self->shape.vectors.cols;
  ls_task_shape shape = new_shape(self->count, known);
  copy_shape(self->shape, &shape);
  double squares = 0.0;
  for (int c = 0; c <= known && c < self->count; c++)
    squares += shape.values[c] > 0.0 ? self->posterior.squared[c] / shape.values[c] : 0.0;
  ls_scale(shape.values, squares / ls_sum(self->posterior.used, (size_t)known + 1), self->count);
  return shape;
}

static void settle_pilot(path *self, ls_task_shape (*next)(const path *)) {
  for (int step = 0; self->is_fitted && step < MOST_PILOT_STEPS; step++) {
    const double evidence = self->posterior.evidence;
    step_to(self, with_next_intercepts(self, next(self)));
    if (self->posterior.evidence < evidence + SETTLED) return;
  }
}

/* V' (the posterior mean of Theta'Theta / d) V */
static ls_matrix next_covariance(const path *self, ls_matrix v) {
  const ls_matrix out = ls_zero_matrix(v.cols, v.cols);
  ls_add_projected_moment(self->posterior.squares, v, out);
  ls_add_projected_moment(self->posterior.spread, v, out);
  for (int c = 0; c < out.cols; c++) ls_scale(ls_column(out, c), 1.0 / self->d, c + 1);
  return out;
}

static ls_task_shape learn_whole(path *self, int steps) {
  for (int step = 1; self->is_fitted; step++) {
    const ls_matrix covariance = next_covariance(self, ls_new_identity(self->count));
    const ls_task_shape shape = with_next_intercepts(self, ls_covariance_shape(covariance));
    if (step == steps) return shape;
    step_to(self, shape);
  }
  return self->shape;
}

/* An orthonormal basis for the ways in which the fitted slopes deviate from the tasks' mean. */
static ls_matrix deviation_basis(const path *self) {
  const ls_task_moment squares = self->posterior.squares;
  const ls_matrix slopes = ls_clone_matrix(squares.loads[0]);
  for (int j = 0; j < slopes.cols; j++) {
    double *column = ls_column(slopes, j);
    const double mean = ls_sum(column, (size_t)slopes.rows) / slopes.rows;
    for (int k = 0; k < slopes.rows; k++) column[k] -= mean;
  }
  const ls_axes axes = ls_principal_axes(slopes, LS_TRANSPOSED, ls_moment_trace(squares));
  const ls_matrix basis = ls_rotate_in_place(slopes, axes.vectors);
  for (int c = 0; c < basis.cols; c++)
    ls_scale(ls_column(basis, c), 1.0 / sqrt(axes.values[c]), basis.rows);
  return basis;
}

/* Keeps the variances of the tasks' mean and of the leading deviations from it, and levels the
   rest. Seeking those within the basis spares a K x K decomposition. */
static ls_task_shape spiked_shape(const path *self, ls_matrix basis, int axes) {
  const ls_task_shape within = ls_covariance_shape(next_covariance(self, basis));
  const ls_task_shape shape = uniform_shape(self->count, axes, 0.0, 0.0);
  shape.values[0] = next_covariance(self, ls_columns(shape.vectors, 0, 1)).at[0];
  ls_copy(within.values + basis.cols - axes, shape.values + 1, (size_t)axes);
  ls_gemm(1.0, basis, LS_PLAIN, ls_columns(within.vectors, basis.cols - axes, axes), LS_PLAIN, 0.0,
          ls_columns(shape.vectors, 1, axes));
  const double trace =
      (ls_moment_trace(self->posterior.squares) + ls_moment_trace(self->posterior.spread)) /
      self->d;
  const double rest = (trace - ls_sum(shape.values, (size_t)axes + 1)) / (self->count - 1 - axes);
  for (int c = 0; c < self->count; c++) shape.values[c] = fmax(shape.values[c], rest);
  return with_next_intercepts(self, shape);
}

/* With few features for each task, most of an estimated covariance is noise. So each step adds
   one axis, for as long as the evidence pays for it. */
static ls_task_shape learn_axes(path *self) {
  for (int axes = 1; self->is_fitted && axes < self->count - 1; axes++) {
    const ls_matrix basis = deviation_basis(self);
    if (basis.cols < axes) break;
    const double needed = self->posterior.evidence + AXIS_PRICE * (self->count - axes);
    step_to(self, spiked_shape(self, basis, axes));
    if (!self->is_fitted || !(self->posterior.evidence > needed)) return self->before;
  }
  return self->shape;
}

/* From the spread of the tasks' own intercepts, each of which has this `error`. */
static double first_intercepts(const path *self, const ls_point *start, double error) {
  const ls_tasks *tasks = self->learner->problem.predictor->tasks;
  if (!tasks->has_level) return INFINITY;
  const double variance = ls_intercept_squares(tasks, start->theta) / self->count /
                          ls_find_task_noise(self->learner, start->loss, self->count).dispersion;
  return variance > FAR_APART * error ? INFINITY : fmax(variance, error);
}

/* The slopes start by giving as much variance as the noise does. */
static void take_first_step(path *self, ls_task_shape shape) {
  const ls_problem *problem = &self->learner->problem;
  const ls_matrix x = problem->predictor->tasks->x;
  ls_point start = ls_new_point(problem);
  ls_objective_value(problem, &start);
  const double information = ls_summed_curvature(problem, &start);
  const double signal = ls_summed_squares(x) / x.rows * information / problem->observations *
                        ls_sum(shape.values, (size_t)self->count) / self->count;
  if (isnormal(signal)) ls_scale(shape.values, 1.0 / signal, self->count);
  shape.intercepts = first_intercepts(self, &start, self->count / information);
  self->least_intercepts = LEAST_SHARE * self->count / information;
  step_to(self, shape);
}

ls_task_shape ls_learn_task_shape(ls_task_learner *self, ls_task_share share, ls_task_shape known) {
  const ls_tasks *tasks = self->problem.predictor->tasks;
  const int count = tasks->count, d = tasks->x.cols;
  const bool is_known = share == LS_SHARE_KNOWN;
  ls_task_shape first = is_known ? known : uniform_shape(count, 0, 0.5 * (count + 1), 0.5);
  const int room = share == LS_SHARE_WHOLE ? (int)fmin(count, d + 1) : first.vectors.cols;
  path found = {.learner = self,
                .count = count,
                .d = d,
                .shape = new_shape(count, room),
                .before = new_shape(count, room)};
  found.mark = ls_scratch_mark();
  self->problem.is_fitted_once = true;
  take_first_step(&found, first);
  settle_pilot(&found, is_known ? next_multiple : next_uniform);
  if (share != LS_SHARE_WHOLE) return found.shape;
  const int draws = d / count;
  return draws >= LEAST_WHOLE_DRAWS ? learn_whole(&found, (int)fmin(draws / 2.0, MOST_WHOLE_STEPS))
                                    : learn_axes(&found);
}
