/* H = X'WX + D through n x n matrices, for a diagonal D and a wide X.

   With Z = sqrt(W) X, and the columns split as in solve/row_kernel.h,

     B = I + Z_P D^-1 Z_P',   S = Z_F' B^-1 Z_F + D_F,
     R = I - Z H^-1 Z' = B^-1 - B^-1 Z_F S^-1 Z_F' B^-1,

   and the diagonal of R is 1 - leverage, with no cancellation. */
#include "design/sparse.h"
#include "solve/row_kernel.h"

typedef struct {
  ls_curvature base;
  ls_row_kernel kernel;
  int n;
  double *root_w;
  ls_root *b, *s;
  int room;           /* for free columns */
  ls_matrix solved;   /* B^-1 Z_F */
  ls_matrix residual; /* R, once `leverages` has run */
  bool has_residual;
  ls_status status; /* of the last factor */
  double *slack;
} wide;

static void make_room(wide *self, int free) {
  if (self->s && free <= self->room) return;
  self->room = free;
  self->s = ls_new_root(free);
  self->solved = ls_new_matrix(self->n, free);
}

static ls_status factor_free(wide *self) {
  const ls_row_kernel *kernel = &self->kernel;
  make_room(self, kernel->free.count);
  const void *mark = ls_scratch_mark();
  const ls_matrix z = ls_new_matrix(self->n, kernel->free.count);
  kernel->x->rows(kernel->x, (ls_span){0, z.rows}, 0, kernel->free, self->root_w, z);
  self->solved = ls_view(self->solved.at, z.rows, z.cols);
  ls_copy_matrix(z, self->solved);
  for (int j = 0; j < z.cols; j++) ls_root_solve(self->b, ls_column(self->solved, j));
  const ls_matrix s = ls_root_reset(self->s, z.cols);
  ls_gemm(1.0, z, LS_TRANSPOSED, self->solved, LS_PLAIN, 0.0, s);
  for (int j = 0; j < z.cols; j++) ls_column(s, j)[j] += kernel->d[kernel->free.at[j]];
  ls_scratch_release(mark);
  return ls_root_factor(self->s);
}

/* The data part costs no more than the penalty's, so it is always refreshed. */
static ls_status factor(ls_curvature *base, const ls_point *point, const double *lambda,
                        bool refresh) {
  (void)refresh;
  wide *self = (wide *)base;
  const ls_row_kernel *kernel = &self->kernel;
  /* Squared loss has the same weights wherever it is. */
  if (base->problem->loss->quadratic && self->status == LS_OK &&
      ls_kernel_is_current(kernel, lambda, base->active))
    return LS_OK;
  self->has_residual = false;
  self->status = LS_NOT_FINITE;
  if (!ls_kernel_update(&self->kernel, point, lambda, &base->active)) return LS_INDEFINITE;
  ls_positive_roots(point->l2, (size_t)self->n, self->root_w);
  if (ls_kernel_factor(kernel, self->root_w, self->b) == LS_NOT_FINITE) return LS_NOT_FINITE;
  self->status = factor_free(self);
  base->log_det = kernel->log_det + self->b->log_det + self->s->log_det;
  base->rank = base->active.count - kernel->free.count + self->s->rank;
  base->noise = kernel->damped ? 1.0 : self->s->noise;
  return self->status;
}

/* With a = Z_P D^-1 v_P, the solution is z_F = S^-1 (v_F - Z_F' B^-1 a) and
   z_P = D^-1 (v_P - Z_P' B^-1 (a + Z_F z_F)). */
static void solve(ls_curvature *base, double *v) {
  const wide *self = (const wide *)base;
  const void *mark = ls_scratch_mark();
  double *on_free = ls_doubles((size_t)self->kernel.free.count);
  const ls_matrix a = ls_new_matrix(self->n, 1);
  ls_kernel_enter(&self->kernel, v, a.at, on_free);
  ls_scale_rows(a, self->root_w);
  ls_gemv(-1.0, self->solved, LS_TRANSPOSED, a.at, 1.0, on_free);
  ls_root_solve(self->s, on_free);
  ls_root_solve(self->b, a.at);
  ls_gemv(1.0, self->solved, LS_PLAIN, on_free, 1.0, a.at);
  ls_scale_rows(a, self->root_w);
  ls_kernel_leave(&self->kernel, a.at, on_free, v);
  ls_scratch_release(mark);
}

static void find_residual(wide *self) {
  const ls_matrix r = self->residual;
  const void *mark = ls_scratch_mark();
  const ls_matrix whitened = ls_clone_matrix(self->solved);
  ls_root_inverse(self->b, r);
  for (int i = 0; i < r.rows; i++) self->slack[i] = ls_column(r, i)[i];
  ls_root_whiten(self->s, whitened);
  ls_add_outer(-1.0, whitened, LS_PLAIN, r);
  ls_mirror_upper(r);
  for (int i = 0; i < r.rows; i++) {
    const double slack = ls_column(r, i)[i];
    self->slack[i] = !self->kernel.damped && slack > LS_CANCELLED * self->slack[i] ? slack : 0.0;
  }
  self->has_residual = true;
  ls_scratch_release(mark);
}

