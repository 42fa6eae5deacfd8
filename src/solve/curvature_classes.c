/* H for the multinomial loss through an n x n matrix for each class, where any other form has a
   side that grows with the classes.

   The loss curves as Poisson counts would, one for each class, if each row had a free level of its
   own. The classes are then coupled by those levels alone. With W_c the counts' weights and K the
   kernel of solve/row_kernel.h,

     B_c = I + sqrt(W_c) K sqrt(W_c),   A_c = (I + K W_c)^-1,   M = the sum of W_c A_c.

   What the penalized columns and the levels leave of scores t is A_c (t_c - M^-1 sum W_e A_e t_e).
   The free columns are then taken in by a Schur complement, S. */
#include "solve/row_kernel.h"

typedef struct {
  ls_curvature base;
  ls_row_kernel kernel;
  int n, outputs;
  ls_matrix codes;   /* of the contrasts */
  ls_matrix weights; /* n x classes */
  ls_matrix a;       /* a column for each A_c */
  ls_root *b, *m, *s;
  int room;                 /* for free coefficients */
  ls_matrix left, weighted; /* what is left of their columns of J, and l2 times that */
  /* The levels' share of J H^-1 J' is F' F. This has a column for each output's n x n of F. */
  ls_matrix by_levels;
  bool is_whitened;
} classes;

static ls_matrix square(const classes *self, ls_matrix array, int at) {
  return ls_view(ls_column(array, at), self->n, self->n);
}

/* Returns the log determinant of B_c, which is NaN if that is not finite. */
static double factor_class(const classes *self, int c, const double *roots, ls_matrix m) {
  const ls_matrix a = square(self, self->a, c);
  if (ls_kernel_factor(&self->kernel, roots, self->b) == LS_NOT_FINITE) return NAN;
  ls_root_inverse(self->b, a);
  for (int j = 0; j < self->n; j++) {
    double *column = ls_column(a, j), *sum = ls_column(m, j);
    for (int i = 0; i <= j; i++) sum[i] += roots[i] * column[i] * roots[j];
    for (int i = 0; i < self->n; i++) column[i] *= roots[j] / roots[i];
  }
  return self->b->log_det;
}

/* Returns the log determinant of I + l2 K, over all outputs. */
static double factor_rows(const classes *self, const ls_point *point) {
  const void *mark = ls_scratch_mark();
  const ls_matrix w = self->weights;
  const ls_matrix roots = ls_new_matrix(w.rows, w.cols);
  const ls_matrix m = ls_root_reset(self->m, self->n);
  double *totals = ls_zeros((size_t)self->n);
  double log_det = 0.0;
  ls_class_weights(self->base.problem->loss, point->eta, w);
  ls_positive_roots(w.at, (size_t)w.rows * (size_t)w.cols, roots.at);
  ls_fill_matrix(m, 0.0);
  for (int c = 0; c < w.cols; c++) {
    ls_allow_interrupt();
    ls_multiply(ls_column(roots, c), ls_column(roots, c), w.rows, ls_column(w, c));
    ls_axpy(1.0, ls_column(w, c), totals, w.rows);
    log_det += factor_class(self, c, ls_column(roots, c), m);
  }
  for (int i = 0; i < self->n; i++) log_det -= log(totals[i]);
  ls_scratch_release(mark);
  return ls_root_factor(self->m) == LS_NOT_FINITE ? NAN : log_det + self->m->log_det;
}

