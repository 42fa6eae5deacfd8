/* With G_k a task's Gram matrix, P_k its penalty and A_k = G_k + P_k, eliminating
   the u_k leaves B with

     S = its own penalty + sum_k a_k a_k' (x) G_k T_k,     T_k = A_k^-1 P_k.

   T_k is the share of B a_k that the task does not undo; with no u_k it is I. */
#include "solve/curvature_tasks.h"

#include <float.h>

typedef struct {
  ls_task_curvature base;
  int d;
  /* A d x d matrix for each task, as one column each. */
  ls_matrix within; /* the Gram matrices of the centred rows; `grams`, unless there is a level */
  ls_matrix grams, roots, inverses, kept, work;
  ls_matrix pairs;  /* K x r (r + 1) / 2: products of two axes */
  ls_matrix blocks; /* a d x d block of S, or of its inverse, for each pair */
  ls_root *own_root, *shared_root;
} by_blocks;

static ls_matrix square(const by_blocks *self, ls_matrix stack, int k) {
  return ls_view(ls_column(stack, k), self->d, self->d);
}

static ls_matrix block_of(const by_blocks *self, ls_matrix whole, int b, int c) {
  return ls_rows(ls_columns(whole, c * self->d, self->d), (ls_span){b * self->d, self->d});
}

static void take_data(ls_task_curvature *base) {
  const by_blocks *self = (const by_blocks *)base;
  for (int k = 0; k < base->tasks->count; k++) {
    const void *mark = ls_scratch_mark();
    ls_predictor *task = ls_linear_predictor(ls_task_rows(base->tasks, base->centred, k));
    const ls_matrix gram = square(self, self->within, k);
    ls_fill_matrix(gram, 0.0);
    task->add_gram(task, base->weights + base->tasks->spans[k].first, ls_all(self->d), gram);
    ls_mirror_upper(gram);
    ls_scratch_release(mark);
  }
}

/* Adds the penalty to the matrix in `root`, factors it and counts it in. A pinned
   coordinate stands there as a row of the identity. Returns the graver status. */
static ls_status count_in(ls_curvature *whole, ls_root *root, const double *precision,
                          ls_status so_far) {
  const ls_matrix a = root->factor;
  for (int j = 0; j < a.cols; j++) {
    const bool pinned = isinf(precision[j]);
    for (int i = 0; pinned && i < a.rows; i++) ls_column(a, j)[i] = ls_column(a, i)[j] = 0.0;
    ls_column(a, j)[j] += pinned ? 1.0 : precision[j];
    whole->rank -= pinned;
  }
  const ls_status status = ls_root_factor(root);
  whole->log_det += root->log_det;
  whole->rank += root->rank;
  return status != LS_OK && (so_far == LS_OK || status < so_far) ? status : so_far;
}

static void invert(ls_root *root, const double *precision, ls_matrix out) {
  ls_root_inverse(root, out);
  for (int j = 0; j < out.cols; j++) {
    if (isinf(precision[j])) ls_column(out, j)[j] = 0.0;
  }
}

static ls_status invert_own(by_blocks *self, int k, ls_status so_far) {
  const double *precision = self->base.precision + ls_task_own(self->base.tasks, k);
  ls_copy_matrix(square(self, self->grams, k), ls_root_reset(self->own_root, self->d));
  const ls_status status = count_in(&self->base.base, self->own_root, precision, so_far);
  if (status == LS_NOT_FINITE) return status;
  const ls_matrix root = square(self, self->roots, k);
  invert(self->own_root, precision, square(self, self->inverses, k));
  ls_copy_matrix(self->own_root->factor, root);
  for (int j = 0; j < self->d; j++) {
    for (int c = 0; isinf(precision[j]) && c < self->d; c++) ls_column(root, c)[j] = 0.0;
  }
  return status;
}

static const double *shared_precision(const by_blocks *self) {
  return ls_task_shared(self->base.tasks, self->base.precision).at;
}

static void find_kept(const by_blocks *self, int k) {
  const ls_tasks *tasks = self->base.tasks;
  const ls_matrix kept = square(self, self->kept, k);
  ls_copy_matrix(square(self, self->inverses, k), kept);
  for (int j = 0; j < self->d; j++) {
    const double precision =
        tasks->own ? self->base.precision[ls_task_own(tasks, k) + (size_t)j] : INFINITY;
    if (isfinite(precision)) {
      ls_scale(ls_column(kept, j), precision, self->d);
    } else {
      ls_column(kept, j)[j] = 1.0;
    }
  }
}

static void assemble_shared(by_blocks *self) {
  const ls_tasks *tasks = self->base.tasks;
  const ls_matrix s = ls_root_reset(self->shared_root, self->d * tasks->axes.cols);
  for (int k = 0; k < tasks->count; k++) {
    find_kept(self, k);
    ls_gemm(1.0, square(self, self->grams, k), LS_PLAIN, square(self, self->kept, k), LS_PLAIN, 0.0,
            square(self, self->work, k));
  }
  ls_gemm(1.0, self->work, LS_PLAIN, self->pairs, LS_PLAIN, 0.0, self->blocks);
  for (int c = 0, pair = 0; c < tasks->axes.cols; c++) {
    for (int b = 0; b <= c; b++)
      ls_copy_matrix(square(self, self->blocks, pair++), block_of(self, s, b, c));
  }
}

