#include "solve/curvature_levels.h"

bool ls_has_levels_form(const ls_problem *problem) {
  const ls_predictor *predictor = problem->predictor;
  if (predictor->factor == NULL || problem->units.largest > predictor->m) return false;
  const int first = predictor->factor->dense->m;
  for (int a = 0; a < problem->penalties.count; a++) {
    const double *diagonal = problem->penalties.each[a]->diagonal;
    if (diagonal == NULL || diagonal[0] != 0.0) return false;
    for (int j = first; j < predictor->m; j++) {
      if (diagonal[j] != diagonal[first]) return false;
    }
  }
  return true;
}

int ls_levels_side(const ls_problem *problem) {
  return (int)fmax(problem->predictor->factor->dense->m, problem->units.largest);
}

static void take_data_part(ls_levels_form *self, const double *l2) {
  const ls_factor *factor = self->factor;
  const ls_matrix deviations = self->z;
  ls_copy(l2, self->l2, (size_t)factor->n);
  ls_level_sums(factor, l2, NULL, self->w);
  ls_copy_matrix(self->x, deviations);
  for (int j = 0; j < self->x.cols; j++) {
    double *means = ls_column(self->means, j);
    ls_level_sums(factor, ls_column(self->x, j), l2, means);
    for (int l = 0; l < factor->levels; l++)
      means[l] = self->w[l] == 0.0 ? 0.0 : means[l] / self->w[l];
    ls_add_effects(factor, -1.0, means, ls_column(deviations, j));
  }
  ls_fill_matrix(self->within, 0.0);
  ls_gram_by_rows(ls_linear_predictor(deviations), l2, ls_all(deviations.cols), self->within);
}

/* Sets E^-1, and the determinant and rank of the intercept's and the factor's part of H. Where the
   loss curves downwards, E^-1 is made definite, so that a Newton step still descends. */
static ls_status factor_levels(ls_levels_form *self, double d) {
  const int levels = self->factor->levels;
  double log_det = 0.0, kept = 0.0, shared = 0.0;
  int rank = 0, negative = 0;
  for (int l = 0; l < levels; l++) {
    const double pivot = self->w[l] + d;
    self->own[l] = pivot == 0.0 ? 0.0 : 1.0 / (d < 0.0 ? pivot : fabs(pivot));
    self->q[l] = isinf(d) ? 1.0 : d * self->own[l];
    kept += self->w[l] * self->own[l];
    shared += self->w[l] * self->q[l];
    if (self->own[l] != 0.0) log_det += log(fabs(pivot));
    rank += pivot != 0.0;
    negative += pivot < 0.0;
  }
  if (!isfinite(kept + shared)) return LS_NOT_FINITE;
  self->common = shared == 0.0 ? 0.0 : 1.0 / (d < 0.0 ? shared : fabs(shared));
  self->base.rank = isinf(d) ? 1 : rank;
  self->base.log_det =
      isinf(d) ? log(shared)
               : log_det + log(fabs(kept)) + 2.0 * (levels - 1) * log(self->factor->unit);
  /* With d < 0, the term of rank one can make up for one negative pivot. */
  if (d < 0.0 ? negative > (kept < 0.0) : negative > 0 || shared < 0.0) return LS_INDEFINITE;
  return rank < levels ? LS_SINGULAR : LS_OK;
}

void ls_solve_levels(const ls_levels_form *self, const double *v, double *out) {
  const double shared = self->common * ls_dot(self->q, v, self->factor->levels);
  for (int l = 0; l < self->factor->levels; l++) out[l] = self->own[l] * v[l] + shared * self->q[l];
}

/* Fills `shrunken` with F, and s with the data's part of S. That is the spread within levels plus
   what the ridge leaves of the spread between them, so nothing cancels. */
