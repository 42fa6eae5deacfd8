#include "design/kernel.h"

#include <math.h>

/* Added to the kernel's unit diagonal: far above the rounding in a matrix of a thousand centres,
   so that it can be factored however close they are. */
static const double JITTER = 1e-8;

static void find_distances(ls_matrix x, ls_matrix centres, ls_matrix out) {
  const void *mark = ls_scratch_mark();
  double *own = ls_doubles((size_t)x.rows), *other = ls_doubles((size_t)centres.rows);
  ls_row_dots(x, x, own);
  ls_row_dots(centres, centres, other);
  ls_gemm(-2.0, x, LS_PLAIN, centres, LS_TRANSPOSED, 0.0, out);
  for (int k = 0; k < out.cols; k++) {
    double *column = ls_column(out, k);
    for (int i = 0; i < out.rows; i++) column[i] = sqrt(fabs(column[i] + own[i] + other[k]));
  }
  ls_scratch_release(mark);
}

static void to_kernel(double *distances, int count) {
  for (int i = 0; i < count; i++) distances[i] = (1.0 + distances[i]) * exp(-distances[i]);
}

static ls_matrix factor_centres(ls_matrix centres) {
  const ls_matrix u = ls_new_matrix(centres.rows, centres.rows);
  find_distances(centres, centres, u);
  for (int k = 0; k < u.cols; k++) {
    to_kernel(ls_column(u, k), k);
    ls_column(u, k)[k] = 1.0 + JITTER;
  }
  if (!ls_cholesky(u)) ls_fill_matrix(u, NAN);
  return u;
}

void ls_kernel_basis(ls_matrix x, ls_matrix centres, ls_matrix out) {
  const ls_matrix u = factor_centres(centres);
  ls_triangular_invert(u);
  const int size = ls_block_rows(out.cols);
  for (int first = 0; first < x.rows; first += size) {
    const ls_span span = ls_block(first, size, x.rows);
    const ls_matrix block = ls_rows(out, span);
    find_distances(ls_rows(x, span), centres, block);
    for (int k = 0; k < block.cols; k++) to_kernel(ls_column(block, k), block.rows);
    ls_times_triangular(block, u);
  }
}

/* The kernel's slope is -exp(-r) (x_j - c_j)^2 / 2. Expanding the square leaves three sums over
   the centres, of 1, c_j and c_j^2. */
static ls_matrix weighted_powers(ls_matrix centres, const double *theta) {
  const int m = centres.rows, p = centres.cols;
  const ls_matrix powers = ls_new_matrix(m, 1 + 2 * p);
  ls_copy(theta, powers.at, (size_t)m);
  ls_triangular_solve(factor_centres(centres), LS_PLAIN, powers.at);
  for (int j = 0; j < p; j++) {
    ls_multiply(powers.at, ls_column(centres, j), m, ls_column(powers, 1 + j));
    ls_multiply(ls_column(powers, 1 + j), ls_column(centres, j), m, ls_column(powers, 1 + p + j));
  }
  return powers;
}

void ls_kernel_slopes(ls_matrix x, ls_matrix centres, const double *theta, ls_matrix out) {
  const ls_matrix powers = weighted_powers(centres, theta);
  const int size = ls_block_rows(centres.rows);
  for (int first = 0; first < x.rows; first += size) {
    const ls_span span = ls_block(first, size, x.rows);
    const void *mark = ls_scratch_mark();
    const ls_matrix decay = ls_new_matrix(span.count, centres.rows);
    const ls_matrix sums = ls_new_matrix(span.count, powers.cols);
    find_distances(ls_rows(x, span), centres, decay);
    for (size_t at = 0; at < (size_t)decay.rows * (size_t)decay.cols; at++)
      decay.at[at] = exp(-decay.at[at]);
    ls_gemm(-0.5, decay, LS_PLAIN, powers, LS_PLAIN, 0.0, sums);
    for (int j = 0; j < x.cols; j++) {
      const double *value = ls_column(x, j) + first;
      const double *linear = ls_column(sums, 1 + j), *square = ls_column(sums, 1 + x.cols + j);
      double *slope = ls_column(out, j) + first;
      for (int i = 0; i < span.count; i++)
        slope[i] = value[i] * (value[i] * sums.at[i] - 2.0 * linear[i]) + square[i];
    }
    ls_scratch_release(mark);
  }
}