/* An intercept that is shrunk leaves some of its task's mean to the slopes. */
static void add_means(const by_blocks *self) {
  const ls_task_curvature *base = &self->base;
  ls_copy_matrix(self->within, self->grams);
  for (int k = 0; k < base->tasks->count; k++) {
    const double weight = base->totals[k] * ls_task_mean_share(base, k);
    const double *mean = ls_column(base->means, k);
    for (int j = 0; j < self->d; j++)
      ls_axpy(weight * mean[j], mean, ls_column(square(self, self->grams, k), j), self->d);
  }
}

static ls_matrix rows_left_to_slopes(const ls_task_curvature *base, int k) {
  const ls_matrix centred = ls_task_rows(base->tasks, base->centred, k);
  if (!base->tasks->has_level) return centred;
  const ls_matrix x = ls_new_matrix(centred.rows, centred.cols);
  const double share = ls_task_mean_share(base, k);
  for (int j = 0; j < x.cols; j++) {
    ls_rescale(ls_column(centred, j), -share * ls_column(base->means, k)[j], 1.0, x.rows,
               ls_column(x, j));
  }
  return x;
}

static ls_status factor(ls_task_curvature *base) {
  by_blocks *self = (by_blocks *)base;
  ls_status status = LS_OK;
  if (base->tasks->has_level) add_means(self);
  for (int k = 0; base->tasks->own && k < base->tasks->count && status != LS_NOT_FINITE; k++) {
    ls_allow_interrupt();
    status = invert_own(self, k, status);
  }
  if (base->tasks->axes.cols == 0 || status == LS_NOT_FINITE) return status;
  assemble_shared(self);
  return count_in(&base->base, self->shared_root, shared_precision(self), status);
}

/* to = alpha * (task k's matrix) from + beta * to */
static void apply(const by_blocks *self, ls_matrix stack, int k, double alpha, const double *from,
                  double beta, double *to) {
  ls_gemv(alpha, square(self, stack, k), LS_PLAIN, from, beta, to);
}

static void solve(ls_task_curvature *base, double *v) {
  const by_blocks *self = (const by_blocks *)base;
  const ls_tasks *tasks = base->tasks;
  const ls_matrix shared = ls_task_shared(tasks, v);
  const ls_matrix slopes = tasks->slopes;
  double *held = self->work.at;
  if (tasks->own && shared.cols > 0) {
    for (int k = 0; k < tasks->count; k++) {
      apply(self, self->inverses, k, 1.0, v + ls_task_own(tasks, k), 0.0, held);
      apply(self, self->grams, k, 1.0, held, 0.0, ls_column(slopes, k));
    }
    ls_gemm(-1.0, slopes, LS_PLAIN, tasks->axes, LS_PLAIN, 1.0, shared);
  }
  for (int j = 0; j < shared.rows * shared.cols; j++) {
    if (isinf(shared_precision(self)[j])) shared.at[j] = 0.0;
  }
  if (shared.cols > 0) ls_root_solve(self->shared_root, shared.at);
  ls_fill_matrix(slopes, 0.0);
  ls_gemm(1.0, shared, LS_PLAIN, tasks->axes, LS_TRANSPOSED, 1.0, slopes);
  for (int k = 0; tasks->own && k < tasks->count; k++) {
    double *own = v + ls_task_own(tasks, k);
    ls_copy(own, held, (size_t)self->d);
    apply(self, self->grams, k, -1.0, ls_column(slopes, k), 1.0, held);
    apply(self, self->inverses, k, 1.0, held, 0.0, own);
  }
}

/* Leaves in `work` what S^-1 gives for each task's B a_k. Only quadratic forms
   are taken of it, so a block off the diagonal can stand for its transpose too. */
static void share_out(const by_blocks *self) {
  const void *mark = ls_scratch_mark();
  const int rank = self->base.tasks->axes.cols;
  const ls_matrix inverse = ls_new_matrix(self->d * rank, self->d * rank);
  invert(self->shared_root, shared_precision(self), inverse);
  for (int c = 0, pair = 0; c < rank; c++) {
    for (int b = 0; b <= c; b++, pair++) {
      ls_copy_matrix(block_of(self, inverse, b, c), square(self, self->blocks, pair));
      if (b < c) ls_scale(ls_column(self->blocks, pair), 2.0, self->blocks.rows);
    }
  }
  ls_gemm(1.0, self->blocks, LS_PLAIN, self->pairs, LS_TRANSPOSED, 0.0, self->work);
  ls_scratch_release(mark);
}

/* out += each row's squared length under the task's own root. An explicit A_k^-1
   would lose the digits of 1 - leverage where the task can interpolate. */