/* Replaces t, which is shaped like eta, by what is left of it, and gives l2 times that. */
static void take_remainder(const classes *self, double *t, double *weighted) {
  const void *mark = ls_scratch_mark();
  const int n = self->n, count = self->codes.rows;
  const ls_matrix scores = ls_new_matrix(n, count), left = ls_new_matrix(n, count);
  double *levels = ls_zeros((size_t)n);
  ls_gemm(1.0, ls_view(t, n, self->outputs), LS_PLAIN, self->codes, LS_TRANSPOSED, 0.0, scores);
  for (int c = 0; c < count; c++) {
    ls_gemv(1.0, square(self, self->a, c), LS_PLAIN, ls_column(scores, c), 0.0, ls_column(left, c));
    for (int i = 0; i < n; i++) levels[i] += ls_column(self->weights, c)[i] * ls_column(left, c)[i];
  }
  ls_root_solve(self->m, levels);
  for (int c = count - 1; c >= 0; c--) {
    ls_gemv(-1.0, square(self, self->a, c), LS_PLAIN, levels, 1.0, ls_column(left, c));
    ls_multiply(ls_column(self->weights, c), ls_column(left, c), n, ls_column(scores, c));
  }
  ls_gemm(1.0, left, LS_PLAIN, self->codes, LS_PLAIN, 0.0, ls_view(t, n, self->outputs));
  ls_gemm(1.0, scores, LS_PLAIN, self->codes, LS_PLAIN, 0.0, ls_view(weighted, n, self->outputs));
  ls_scratch_release(mark);
}

static void make_room(classes *self, int free) {
  if (self->s == NULL || free > self->room) {
    self->room = free;
    self->s = ls_new_root(free);
    self->left = ls_new_matrix(self->n * self->outputs, free);
    self->weighted = ls_new_matrix(self->n * self->outputs, free);
  }
  self->left.cols = self->weighted.cols = free;
}

static ls_status factor_free(classes *self) {
  const ls_row_kernel *kernel = &self->kernel;
  const int free = kernel->free.count;
  make_room(self, free * self->outputs);
  const void *mark = ls_scratch_mark();
  const ls_matrix x = ls_new_matrix(self->n, free);
  const ls_matrix s = ls_root_reset(self->s, free * self->outputs);
  kernel->x->rows(kernel->x, (ls_span){0, self->n}, 0, kernel->free, NULL, x);
  ls_fill_matrix(self->left, 0.0);
  for (int k = 0; k < self->outputs; k++)
    ls_copy_matrix(x,
                   ls_rows(ls_columns(self->left, k * free, free), (ls_span){k * x.rows, x.rows}));
  for (int j = 0; j < s.cols; j++) {
    ls_allow_interrupt();
    take_remainder(self, ls_column(self->left, j), ls_column(self->weighted, j));
  }
  for (int k = 0; k < self->outputs; k++) {
    ls_gemm(1.0, x, LS_TRANSPOSED, ls_rows(self->weighted, (ls_span){k * x.rows, x.rows}), LS_PLAIN,
            0.0, ls_rows(s, (ls_span){k * free, free}));
  }
  for (int j = 0; j < s.cols; j++) ls_column(s, j)[j] += kernel->d[kernel->free.at[j % free]];
  ls_scratch_release(mark);
  return ls_root_factor(self->s);
}

static ls_status factor(ls_curvature *base, const ls_point *point, const double *lambda,
                        bool refresh) {
  (void)refresh;
  classes *self = (classes *)base;
  const ls_row_kernel *kernel = &self->kernel;
  self->is_whitened = false;
  if (!ls_kernel_update(&self->kernel, point, lambda, &base->active)) return LS_INDEFINITE;
  const double log_det = factor_rows(self, point);
  if (isnan(log_det)) return LS_NOT_FINITE;
  const ls_status status = factor_free(self);
  base->log_det = self->outputs * kernel->log_det + log_det + self->s->log_det;
  base->rank = base->active.count - self->left.cols + self->s->rank;
  base->noise = kernel->damped ? 1.0 : self->s->noise;
  return status;
}

/* As in solve/curvature_wide.c. */
static void solve(ls_curvature *base, double *v) {
  const classes *self = (const classes *)base;
  const void *mark = ls_scratch_mark();
  double *on_free = ls_doubles((size_t)self->left.cols);
  double *t = ls_doubles((size_t)self->left.rows), *weighted = ls_doubles((size_t)self->left.rows);
  ls_kernel_enter(&self->kernel, v, t, on_free);
  ls_gemv(-1.0, self->weighted, LS_TRANSPOSED, t, 1.0, on_free);
  ls_root_solve(self->s, on_free);
  take_remainder(self, t, weighted);
  ls_gemv(1.0, self->weighted, LS_PLAIN, on_free, 1.0, weighted);
  ls_kernel_leave(&self->kernel, weighted, on_free, v);
  ls_scratch_release(mark);
}

