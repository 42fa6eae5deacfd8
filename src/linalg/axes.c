#include "linalg/axes.h"

/* A Gram matrix resolves eigenvalues down to this share of its largest. */
static const double RESOLVED = 1e-6;
/* Singular values below 1e-10 of the largest are taken for zero. */
static const double NULL_SHARE = 1e-20;

static void decompose_gram(ls_matrix a, ls_side side, ls_matrix vectors, double *values) {
  ls_fill_matrix(vectors, 0.0);
  ls_add_long_outer(1.0, a, side, vectors);
  ls_eigen(vectors, values);
}

static int count_below(const double *values, int count, double limit) {
  int below = 0;
  while (below < count && values[below] <= limit) below++;
  return below;
}

/* Projects a on the unresolved directions, where they are the largest. */
static void resolve(ls_matrix a, ls_side side, ls_matrix vectors, double *values) {
  const void *mark = ls_scratch_mark();
  const ls_matrix projected = ls_new_matrix(side == LS_PLAIN ? a.cols : a.rows, vectors.cols);
  const ls_matrix turn = ls_new_matrix(vectors.cols, vectors.cols);
  ls_gemm(1.0, a, side == LS_PLAIN ? LS_TRANSPOSED : LS_PLAIN, vectors, LS_PLAIN, 0.0, projected);
  decompose_gram(projected, LS_TRANSPOSED, turn, values);
  ls_rotate_in_place(vectors, turn);
  ls_scratch_release(mark);
}

ls_axes ls_principal_axes(ls_matrix a, ls_side side, double reference) {
  const int size = side == LS_PLAIN ? a.rows : a.cols;
  const ls_matrix vectors = ls_new_matrix(size, size);
  double *values = ls_doubles((size_t)size);
  if (size == 0) return (ls_axes){vectors, values};
  decompose_gram(a, side, vectors, values);
  const double zero = NULL_SHARE * (values[size - 1] + reference);
  for (int open = size; values[open - 1] > zero;) {
    open = count_below(values, open, RESOLVED * values[open - 1]);
    if (open == 0) break;
    resolve(a, side, ls_columns(vectors, 0, open), values);
  }
  const int null = count_below(values, size, zero);
  return (ls_axes){ls_columns(vectors, null, size - null), values + null};
}

ls_matrix ls_rotate_in_place(ls_matrix a, ls_matrix by) {
  const void *mark = ls_scratch_mark();
  const ls_matrix result = ls_columns(a, 0, by.cols);
  const int size = ls_block_rows(a.cols);
  double *buffer = ls_doubles((size_t)(size < a.rows ? size : a.rows) * (size_t)a.cols);
  for (int first = 0; first < a.rows; first += size) {
    const ls_span span = ls_block(first, size, a.rows);
    const ls_matrix block = ls_view(buffer, span.count, a.cols);
    ls_copy_matrix(ls_rows(a, span), block);
    ls_gemm(1.0, block, LS_PLAIN, by, LS_PLAIN, 0.0, ls_rows(result, span));
  }
  ls_scratch_release(mark);
  return result;
}