static void eliminate_levels(const ls_levels_form *self, ls_matrix shrunken, ls_matrix s) {
  const int levels = self->factor->levels;
  const ls_matrix gaps = ls_new_matrix(levels, s.cols), weighted = ls_new_matrix(levels, s.cols);
  double *weights = ls_doubles((size_t)levels);
  ls_multiply(self->w, self->q, levels, weights);
  for (int j = 0; j < s.cols; j++) {
    const double *means = ls_column(self->means, j);
    double *gap = ls_column(gaps, j), *to = ls_column(shrunken, j);
    ls_rescale(means, self->common * ls_dot(weights, means, levels), 1.0, levels, gap);
    ls_multiply(gap, weights, levels, ls_column(weighted, j));
    for (int l = 0; l < levels; l++) to[l] = means[l] - self->q[l] * gap[l];
  }
  ls_gemm(1.0, gaps, LS_TRANSPOSED, weighted, LS_PLAIN, 0.0, s);
  ls_add_upper(1.0, self->within, s);
}

static void isolate(ls_matrix s, int j, double diagonal) {
  for (int k = 0; k < s.cols; k++) ls_column(s, k)[j] = ls_column(s, j)[k] = 0.0;
  ls_column(s, j)[j] = diagonal;
}

static ls_status factor_dense(ls_levels_form *self, const bool *is_free) {
  const int side = self->x.cols, levels = self->factor->levels;
  const ls_matrix s = ls_root_reset(self->schur, side);
  const ls_matrix shrunken = ls_new_matrix(levels, side);
  eliminate_levels(self, shrunken, s);
  for (int j = 0; j < side; j++) {
    /* Of a column that the levels determine, only rounding is left. */
    const double between = ls_weighted_squares(ls_column(self->means, j), self->w, levels, 0.0);
    ls_column(s, j)[j] += self->penalty[j];
    if (!is_free[j] || fabs(ls_column(s, j)[j]) <= self->schur->negligible * fabs(between))
      isolate(s, j, is_free[j] ? 0.0 : 1.0);
  }
  const ls_status status = ls_root_factor(self->schur);
  if (status == LS_NOT_FINITE) return status;
  self->base.log_det += self->schur->log_det;
  self->base.rank += self->schur->rank;
  ls_copy_matrix(ls_root_matrix(self->schur), self->root);
  for (int j = 0; j < side; j++) {
    if (is_free[j]) continue;
    ls_fill_matrix(ls_rows(self->root, (ls_span){j, 1}), 0.0);
    self->base.rank--;
  }
  ls_gemm(1.0, shrunken, LS_PLAIN, self->root, LS_PLAIN, 0.0, self->shrunken);
  return status;
}

static bool has_same_weights(const ls_levels_form *self, const double *l2) {
  int i = 0;
  while (i < self->x.rows && l2[i] == self->l2[i]) i++;
  return i == self->x.rows;
}

static ls_status factor(ls_curvature *base, const ls_point *point, const double *lambda,
                        bool refresh) {
  ls_levels_form *self = (ls_levels_form *)base;
  const ls_penalties set = base->problem->penalties;
  const int m = base->problem->predictor->m, side = self->x.cols;
  const void *mark = ls_scratch_mark();
  if ((refresh || isnan(self->l2[0])) && !has_same_weights(self, point->l2))
    take_data_part(self, point->l2);
  self->has_z = false;
  ls_penalties_active(set, lambda, m, &base->active);
  ls_penalties_diagonal(set, lambda, m, self->penalty);
  bool *is_free = ls_alloc((size_t)m, sizeof(bool));
  for (int a = 1; a < base->active.count; a++) is_free[base->active.at[a]] = true;
  const double unit = self->factor->unit;
  ls_status status =
      factor_levels(self, is_free[side] ? self->penalty[side] / unit / unit : INFINITY);
  if (status != LS_NOT_FINITE) {
    const ls_status of_dense = factor_dense(self, is_free);
    if (status == LS_OK || (of_dense != LS_OK && of_dense != LS_SINGULAR)) status = of_dense;
  }
  ls_scratch_release(mark);
  return status;
}

