/* Tasks on the same rows. Along each axis of the tasks there is then one plain
   ridge, and the principal axes of the features solve them all. */
#include "linalg/axes.h"
#include "solve/curvature_tasks.h"

typedef struct {
  ls_task_curvature base;
  ls_axes features;
  ls_matrix squares; /* of the rows' coordinates on the features' axes */
  ls_matrix inverse; /* 1 / (eigenvalue + penalty): features' axes by tasks' axes */
  ls_matrix by_axis; /* the slopes' share of h: rows by tasks' axes */
} kronecker;

static double axis_precision(const kronecker *self, int c) {
  return ls_column(ls_task_shared(self->base.tasks, self->base.precision), c)[0];
}

/* H^-1 where the rows do not reach, and only the penalty has curvature. */
static double unseen_variance(const kronecker *self, int c) {
  const double precision = axis_precision(self, c);
  return precision > 0.0 && self->inverse.rows < self->base.centred.cols ? 1.0 / precision : 0.0;
}

static ls_axes feature_axes(ls_matrix z) {
  if (z.cols <= z.rows) return ls_principal_axes(z, LS_TRANSPOSED, 0.0);
  const ls_axes rows = ls_principal_axes(z, LS_PLAIN, 0.0);
  const ls_matrix vectors = ls_new_matrix(z.cols, rows.vectors.cols);
  ls_gemm(1.0, z, LS_TRANSPOSED, rows.vectors, LS_PLAIN, 0.0, vectors);
  for (int j = 0; j < vectors.cols; j++)
    ls_scale(ls_column(vectors, j), 1.0 / sqrt(rows.values[j]), vectors.rows);
  return (ls_axes){vectors, rows.values};
}

/* Run by the constructor, since l2 is the weights, and what it builds must last. */
static void decompose(kronecker *self) {
  const ls_matrix x = self->base.centred;
  const ls_matrix z = ls_clone_matrix(x);
  double *roots = ls_doubles((size_t)x.rows);
  for (int i = 0; i < x.rows; i++) roots[i] = sqrt(self->base.weights[i]);
  ls_scale_rows(z, roots);
  self->features = feature_axes(z);
  self->squares = ls_columns(z, 0, self->features.vectors.cols);
  ls_gemm(1.0, x, LS_PLAIN, self->features.vectors, LS_PLAIN, 0.0, self->squares);
  for (size_t at = 0; at < (size_t)z.rows * (size_t)self->squares.cols; at++) z.at[at] *= z.at[at];
  self->inverse = ls_new_matrix(self->squares.cols, self->base.tasks->axes.cols);
  self->by_axis = ls_new_matrix(x.rows, self->inverse.cols);
}

static void take_data(ls_task_curvature *base) { (void)base; }

/* An infinite strength can leave axes with no penalty free, and pin the rest. */
static ls_status factor(ls_task_curvature *base) {
  const kronecker *self = (const kronecker *)base;
  const int unseen = base->centred.cols - self->inverse.rows;
  for (int c = 0; c < self->inverse.cols; c++) {
    const double precision = axis_precision(self, c);
    double log_det = precision > 0.0 ? unseen * log(precision) : 0.0;
    for (int j = 0; j < self->inverse.rows; j++) {
      ls_column(self->inverse, c)[j] = 1.0 / (self->features.values[j] + precision);
      log_det += log(self->features.values[j] + precision);
    }
    if (isinf(precision)) continue;
    base->base.log_det += log_det;
    base->base.rank += self->inverse.rows + (precision > 0.0 ? unseen : 0);
  }
  return base->base.rank < base->base.active.count ? LS_SINGULAR : LS_OK;
}

static void solve(ls_task_curvature *base, double *v) {
  const kronecker *self = (const kronecker *)base;
  const ls_matrix shared = ls_task_shared(base->tasks, v);
  const void *mark = ls_scratch_mark();
  const ls_matrix turned = ls_new_matrix(self->inverse.rows, shared.cols);
  ls_gemm(1.0, self->features.vectors, LS_TRANSPOSED, shared, LS_PLAIN, 0.0, turned);
  for (int c = 0; c < shared.cols; c++) {
    const double unseen = unseen_variance(self, c);
    for (int j = 0; j < turned.rows; j++)
      ls_column(turned, c)[j] *= ls_column(self->inverse, c)[j] - unseen;
    ls_scale(ls_column(shared, c), unseen, shared.rows);
  }
  ls_gemm(1.0, self->features.vectors, LS_PLAIN, turned, LS_PLAIN, 1.0, shared);
  ls_scratch_release(mark);
}

static bool leverages(ls_task_curvature *base, double *out) {
  const kronecker *self = (const kronecker *)base;
  const ls_matrix axes = base->tasks->axes;
  const ls_matrix h = ls_view(out, self->by_axis.rows, axes.rows);
  ls_fill_matrix(self->by_axis, 0.0);
  ls_gemm(1.0, self->squares, LS_PLAIN, self->inverse, LS_PLAIN, 1.0, self->by_axis);
  for (int c = 0; c < axes.cols; c++) {
    for (int k = 0; k < axes.rows; k++) {
      const double load = ls_column(axes, c)[k];
      ls_axpy(load * load, ls_column(self->by_axis, c), ls_column(h, k), h.rows);
    }
  }
  return false;
}

static void spread(ls_task_curvature *base, ls_task_moment *moment) {
  const kronecker *self = (const kronecker *)base;
  const ls_matrix loads = ls_clone_matrix(base->tasks->axes);
  for (int c = 0; c < self->inverse.cols; c++) {
    const double variance = ls_sum(ls_column(self->inverse, c), (size_t)self->inverse.rows) +
                            (base->centred.cols - self->inverse.rows) * unseen_variance(self, c);
    ls_scale(ls_column(loads, c), sqrt(variance), loads.rows);
  }
  moment->loads[0] = loads;
}

ls_curvature *ls_task_kronecker_curvature(const ls_problem *problem) {
  static const ls_task_form form = {"task_kronecker", take_data, factor, solve,
                                    leverages,        spread,    false};
  kronecker *self = LS_NEW(kronecker);
  ls_init_task_curvature(&self->base, problem, &form);
  ls_task_take_weights(&self->base, problem->loss->w);
  decompose(self);
  return &self->base.base;
}

ls_matrix ls_task_axis_leverages(const ls_curvature *curvature) {
  return ((const kronecker *)curvature)->by_axis;
}
