/* H = X'WX + D through n x n matrices, for a diagonal D and a wide X.

   With Z = sqrt(W) X, split the active columns into the free ones F, where D is
   zero or faint, and the penalized ones P. Then

     B = I + Z_P D^-1 Z_P',   S = Z_F' B^-1 Z_F + D_F,
     R = I - Z H^-1 Z' = B^-1 - B^-1 Z_F S^-1 Z_F' B^-1,

   and the diagonal of R is 1 - leverage, with no cancellation. */
#include "design/sparse.h"
#include "solve/curvature.h"

/* The least of W, as a share of its largest, so that it can be divided by. */
static const double FLATTEST = 1e-12;
/* An entry of D below this share of the data's curvature would swamp B. */
static const double FAINT = 1e-8;
/* When more columns than rows have an entry this small, a strength counts in H for
   at least DAMPING. That only damps the steps: the objective is left alone. */
static const double VANISHING = 1e-13;
static const double DAMPING = 1e-9;

typedef struct {
  ls_curvature base;
  ls_matrix x;       /* only its shape, if X is sparse */
  double *strengths; /* those that the next six members are for */
  double *d;
  double *compliance; /* 1 / D on P, and 0 elsewhere */
  ls_index free;
  ls_matrix kernel; /* X_P D^-1 X_P' */
  bool damped;
  double penalty_log_det;
  double *root_w;
  ls_root *b, *s;
  ls_matrix solved;   /* B^-1 Z_F */
  ls_matrix residual; /* R, once `leverages` has run */
  bool has_residual;
  double *slack;
} wide;

/* D, with each strength raised until it adds at least this much curvature. */
static void sum_diagonals(const wide *self, double damping) {
  const ls_penalties set = self->base.problem->penalties;
  const size_t m = (size_t)self->x.cols;
  ls_fill(self->d, 0.0, m);
  for (int a = 0; a < set.count; a++) {
    const double *diagonal = set.each[a]->diagonal;
    const double given = self->strengths[a];
    const double strength = given < 0.0 ? given : fmax(given, damping / ls_sum(diagonal, m));
    if (isfinite(strength)) ls_axpy(strength, diagonal, self->d, (int)m);
  }
}

/* Returns whether they are few enough. */
static bool find_free(wide *self, const double *information, double faint) {
  const ls_index active = self->base.active;
  self->free.count = 0;
  for (int k = 0; k < active.count; k++) {
    const int j = active.at[k];
    if (fabs(self->d[j]) <= faint * information[j]) self->free.at[self->free.count++] = j;
  }
  return self->free.count <= self->x.rows;
}

static void split_columns(wide *self, const ls_point *point) {
  ls_predictor *predictor = self->base.problem->predictor;
  double *information = ls_doubles((size_t)predictor->m);
  predictor->squares(predictor, point->l2, information);
  sum_diagonals(self, 0.0);
  self->damped = !find_free(self, information, FAINT) && !find_free(self, information, VANISHING);
  if (self->damped) {
    sum_diagonals(self, DAMPING * ls_sum(information, (size_t)predictor->m));
    find_free(self, information, 0.0);
  }
}

static void build_kernel(const wide *self) {
  const ls_sparse *sparse = self->base.problem->predictor->sparse;
  if (sparse) {
    ls_sparse_kernel(sparse, self->compliance, self->kernel);
    return;
  }
  const ls_matrix x = self->x;
  const int size = ls_block_rows(x.rows);
  const ls_matrix block = ls_new_matrix(x.rows, size);
  ls_fill_matrix(self->kernel, 0.0);
  for (int first = 0; first < x.cols; first += size) {
    const ls_span span = ls_block(first, size, x.cols);
    int used = 0;
    for (int j = first; j < first + span.count; j++) {
      if (self->compliance[j] == 0.0) continue;
      const double root = sqrt(self->compliance[j]);
      double *to = ls_column(block, used++);
      for (int i = 0; i < x.rows; i++) to[i] = root * ls_column(x, j)[i];
    }
    ls_add_outer(1.0, ls_columns(block, 0, used), LS_PLAIN, self->kernel);
  }
}

