/* With Z the centred rows times sqrt(l2), and Sigma the tasks' covariance at unit
   strength, the kernel is ZZ' times Sigma[task, task], entry by entry. All else
   follows from (kernel + lambda)^-1.

   Centring leaves the kernel one null vector for each task. These are lifted to
   a typical eigenvalue, or they would swamp 1 - leverage as lambda falls.
   Intercepts that are shrunk need no centring: their variance is part of the kernel. */
#include "solve/curvature_tasks.h"

/* Below this share of a typical eigenvalue, a strength is lost in rounding. */
static const double WEAKEST = 1e-10;

typedef struct {
  ls_task_curvature base;
  bool decompose;
  const double *diagonal; /* the penalty's */
  ls_matrix covariance;
  ls_matrix gram;   /* ZZ' */
  ls_matrix kernel; /* or its eigenvectors, if it is decomposed */
  double *values, *roots, *back;
  double lift, strength;
  ls_root *root; /* of kernel + strength */
} by_kernel;

static int task_at(const ls_tasks *tasks, int place) { return tasks->task[tasks->row[place]]; }

static void find_gram(by_kernel *self) {
  const ls_tasks *tasks = self->base.tasks;
  const void *mark = ls_scratch_mark();
  const ls_matrix z = ls_new_matrix(tasks->base.n, tasks->x.cols);
  for (int k = 0; k < tasks->count; k++)
    ls_copy_matrix(ls_task_rows(tasks, self->base.centred, k), ls_rows(z, tasks->spans[k]));
  for (int i = 0; i < z.rows; i++) self->roots[i] = sqrt(self->base.weights[i]);
  ls_scale_rows(z, self->roots);
  ls_fill_matrix(self->gram, 0.0);
  ls_add_long_outer(1.0, z, LS_PLAIN, self->gram);
  ls_scratch_release(mark);
}

static void take_data(ls_task_curvature *base) {
  by_kernel *self = (by_kernel *)base;
  const ls_tasks *tasks = base->tasks;
  const int n = tasks->base.n;
  const double intercepts = tasks->has_level ? 1.0 / self->diagonal[0] : 0.0;
  double trace = intercepts * ls_sum(base->weights, (size_t)n);
  find_gram(self);
  for (int j = 0; j < n; j++) {
    const double *with = ls_column(self->covariance, task_at(tasks, j));
    for (int i = 0; i <= j; i++)
      ls_column(self->kernel, j)[i] = ls_column(self->gram, j)[i] * with[task_at(tasks, i)];
    trace += ls_column(self->kernel, j)[j];
  }
  self->lift = trace > 0.0 ? trace / n : 1.0;
  for (int j = 0; j < n; j++) {
    const int k = task_at(tasks, j);
    const double scale =
        self->roots[j] * (intercepts + self->lift * ls_task_mean_leverage(base, k));
    for (int i = tasks->spans[k].first; i <= j; i++)
      ls_column(self->kernel, j)[i] += scale * self->roots[i];
  }
  if (self->decompose) ls_eigen(self->kernel, self->values);
}

static ls_status factor_kernel(by_kernel *self) {
  ls_root *root = self->root;
  const ls_matrix a = ls_root_reset(root, self->kernel.rows);
  ls_copy_matrix(self->kernel, a);
  if (!self->decompose) {
    for (int j = 0; j < a.cols; j++) ls_column(a, j)[j] += self->strength;
    return ls_root_factor(root);
  }
  root->form = LS_FULL_ROOT;
  root->log_det = 0.0;
  for (int j = 0; j < a.cols; j++) {
    const double value = fmax(self->values[j], 0.0) + self->strength;
    ls_scale(ls_column(a, j), 1.0 / sqrt(value), a.rows);
    root->log_det += log(value);
  }
  return LS_OK;
}

static ls_status factor(ls_task_curvature *base) {
  by_kernel *self = (by_kernel *)base;
  ls_curvature *whole = &base->base;
  const int lifted = whole->rank;
  self->strength = fmax(base->lambda[0], WEAKEST * self->lift);
  if (base->tasks->has_level) base->pull = self->strength * self->diagonal[0];
  const ls_status status = factor_kernel(self);
  whole->log_det += self->root->log_det - lifted * log(self->lift + self->strength) -
                    (self->kernel.rows - lifted) * log(self->strength);
  for (int j = 0; j < base->tasks->base.m; j++) {
    if (self->diagonal[j] > 0.0) whole->log_det += log(self->strength * self->diagonal[j]);
  }
  whole->rank = whole->active.count - base->tasks->has_level;
  if (base->lambda[0] < 0.0) return LS_INDEFINITE;
  return status;
}

