/* The columns of a matrix response often share their noise, which would pass for shared slopes.
   So their covariance Sigma is learned with the noise whitened. For noise of covariance Psi, the
   strength that minimises the asymptotic risk then solves Sigma Lambda + Lambda Sigma = 2 Psi. */
#include "theory/task_learning.h"

/* The share of the rows that least squares must leave, for its residuals to show the noise. */
static const double ROOMY = 0.25;
/* Of the largest eigenvalue: keeps a matrix invertible. */
static const double LEAST_EIGENVALUE = 1e-10;

static ls_matrix product(ls_matrix a, ls_side side, ls_matrix b) {
  const ls_matrix out = ls_new_matrix(side == LS_PLAIN ? a.rows : a.cols, b.cols);
  ls_gemm(1.0, a, side, b, LS_PLAIN, 0.0, out);
  return out;
}

/* left (the covariance to this power) left', for a shape with all its vectors. */
static ls_matrix power_between(ls_matrix left, ls_task_shape shape, double power) {
  const ls_matrix half = product(left, LS_PLAIN, shape.vectors);
  const ls_matrix out = ls_zero_matrix(half.rows, half.rows);
  for (int c = 0; c < half.cols; c++)
    ls_scale(ls_column(half, c), pow(shape.values[c], 0.5 * power), half.rows);
  ls_add_outer(1.0, half, LS_PLAIN, out);
  ls_mirror_upper(out);
  return out;
}

static ls_task_shape invertible_shape(ls_matrix covariance) {
  const ls_task_shape shape = ls_covariance_shape(covariance);
  const double least = LEAST_EIGENVALUE * shape.values[covariance.rows - 1];
  for (int c = 0; c < covariance.rows; c++) shape.values[c] = fmax(shape.values[c], least);
  return shape;
}

/* Adds up the outer products of the rows' residuals: those of least squares if that leaves enough
   rows, and else a ridge's left-out ones. Returns their degrees of freedom. */
static int add_residual_squares(ls_task_learner *self, ls_matrix out) {
  const ls_tasks *tasks = self->problem.predictor->tasks;
  const ls_loss *loss = self->problem.loss;
  const int n = tasks->x.rows, df = n - tasks->x.cols - tasks->intercept;
  const bool is_roomy = df >= ROOMY * n;
  const double strength = is_roomy ? 0.0 : 1.0;
  const ls_task_shape separate = {ls_new_matrix(out.rows, 0), ls_doubles((size_t)out.rows),
                                  INFINITY};
  ls_fill(separate.values, 1.0, (size_t)out.rows);
  ls_plan plan;
  ls_engine *engine = ls_task_engine(self, separate, &plan);
  if (engine == NULL) return 0;
  ls_record record = ls_new_record(&plan, engine);
  const ls_choice choice =
      ls_search(&record, &plan, is_roomy ? LS_TUNE_NONE : LS_TUNE_MULTIPLE, &strength);
  if (ls_revisit(&record, choice.trial) != LS_OK) return 0;
  const double *eta = is_roomy ? engine->point.eta : engine->leave_out->eta;
  const ls_matrix residuals = ls_new_matrix(n, out.rows);
  for (int i = 0; i < loss->n; i++) residuals.at[i] = sqrt(loss->w[i]) * (loss->y[i] - eta[i]);
  ls_add_long_outer(1.0, residuals, LS_TRANSPOSED, out);
  return is_roomy ? df : n - 1;
}

/* The eigenvalues are drawn together as far as chance alone would have spread them, so that
   independent noise stays nearly so. */
static ls_task_shape noise_shape(ls_task_learner *self, int count) {
  const ls_matrix covariance = ls_zero_matrix(count, count);
  const void *mark = ls_scratch_mark();
  const int df = add_residual_squares(self, covariance);
  ls_scratch_release(mark);
  ls_task_shape shape = ls_covariance_shape(covariance);
  if (!isnormal(ls_sum(shape.values, (size_t)count)))
    shape = ls_covariance_shape(ls_new_identity(count));
  ls_scale(shape.values, count / ls_sum(shape.values, (size_t)count), count);
  const double squares = ls_dot(shape.values, shape.values, count);
  const double pull =
      fmin(1.0, (squares + (double)count * count) / ((df + 1) * fmax(squares - count, 0.0)));
  for (int c = 0; c < count; c++) shape.values[c] = pull + (1.0 - pull) * shape.values[c];
  return shape;
}

/* What the start leaves of the response is whitened, so the new start is zero. */
static void whiten_response(ls_problem *problem, ls_matrix whitening) {
  ls_point start = ls_new_point(problem);
  ls_objective_value(problem, &start);
  ls_loss loss = *problem->loss;
  for (int i = 0; i < loss.n; i++) start.eta[i] = loss.y[i] - start.eta[i];
  const ls_matrix left = ls_view(start.eta, loss.n / whitening.rows, whitening.rows);
  loss.y = product(left, LS_PLAIN, whitening).at;
  problem->loss = ls_squared_loss(loss);
  problem->offset = NULL;
  problem->start = ls_zeros((size_t)problem->predictor->m);
}

ls_task_shape ls_learn_despite_noise(ls_task_learner *self) {
  const int count = self->problem.predictor->tasks->count;
  const ls_task_shape noise = noise_shape(self, count);
  const ls_matrix identity = ls_new_identity(count);
  const ls_matrix root = power_between(identity, noise, 0.5);
  whiten_response(&self->problem, power_between(identity, noise, -0.5));
  const ls_task_shape whitened = ls_learn_task_shape(self, LS_SHARE_WHOLE, noise);
  const ls_task_shape slopes =
      invertible_shape(power_between(root, ls_complete_shape(whitened), 1.0));
  /* On Sigma's axes the equation is solved entry by entry. */
  const ls_matrix turned = product(root, LS_PLAIN, slopes.vectors);
  const ls_matrix lambda = product(turned, LS_TRANSPOSED, turned);
  for (int c = 0; c < count; c++) {
    for (int b = 0; b <= c; b++)
      ls_column(lambda, c)[b] *= 2.0 / (slopes.values[b] + slopes.values[c]);
  }
  ls_task_shape shape = invertible_shape(lambda);
  shape.vectors = product(slopes.vectors, LS_PLAIN, shape.vectors);
  for (int c = 0; c < count; c++) shape.values[c] = 1.0 / shape.values[c];
  return shape;
}