/* The levels' intercepts are a = theta_0 + unit Q gamma - shift' gamma. */
static void solve(ls_curvature *base, double *v) {
  const ls_levels_form *self = (const ls_levels_form *)base;
  const ls_factor *factor = self->factor;
  const int levels = factor->levels;
  const bool is_pinned = base->active.at[base->active.count - 1] < self->x.cols;
  double *gamma = v + self->x.cols;
  const void *mark = ls_scratch_mark();
  double *a = ls_zeros((size_t)levels);
  double *whitened = ls_doubles((size_t)self->x.cols);
  ls_axpy(v[0], factor->shift, gamma, levels - 1);
  if (!is_pinned) ls_helmert_expand(factor, gamma, a);
  for (int l = 0; l < levels; l++) a[l] = a[l] / factor->unit + v[0] / levels;
  ls_gemv(1.0, self->root, LS_TRANSPOSED, v, 0.0, whitened);
  ls_gemv(-1.0, self->shrunken, LS_TRANSPOSED, a, 1.0, whitened);
  ls_gemv(1.0, self->root, LS_PLAIN, whitened, 0.0, v);
  ls_solve_levels(self, a, a);
  ls_gemv(-1.0, self->shrunken, LS_PLAIN, whitened, 1.0, a);
  /* Under a strong ridge the levels differ by little, which a running sum of them would lose. */
  const double mean = ls_sum(a, (size_t)levels) / levels;
  for (int l = 0; l < levels; l++) a[l] = is_pinned ? 0.0 : (a[l] - mean) / factor->unit;
  ls_helmert_reduce(factor, a, gamma);
  v[0] = mean + ls_dot(factor->shift, gamma, levels - 1);
  ls_scratch_release(mark);
}

static void find_z(ls_levels_form *self) {
  if (self->has_z) return;
  ls_gemm(1.0, self->x, LS_PLAIN, self->root, LS_PLAIN, 0.0, self->z);
  for (int j = 0; j < self->z.cols; j++)
    ls_add_effects(self->factor, -1.0, ls_column(self->shrunken, j), ls_column(self->z, j));
  self->has_z = true;
}

static void block(ls_curvature *base, ls_index rows, ls_matrix h) {
  ls_levels_form *self = (ls_levels_form *)base;
  const void *mark = ls_scratch_mark();
  const ls_matrix z = ls_new_matrix(rows.count, self->z.cols);
  find_z(self);
  for (int j = 0; j < z.cols; j++) ls_gather(ls_column(self->z, j), rows, ls_column(z, j));
  for (int b = 0; b < rows.count; b++) {
    const int l = self->factor->codes[rows.at[b]];
    for (int a = 0; a <= b; a++) {
      const int k = self->factor->codes[rows.at[a]];
      ls_column(h, b)[a] = (k == l) * self->own[l] + self->common * self->q[k] * self->q[l];
    }
  }
  ls_add_outer(1.0, z, LS_PLAIN, h);
  ls_scratch_release(mark);
}

static const double *leverages(ls_curvature *base, const ls_point *point, double *h) {
  (void)point;
  ls_levels_form *self = (ls_levels_form *)base;
  find_z(self);
  ls_row_dots(self->z, self->z, h);
  for (int i = 0; i < self->z.rows; i++) {
    const int l = self->factor->codes[i];
    h[i] += self->own[l] + self->common * self->q[l] * self->q[l];
  }
  return NULL;
}

ls_curvature *ls_levels_curvature(const ls_problem *problem) {
  const ls_predictor *predictor = problem->predictor;
  const ls_matrix x = predictor->factor->dense->design;
  const int levels = predictor->factor->factor.levels;
  ls_levels_form *self = LS_NEW(ls_levels_form);
  *self = (ls_levels_form){.base = {.problem = problem,
                                    .name = "levels",
                                    .factor = factor,
                                    .solve = solve,
                                    .leverages = leverages,
                                    .block = block,
                                    .contract = ls_contract_levels,
                                    .active = ls_all(predictor->m),
                                    .refresh_cost = 2 + x.cols / 12},
                           .factor = &predictor->factor->factor,
                           .x = x,
                           .l2 = ls_doubles((size_t)x.rows),
                           .w = ls_doubles((size_t)levels),
                           .means = ls_new_matrix(levels, x.cols),
                           .within = ls_new_matrix(x.cols, x.cols),
                           .penalty = ls_doubles((size_t)predictor->m),
                           .own = ls_doubles((size_t)levels),
                           .q = ls_doubles((size_t)levels),
                           .schur = ls_new_root(x.cols),
                           .root = ls_new_matrix(x.cols, x.cols),
                           .shrunken = ls_new_matrix(levels, x.cols),
                           .z = ls_new_matrix(x.rows, x.cols)};
  self->l2[0] = NAN;
  return &self->base;
}