static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  (void)point;
  wide *self = (wide *)base;
  if (!self->has_residual) find_residual(self);
  for (int i = 0; i < self->n; i++)
    h[i] = (1.0 - ls_column(self->residual, i)[i]) / (self->root_w[i] * self->root_w[i]);
  return self->slack;
}

static void block(ls_curvature *base, ls_index rows, ls_matrix h) {
  wide *self = (wide *)base;
  if (!self->has_residual) find_residual(self);
  for (int b = 0; b < rows.count; b++) {
    const int j = rows.at[b];
    for (int a = 0; a <= b; a++) {
      const int i = rows.at[a];
      ls_column(h, b)[a] =
          ((i == j) - ls_column(self->residual, j)[i]) / (self->root_w[i] * self->root_w[j]);
    }
  }
}

/* out_j = z_j' a z_j for each column of Z. Overwrites a. */
static void column_forms(const wide *self, ls_matrix a, double *out) {
  ls_scale_rows(a, self->root_w);
  for (int j = 0; j < a.cols; j++) ls_scale(ls_column(a, j), self->root_w[j], a.rows);
  if (self->kernel.x->sparse) {
    ls_sparse_column_forms(self->kernel.x->sparse, a, out);
    return;
  }
  const ls_matrix x = self->kernel.x->design;
  const int size = ls_block_rows(x.rows);
  const ls_matrix room = ls_new_matrix(x.rows, size);
  for (int first = 0; first < x.cols; first += size) {
    const int count = ls_block(first, size, x.cols).count;
    ls_gemm(1.0, a, LS_PLAIN, ls_columns(x, first, count), LS_PLAIN, 0.0,
            ls_columns(room, 0, count));
    for (int j = 0; j < count; j++)
      out[first + j] = ls_dot(ls_column(x, first + j), ls_column(room, j), x.rows);
  }
}

/* X H^-1 X' is I - R, with each row and column over its sqrt(W). */
static void row_forms(const wide *self, const double *ratio, double *out) {
  for (int j = 0; j < self->n; j++) {
    double sum = 0.0;
    for (int i = 0; i < self->n; i++) {
      const double entry = (i == j) - ls_column(self->residual, j)[i];
      sum += ratio[i] * entry * entry;
    }
    out[j] = sum / (self->root_w[j] * self->root_w[j]);
  }
}

/* On P, Z H^-1 = R Z D^-1 and H^-1 = D^-1 - D^-1 Z' R Z D^-1. What F adds
   to the traces is faint once it is multiplied by the strengths. */
static void contract(ls_curvature *base, const double *u, double *forms, double *traces) {
  const wide *self = (const wide *)base;
  const ls_penalties set = base->problem->penalties;
  const int n = self->n;
  const void *mark = ls_scratch_mark();
  ls_matrix middle = ls_clone_matrix(self->residual);
  if (u) {
    const ls_matrix scaled = middle;
    double *ratio = ls_doubles((size_t)n);
    for (int i = 0; i < n; i++) ratio[i] = u[i] / (self->root_w[i] * self->root_w[i]);
    ls_scale_rows(scaled, ratio);
    middle = ls_new_matrix(n, n);
    ls_gemm(1.0, self->residual, LS_PLAIN, scaled, LS_PLAIN, 0.0, middle);
    if (forms) row_forms(self, ratio, forms);
  }
  double *diagonal = ls_doubles((size_t)self->kernel.x->m);
  column_forms(self, middle, diagonal);
  for (int j = 0; j < self->kernel.x->m; j++) {
    const double share = self->kernel.compliance[j] * diagonal[j];
    diagonal[j] = self->kernel.compliance[j] * (u ? share : 1.0 - share);
  }
  for (int a = 0; a < set.count; a++)
    traces[a] = ls_dot(set.each[a]->diagonal, diagonal, self->kernel.x->m);
  ls_scratch_release(mark);
}

ls_curvature *ls_wide_curvature(const ls_problem *problem) {
  const ls_predictor *predictor = problem->predictor;
  const int n = predictor->n;
  wide *self = LS_NEW(wide);
  *self = (wide){.base = {.problem = problem,
                          .name = "wide",
                          .factor = factor,
                          .solve = solve,
                          .leverages = leverages,
                          .block = block,
                          .contract = contract,
                          .active = ls_all(predictor->m),
                          .never_lags = true,
                          .refresh_cost = 5 + n / 100},
                 .kernel = ls_new_row_kernel(problem),
                 .n = n,
                 .root_w = ls_doubles((size_t)n),
                 .b = ls_new_root(n),
                 .residual = ls_new_matrix(n, n),
                 .slack = ls_doubles((size_t)n)};
  make_room(self, 0);
  return &self->base;
}