static void solve(ls_task_curvature *base, double *v) {
  const by_kernel *self = (const by_kernel *)base;
  const ls_tasks *tasks = base->tasks;
  const ls_matrix dual = ls_view(tasks->sorted, tasks->base.n, 1);
  double *back = self->back;
  for (int j = 0; j < tasks->base.m; j++)
    back[j] = self->diagonal[j] > 0.0 ? v[j] / self->diagonal[j] : 0.0;
  ls_task_slopes(tasks, back, tasks->slopes);
  ls_task_products(tasks, base->centred, tasks->slopes, dual.at);
  for (int i = 0; tasks->has_level && i < dual.rows; i++)
    dual.at[i] += back[ls_task_start(tasks, task_at(tasks, i))];
  ls_scale_rows(dual, self->roots);
  ls_root_solve(self->root, dual.at);
  ls_scale_rows(dual, self->roots);
  ls_task_sums(tasks, base->centred, dual.at, tasks->slopes);
  ls_fill(back, 0.0, (size_t)tasks->base.m);
  ls_task_add_dual(tasks, tasks->slopes, back);
  for (int i = 0; tasks->has_level && i < dual.rows; i++)
    back[ls_task_start(tasks, task_at(tasks, i))] += dual.at[i];
  for (int j = 0; j < tasks->base.m; j++) {
    if (self->diagonal[j] > 0.0) v[j] = (v[j] - back[j]) / (self->strength * self->diagonal[j]);
  }
}

static bool leverages(ls_task_curvature *base, double *out) {
  const by_kernel *self = (const by_kernel *)base;
  if (self->strength > base->lambda[0]) return true; /* with no slack that can be trusted */
  const ls_matrix root = ls_root_matrix(self->root);
  ls_row_dots(root, root, out);
  for (int i = 0; i < self->kernel.rows; i++) {
    const double mean = base->weights[i] * ls_task_mean_leverage(base, task_at(base->tasks, i));
    out[i] = self->strength * (out[i] - mean / (self->lift + self->strength));
  }
  return true;
}

/* (d Sigma - Sigma E Sigma) / lambda, where E sums ZZ' times the inverse over
   the rows of each pair of tasks. */
static void spread(ls_task_curvature *base, ls_task_moment *moment) {
  const by_kernel *self = (const by_kernel *)base;
  const ls_tasks *tasks = base->tasks;
  const ls_matrix inverse = ls_new_matrix(tasks->base.n, tasks->base.n);
  const ls_matrix out = ls_zero_matrix(tasks->count, tasks->count);
  const ls_matrix half = ls_new_matrix(out.rows, out.cols);
  ls_root_inverse(self->root, inverse);
  ls_mirror_upper(self->gram);
  for (int j = 0; j < inverse.cols; j++) {
    for (int k = 0; k < tasks->count; k++) {
      const ls_span span = tasks->spans[k];
      ls_column(out, task_at(tasks, j))[k] += ls_dot(
          ls_column(inverse, j) + span.first, ls_column(self->gram, j) + span.first, span.count);
    }
  }
  ls_gemm(1.0, out, LS_PLAIN, self->covariance, LS_PLAIN, 0.0, half);
  ls_copy_matrix(self->covariance, out);
  ls_gemm(-1.0 / self->strength, self->covariance, LS_PLAIN, half, LS_PLAIN,
          tasks->x.cols / self->strength, out);
  ls_eigen(out, half.at);
  for (int k = 0; k < out.cols; k++)
    ls_scale(ls_column(out, k), sqrt(fmax(half.at[k], 0.0)), out.rows);
  moment->loads[0] = out;
}

static ls_matrix task_covariance(const ls_tasks *tasks, const double *diagonal) {
  const ls_matrix covariance = ls_zero_matrix(tasks->count, tasks->count);
  const ls_matrix shared = ls_task_shared(tasks, (double *)diagonal);
  for (int c = 0; c < shared.cols; c++)
    ls_add_outer(1.0 / ls_column(shared, c)[0], ls_columns(tasks->axes, c, 1), LS_PLAIN,
                 covariance);
  for (int k = 0; tasks->own && k < tasks->count; k++)
    ls_column(covariance, k)[k] += 1.0 / diagonal[ls_task_own(tasks, k)];
  ls_mirror_upper(covariance);
  return covariance;
}

ls_curvature *ls_task_kernel_curvature(const ls_problem *problem, bool decompose) {
  static const ls_task_form form = {"task_kernel", take_data, factor, solve,
                                    leverages,     spread,    true};
  const int n = problem->predictor->n;
  by_kernel *self = LS_NEW(by_kernel);
  ls_init_task_curvature(&self->base, problem, &form);
  self->decompose = decompose;
  self->diagonal = problem->penalties.each[0]->diagonal;
  self->covariance = task_covariance(self->base.tasks, self->diagonal);
  self->gram = ls_new_matrix(n, n);
  self->kernel = ls_zero_matrix(n, n);
  self->values = ls_doubles((size_t)n);
  self->roots = ls_doubles((size_t)n);
  self->back = ls_doubles((size_t)problem->predictor->m);
  self->root = ls_new_root(n);
  return &self->base.base;
}
