/* Gamma = H^-1 J' diag(u) J H^-1 in the terms of solve/curvature_levels.h, with Z and F whitened.

   H^-1 J_i' is R z_i in the dense columns and E^-1 e_l - F z_i in the levels. So Gamma needs only
   U and Y, the sums of u and of u z within levels, and M = Z' diag(u) Z. */
#include "solve/curvature_levels.h"

typedef struct {
  double *totals;   /* U */
  ls_matrix solved; /* E^-1 Y */
  ls_matrix middle; /* M */
} row_sums;

static row_sums sum_rows(const ls_levels_form *self, const double *u) {
  const ls_matrix z = self->z;
  const int levels = self->factor->levels, size = ls_block_rows(z.cols);
  const row_sums sums = {ls_doubles((size_t)levels), ls_new_matrix(levels, z.cols),
                         ls_zero_matrix(z.cols, z.cols)};
  ls_level_sums(self->factor, u, NULL, sums.totals);
  for (int j = 0; j < z.cols; j++) {
    double *column = ls_column(sums.solved, j);
    ls_level_sums(self->factor, ls_column(z, j), u, column);
    ls_solve_levels(self, column, column);
  }
  double *room = ls_new_matrix(size, z.cols).at;
  for (int first = 0; first < z.rows; first += size) {
    const ls_matrix block = ls_rows(z, ls_block(first, size, z.rows));
    const ls_matrix weighted = ls_view(room, block.rows, z.cols);
    for (int j = 0; j < z.cols; j++)
      ls_multiply(ls_column(block, j), u + first, block.rows, ls_column(weighted, j));
    ls_gemm(1.0, block, LS_TRANSPOSED, weighted, LS_PLAIN, 1.0, sums.middle);
  }
  return sums;
}

/* out_i = sum_j u_j (J_i H^-1 J_j')^2 */
static void row_forms(const ls_levels_form *self, row_sums sums, double *out) {
  const ls_matrix z = self->z;
  const int size = ls_block_rows(z.cols);
  double *room = ls_new_matrix(size, z.cols).at;
  for (int first = 0; first < z.rows; first += size) {
    const ls_matrix block = ls_rows(z, ls_block(first, size, z.rows));
    const ls_matrix turned = ls_view(room, block.rows, z.cols);
    const ls_factor part = {.n = block.rows, .codes = self->factor->codes + first};
    ls_gemm(1.0, block, LS_PLAIN, sums.middle, LS_PLAIN, 0.0, turned);
    for (int j = 0; j < z.cols; j++)
      ls_add_effects(&part, 2.0, ls_column(sums.solved, j), ls_column(turned, j));
    ls_row_dots(block, turned, out + first);
  }
  const double all = ls_weighted_squares(self->q, sums.totals, self->factor->levels, 0.0);
  for (int i = 0; i < z.rows; i++) {
    const int l = self->factor->codes[i];
    const double own = self->own[l], shared = self->common * self->q[l] * self->q[l];
    out[i] += own * (own + 2.0 * shared) * sums.totals[l] + shared * self->common * all;
  }
}

static ls_matrix centred(ls_matrix a) {
  const ls_matrix out = ls_new_matrix(a.rows, a.cols);
  for (int j = 0; j < a.cols; j++) {
    const double *from = ls_column(a, j);
    ls_rescale(from, ls_sum(from, (size_t)a.rows) / a.rows, 1.0, a.rows, ls_column(out, j));
  }
  return out;
}

/* With C the centring of the levels: sum_l U_l |C E^-1 e_l|^2, or tr(C E^-1) if U is NULL. */
static double own_trace(const ls_levels_form *self, const double *totals) {
  const int levels = self->factor->levels;
  const double *gaps = centred(ls_view(self->q, levels, 1)).at;
  const double spread = ls_dot(gaps, gaps, levels), kept = 1.0 - 1.0 / levels;
  if (totals == NULL) return kept * ls_sum(self->own, (size_t)levels) + self->common * spread;
  double trace = 0.0;
  for (int l = 0; l < levels; l++) {
    const double own = self->own[l], shared = self->common * self->q[l];
    trace += totals[l] * (own * (kept * own + 2.0 * shared * gaps[l]) + shared * shared * spread);
  }
  return trace;
}

/* The trace of Gamma over the factor's coefficients. */
static double factor_trace(const ls_levels_form *self, row_sums sums) {
  const ls_matrix f = centred(self->shrunken);
  const ls_matrix turned = sums.totals ? sums.solved : ls_new_matrix(f.rows, f.cols);
  ls_gemm(1.0, f, LS_PLAIN, sums.middle, LS_PLAIN, sums.totals ? -2.0 : 0.0, turned);
  double trace = own_trace(self, sums.totals);
  for (int j = 0; j < f.cols; j++) trace += ls_dot(ls_column(f, j), ls_column(turned, j), f.rows);
  return trace / (self->factor->unit * self->factor->unit);
}

void ls_contract_levels(ls_curvature *base, const double *u, double *forms, double *traces) {
  const ls_levels_form *self = (const ls_levels_form *)base;
  const ls_penalties set = base->problem->penalties;
  const int side = self->x.cols;
  const void *mark = ls_scratch_mark();
  const row_sums sums = u ? sum_rows(self, u) : (row_sums){.middle = ls_new_identity(side)};
  if (u && forms) row_forms(self, sums, forms);
  const ls_matrix turned = ls_new_matrix(side, side);
  double *diagonal = ls_doubles((size_t)side + 1);
  ls_gemm(1.0, self->root, LS_PLAIN, sums.middle, LS_PLAIN, 0.0, turned);
  ls_row_dots(self->root, turned, diagonal);
  diagonal[side] = factor_trace(self, sums);
  for (int a = 0; a < set.count; a++) traces[a] = ls_dot(set.each[a]->diagonal, diagonal, side + 1);
  ls_scratch_release(mark);
}