/* Only `weighted` is needed for solves, so `left` is whitened where it lies. */
static void whiten(classes *self) {
  ls_gemm(1.0, self->a, LS_PLAIN, self->codes, LS_PLAIN, 0.0, self->by_levels);
  for (int k = 0; k < self->outputs; k++) {
    ls_allow_interrupt();
    ls_root_whiten(self->m, square(self, self->by_levels, k));
    ls_transpose(square(self, self->by_levels, k));
  }
  ls_root_whiten(self->s, self->left);
  self->is_whitened = true;
}

/* What the classes give alone for rows i and j: the contrasts of (I - A_c)_ij / W_cj. */
static void find_own(const classes *self, int i, int j, ls_matrix scaled, ls_matrix out) {
  ls_copy_matrix(self->codes, scaled);
  for (int c = 0; c < scaled.rows; c++) {
    const double own =
        ((i == j) - ls_column(square(self, self->a, c), j)[i]) / ls_column(self->weights, c)[j];
    for (int k = 0; k < scaled.cols; k++) ls_column(scaled, k)[c] *= own;
  }
  ls_gemm(1.0, self->codes, LS_TRANSPOSED, scaled, LS_PLAIN, 0.0, out);
}

static void block(ls_curvature *base, ls_index rows, ls_matrix h) {
  classes *self = (classes *)base;
  const int n = self->n, q = self->outputs, size = rows.count;
  if (!self->is_whitened) whiten(self);
  const void *mark = ls_scratch_mark();
  const ls_matrix f = ls_new_matrix(n + self->left.cols, h.cols);
  const ls_matrix scaled = ls_new_matrix(q + 1, q), own = ls_new_matrix(q, q);
  for (int at = 0; at < h.cols; at++) {
    const int i = rows.at[at % size], k = at / size;
    ls_copy(ls_column(square(self, self->by_levels, k), i), ls_column(f, at), (size_t)n);
    for (int j = 0; j < self->left.cols; j++)
      ls_column(f, at)[n + j] = ls_column(self->left, j)[i + n * k];
  }
  for (int pair = 0; pair < size * size; pair++) {
    const int a = pair % size, b = pair / size;
    find_own(self, rows.at[a], rows.at[b], scaled, own);
    for (int entry = 0; entry < q * q; entry++)
      ls_column(h, b + size * (entry / q))[a + size * (entry % q)] = own.at[entry];
  }
  ls_add_outer(1.0, f, LS_TRANSPOSED, h);
  ls_scratch_release(mark);
}

static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  (void)point;
  const ls_predictor *predictor = base->problem->predictor;
  const int q = predictor->outputs;
  const void *mark = ls_scratch_mark();
  const ls_matrix own = ls_new_matrix(q, q);
  for (int i = 0; i < predictor->n; i++) {
    block(base, (ls_index){&i, 1}, own);
    ls_mirror_upper(own);
    for (int entry = 0; entry < q * q; entry++) h[ls_pair(predictor, entry, 0) + i] = own.at[entry];
  }
  ls_scratch_release(mark);
  return NULL;
}

ls_curvature *ls_classes_curvature(const ls_problem *problem) {
  const int n = problem->predictor->n, q = problem->predictor->outputs;
  classes *self = LS_NEW(classes);
  *self = (classes){.base = {.problem = problem,
                             .name = "classes",
                             .factor = factor,
                             .solve = solve,
                             .leverages = leverages,
                             .block = block,
                             .active = ls_all(problem->predictor->m),
                             .never_lags = true,
                             .refresh_cost = 10 + n / 30},
                    .kernel = ls_new_row_kernel(problem),
                    .n = n,
                    .outputs = q,
                    .codes = ls_class_codes(problem->loss),
                    .weights = ls_new_matrix(n, q + 1),
                    .a = ls_new_matrix(n * n, q + 1),
                    .b = ls_new_root(n),
                    .m = ls_new_root(n),
                    .by_levels = ls_new_matrix(n * n, q)};
  make_room(self, 0);
  return &self->base;
}