static void add_own_leverages(const by_blocks *self, int k, ls_matrix x, double *out) {
  const ls_matrix whitened = ls_new_matrix(x.rows, self->d);
  ls_gemm(1.0, x, LS_PLAIN, square(self, self->roots, k), LS_PLAIN, 0.0, whitened);
  for (int j = 0; j < self->d; j++) {
    const double *column = ls_column(whitened, j);
    for (int i = 0; i < x.rows; i++) out[i] += column[i] * column[i];
  }
}

/* S^-1 is explicit, so its rounding is added in: a leverage that is too high can
   only count against a strength. */
static void find_shared_leverages(const by_blocks *self, int k, ls_matrix x, double *out) {
  const ls_matrix variance = square(self, self->work, k);
  const ls_matrix kept = ls_new_matrix(x.rows, self->d);
  const ls_matrix product = ls_new_matrix(x.rows, self->d);
  for (int j = 0; j < self->d; j++) ls_column(variance, j)[j] *= 1.0 + 8.0 * DBL_EPSILON;
  ls_gemm(1.0, x, LS_PLAIN, square(self, self->kept, k), LS_PLAIN, 0.0, kept);
  ls_gemm(1.0, kept, LS_PLAIN, variance, LS_PLAIN, 0.0, product);
  ls_row_dots(kept, product, out);
}

static bool leverages(ls_task_curvature *base, double *out) {
  const by_blocks *self = (const by_blocks *)base;
  const ls_tasks *tasks = base->tasks;
  if (tasks->axes.cols > 0) share_out(self);
  for (int k = 0; k < tasks->count; k++) {
    const void *mark = ls_scratch_mark();
    const ls_matrix x = rows_left_to_slopes(base, k);
    ls_allow_interrupt();
    if (tasks->axes.cols > 0) find_shared_leverages(self, k, x, out + tasks->spans[k].first);
    if (tasks->own) add_own_leverages(self, k, x, out + tasks->spans[k].first);
    ls_scratch_release(mark);
  }
  return false;
}

/* Feature j's slopes load on B through row j of each a_k' (x) T_k. */
static void find_loads(const by_blocks *self, int j, ls_matrix loads) {
  const ls_matrix axes = self->base.tasks->axes;
  for (int column = 0; column < loads.cols; column++) {
    for (int k = 0; k < loads.rows; k++) {
      ls_column(loads, column)[k] = ls_column(axes, column / self->d)[k] *
                                    ls_column(square(self, self->kept, k), column % self->d)[j];
    }
  }
  ls_root_whiten(self->shared_root, loads);
}

static void spread(ls_task_curvature *base, ls_task_moment *moment) {
  const by_blocks *self = (const by_blocks *)base;
  const int width = self->d * base->tasks->axes.cols;
  const ls_matrix loads = ls_new_matrix(base->tasks->count, self->d * width);
  for (int j = 0; j < self->d; j++) {
    ls_allow_interrupt();
    if (width > 0) find_loads(self, j, ls_columns(loads, j * width, width));
    for (int k = 0; k < loads.rows; k++)
      moment->diagonal[k] += ls_column(square(self, self->inverses, k), j)[j];
  }
  moment->loads[0] = loads;
}

static ls_matrix pair_products(ls_matrix axes) {
  const ls_matrix pairs = ls_new_matrix(axes.rows, axes.cols * (axes.cols + 1) / 2);
  for (int c = 0, pair = 0; c < axes.cols; c++) {
    for (int b = 0; b <= c; b++, pair++) {
      for (int k = 0; k < axes.rows; k++)
        ls_column(pairs, pair)[k] = ls_column(axes, b)[k] * ls_column(axes, c)[k];
    }
  }
  return pairs;
}

ls_curvature *ls_task_block_curvature(const ls_problem *problem) {
  static const ls_task_form form = {"task_blocks", take_data, factor, solve,
                                    leverages,     spread,    false};
  by_blocks *self = LS_NEW(by_blocks);
  ls_init_task_curvature(&self->base, problem, &form);
  const ls_tasks *tasks = self->base.tasks;
  const int d = self->d = tasks->x.cols;
  const int sharing = tasks->axes.cols > 0 ? tasks->count : 0;
  self->grams = ls_new_matrix(d * d, tasks->count);
  self->within = tasks->has_level ? ls_new_matrix(d * d, tasks->count) : self->grams;
  self->roots = ls_new_matrix(d * d, tasks->count);
  self->inverses = ls_zero_matrix(d * d, tasks->count);
  self->kept = ls_new_matrix(d * d, sharing);
  self->work = ls_new_matrix(d * d, sharing > 0 ? sharing : 1);
  self->pairs = pair_products(tasks->axes);
  self->blocks = ls_new_matrix(d * d, self->pairs.cols);
  self->own_root = ls_new_root(d);
  self->shared_root = ls_new_root(d * tasks->axes.cols);
  return &self->base.base;
}