/* False if D has a negative entry: a wide H is then indefinite. */
static bool take_strengths(wide *self, const ls_point *point, const double *lambda) {
  const ls_penalties set = self->base.problem->penalties;
  const ls_index *active = &self->base.active;
  /* What a lasso pins can change while its strength does not. */
  ls_index wanted = ls_all(self->x.cols);
  ls_penalties_active(set, lambda, self->x.cols, &wanted);
  bool same = ls_same_index(wanted, *active);
  for (int a = 0; a < set.count; a++) same = same && lambda[a] == self->strengths[a];
  if (same) return !isnan(self->penalty_log_det);
  ls_copy(lambda, self->strengths, (size_t)set.count);
  ls_penalties_active(set, lambda, self->x.cols, &self->base.active);
  split_columns(self, point);
  ls_fill(self->compliance, 0.0, (size_t)self->x.cols);
  for (int k = 0; k < active->count; k++)
    self->compliance[active->at[k]] = 1.0 / self->d[active->at[k]];
  for (int k = 0; k < self->free.count; k++) self->compliance[self->free.at[k]] = 0.0;
  self->penalty_log_det = 0.0;
  for (int j = 0; j < self->x.cols; j++)
    self->penalty_log_det -= self->compliance[j] == 0.0 ? 0.0 : log(self->compliance[j]);
  if (isnan(self->penalty_log_det)) return false;
  build_kernel(self);
  return true;
}

static ls_status factor_rows(wide *self, const ls_point *point) {
  const int n = self->x.rows;
  const double least = FLATTEST * ls_max_abs(point->l2, (size_t)n);
  for (int i = 0; i < n; i++) self->root_w[i] = sqrt(fmax(point->l2[i], least));
  const ls_matrix b = ls_root_reset(self->b, n);
  for (int j = 0; j < n; j++) {
    for (int i = 0; i <= j; i++)
      ls_column(b, j)[i] = self->root_w[i] * ls_column(self->kernel, j)[i] * self->root_w[j];
    ls_column(b, j)[j] += 1.0;
  }
  return ls_root_factor(self->b);
}

static ls_status factor_free(wide *self) {
  ls_predictor *predictor = self->base.problem->predictor;
  const ls_matrix z = ls_new_matrix(self->x.rows, self->free.count);
  predictor->rows(predictor, (ls_span){0, z.rows}, 0, self->free, self->root_w, z);
  self->solved = ls_view(self->solved.at, z.rows, z.cols);
  ls_copy_matrix(z, self->solved);
  for (int j = 0; j < z.cols; j++) ls_root_solve(self->b, ls_column(self->solved, j));
  const ls_matrix s = ls_root_reset(self->s, z.cols);
  ls_gemm(1.0, z, LS_TRANSPOSED, self->solved, LS_PLAIN, 0.0, s);
  for (int j = 0; j < z.cols; j++) ls_column(s, j)[j] += self->d[self->free.at[j]];
  return ls_root_factor(self->s);
}

/* The data part costs no more than the penalty's, so it is always refreshed. */
static ls_status factor(ls_curvature *base, const ls_point *point, const double *lambda,
                        bool refresh) {
  (void)refresh;
  wide *self = (wide *)base;
  const void *mark = ls_scratch_mark();
  ls_status status = take_strengths(self, point, lambda) ? LS_OK : LS_INDEFINITE;
  if (status == LS_OK)
    status = factor_rows(self, point) == LS_NOT_FINITE ? LS_NOT_FINITE : factor_free(self);
  base->log_det = self->penalty_log_det + self->b->log_det + self->s->log_det;
  base->rank = base->active.count - self->free.count + self->s->rank;
  self->has_residual = false;
  ls_scratch_release(mark);
  return status;
}

/* With a = Z_P D^-1 v_P, the solution is z_F = S^-1 (v_F - Z_F' B^-1 a) and
   z_P = D^-1 (v_P - Z_P' B^-1 (a + Z_F z_F)). */
static void solve(ls_curvature *base, double *v) {
  const wide *self = (const wide *)base;
  ls_predictor *predictor = base->problem->predictor;
  const ls_matrix x = self->x;
  const void *mark = ls_scratch_mark();
  double *on_free = ls_doubles((size_t)self->free.count);
  double *per_column = ls_doubles((size_t)x.cols);
  const ls_matrix a = ls_new_matrix(x.rows, 1);
  ls_gather(v, self->free, on_free);
  for (int j = 0; j < x.cols; j++) per_column[j] = self->compliance[j] * v[j];
  predictor->push(predictor, per_column, a.at);
  ls_scale_rows(a, self->root_w);
  ls_gemv(-1.0, self->solved, LS_TRANSPOSED, a.at, 1.0, on_free);
  ls_root_solve(self->s, on_free);
  ls_root_solve(self->b, a.at);
  ls_gemv(1.0, self->solved, LS_PLAIN, on_free, 1.0, a.at);
  ls_scale_rows(a, self->root_w);
  predictor->pull(predictor, a.at, per_column);
  for (int j = 0; j < x.cols; j++) v[j] = self->compliance[j] * (v[j] - per_column[j]);
  ls_scatter(on_free, self->free, v);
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
    self->slack[i] = !self->damped && slack > LS_CANCELLED * self->slack[i] ? slack : 0.0;
  }
  self->has_residual = true;
  ls_scratch_release(mark);
}

static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  (void)point;
  wide *self = (wide *)base;
  if (!self->has_residual) find_residual(self);
  for (int i = 0; i < self->x.rows; i++)
    h[i] = (1.0 - ls_column(self->residual, i)[i]) / (self->root_w[i] * self->root_w[i]);
  return self->slack;
}

/* out_j = z_j' a z_j for each column of Z. Overwrites a. */
static void column_forms(const wide *self, ls_matrix a, double *out) {
  const ls_matrix x = self->x;
  const int size = ls_block_rows(x.rows);
  const ls_matrix room = ls_new_matrix(x.rows, size);
  ls_scale_rows(a, self->root_w);
  for (int j = 0; j < a.cols; j++) ls_scale(ls_column(a, j), self->root_w[j], a.rows);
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
  for (int j = 0; j < self->x.rows; j++) {
    double sum = 0.0;
    for (int i = 0; i < self->x.rows; i++) {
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
  const int n = self->x.rows;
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
  double *diagonal = ls_doubles((size_t)self->x.cols);
  column_forms(self, middle, diagonal);
  for (int j = 0; j < self->x.cols; j++) {
    const double share = self->compliance[j] * diagonal[j];
    diagonal[j] = self->compliance[j] * (u ? share : 1.0 - share);
  }
  for (int a = 0; a < set.count; a++)
    traces[a] = ls_dot(set.each[a]->diagonal, diagonal, self->x.cols);
  ls_scratch_release(mark);
}

/* The most columns that can be free: those that no penalty touches, or n. */
static int most_free(const ls_problem *problem) {
  const ls_penalties set = problem->penalties;
  double *infinite = ls_doubles((size_t)set.count);
  ls_index untouched = ls_all(problem->predictor->m);
  ls_fill(infinite, INFINITY, (size_t)set.count);
  ls_penalties_active(set, infinite, problem->predictor->m, &untouched);
  return untouched.count > problem->predictor->n ? untouched.count : problem->predictor->n;
}

ls_curvature *ls_wide_curvature(const ls_problem *problem) {
  const ls_predictor *predictor = problem->predictor;
  const ls_matrix x =
      predictor->sparse ? ls_view(NULL, predictor->n, predictor->m) : predictor->design;
  const size_t k = (size_t)problem->penalties.count;
  const int room = most_free(problem);
  wide *self = LS_NEW(wide);
  *self = (wide){.base = {.problem = problem,
                          .name = "wide",
                          .factor = factor,
                          .solve = solve,
                          .leverages = leverages,
                          .contract = predictor->sparse ? NULL : contract,
                          .active = ls_all(x.cols),
                          .refresh_cost = 1 + (int)((double)x.rows * x.rows / x.cols / 50.0)},
                 .x = x,
                 .strengths = ls_doubles(k),
                 .d = ls_doubles((size_t)x.cols),
                 .compliance = ls_zeros((size_t)x.cols),
                 .free = ls_all(x.cols),
                 .kernel = ls_new_matrix(x.rows, x.rows),
                 .root_w = ls_doubles((size_t)x.rows),
                 .b = ls_new_root(x.rows),
                 .s = ls_new_root(room),
                 .solved = ls_new_matrix(x.rows, room),
                 .residual = ls_new_matrix(x.rows, x.rows),
                 .slack = ls_doubles((size_t)x.rows)};
  ls_fill(self->strengths, NAN, k);
  return &self->base;
}
