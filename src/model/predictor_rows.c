/* Products with a Jacobian that is seen one block of rows at a time. A block
   holds its rows of the first output, then those of the second, and so on. */
#include "linalg/small.h"
#include "model/predictor.h"

#include <math.h>

typedef struct {
  ls_predictor *predictor;
  ls_index active;
  int size;
  ls_span span;    /* the rows in hand */
  ls_matrix block; /* room for them */
} reader;

static reader open_reader(ls_predictor *predictor, ls_index active) {
  const int q = predictor->outputs;
  const int wanted = q == 1 ? ls_block_rows(active.count) : 2 * ls_block_rows(active.count) / q + 1;
  const int size = wanted < predictor->n ? wanted : predictor->n;
  return (reader){predictor, active, size, {0, 0}, ls_new_matrix(size * q, active.count)};
}

/* Moves to the next block, if there is one. */
static bool advance(reader *in) {
  const int first = in->span.first + in->span.count;
  if (first >= in->predictor->n) return false;
  in->span = ls_block(first, in->size, in->predictor->n);
  in->block = ls_view(in->block.at, in->span.count * in->predictor->outputs, in->active.count);
  return true;
}

static ls_matrix output_rows(const reader *in, ls_matrix block, int k) {
  return ls_rows(block, (ls_span){k * in->span.count, in->span.count});
}

static ls_matrix read_rows(const reader *in, const double *scale) {
  for (int k = 0; k < in->predictor->outputs; k++)
    in->predictor->rows(in->predictor, in->span, k, in->active, scale,
                        output_rows(in, in->block, k));
  return in->block;
}

/* With l2 = U'U, replaces each row's J by U J, whose cross product is J' l2 J. */
static void weigh_outputs(const reader *in, const double *l2) {
  const int q = in->predictor->outputs;
  const int count = in->span.count;
  const void *mark = ls_scratch_mark();
  const ls_matrix root = ls_new_matrix(q, q);
  const ls_matrix roots = ls_new_matrix(count, q * q);
  for (int i = 0; i < count; i++) {
    ls_gather_square(l2, in->predictor->n, in->span.first + i, root);
    ls_small_root(root);
    for (int entry = 0; entry < q * q; entry++) ls_column(roots, entry)[i] = root.at[entry];
  }
  for (int j = 0; j < in->block.cols; j++) {
    const ls_matrix column = ls_view(ls_column(in->block, j), count, q);
    for (int k = 0; k < q; k++) {
      double *to = ls_column(column, k);
      ls_scale_rows(ls_columns(column, k, 1), ls_column(roots, k + q * k));
      for (int l = k + 1; l < q; l++) {
        const double *from = ls_column(column, l);
        const double *by = ls_column(roots, k + q * l);
        for (int i = 0; i < count; i++) to[i] += by[i] * from[i];
      }
    }
  }
  ls_scratch_release(mark);
}

void ls_squares_by_rows(ls_predictor *self, const double *l2, double *out) {
  const void *mark = ls_scratch_mark();
  reader in = open_reader(self, ls_all(self->m));
  ls_fill(out, 0.0, (size_t)self->m);
  while (advance(&in)) {
    const ls_matrix block = read_rows(&in, NULL);
    if (self->outputs > 1) weigh_outputs(&in, l2);
    for (int j = 0; j < block.cols; j++) {
      const double *column = ls_column(block, j);
      out[j] += self->outputs > 1
                    ? ls_dot(column, column, block.rows)
                    : ls_weighted_squares(column, l2 + in.span.first, block.rows, 0.0);
    }
  }
  ls_scratch_release(mark);
}

/* Square roots of the weights that have this sign. False if none has. */
static bool signed_roots(const double *weight, int count, double sign, double *roots) {
  bool any = false;
  for (int i = 0; i < count; i++) {
    const double size = sign * weight[i];
    any = any || size > 0.0;
    roots[i] = size > 0.0 ? sqrt(size) : 0.0;
  }
  return any;
}

void ls_gram_by_rows(ls_predictor *self, const double *l2, ls_index active, ls_matrix out) {
  const void *mark = ls_scratch_mark();
  reader in = open_reader(self, active);
  double *roots = ls_doubles((size_t)in.size);
  while (advance(&in)) {
    if (self->outputs > 1) {
      read_rows(&in, NULL);
      weigh_outputs(&in, l2);
      ls_add_outer(1.0, in.block, LS_TRANSPOSED, out);
      continue;
    }
    for (int sign = 1; sign >= -1; sign -= 2) {
      if (signed_roots(l2 + in.span.first, in.span.count, sign, roots))
        ls_add_outer(sign, read_rows(&in, roots), LS_TRANSPOSED, out);
    }
  }
  ls_scratch_release(mark);
}

/* Each row's symmetric matrix of inner products between the block and `other`. */
static void pair_up(const reader *in, ls_matrix other, double *out) {
  for (int l = 0; l < in->predictor->outputs; l++) {
    for (int k = 0; k <= l; k++) {
      double *upper = out + ls_pair(in->predictor, k, l) + in->span.first;
      ls_row_dots(output_rows(in, in->block, k), output_rows(in, other, l), upper);
      if (k < l)
        ls_copy(upper, out + ls_pair(in->predictor, l, k) + in->span.first, (size_t)in->span.count);
    }
  }
}

void ls_leverages_by_rows(ls_predictor *self, ls_root *root, ls_index active, double *h) {
  const void *mark = ls_scratch_mark();
  reader in = open_reader(self, active);
  while (advance(&in)) {
    ls_root_whiten(root, read_rows(&in, NULL));
    pair_up(&in, in.block, h);
  }
  ls_scratch_release(mark);
}

void ls_forms_by_rows(ls_predictor *self, ls_matrix a, ls_index active, double *out) {
  const void *mark = ls_scratch_mark();
  reader in = open_reader(self, active);
  double *buffer = ls_new_matrix(in.block.rows, active.count).at;
  while (advance(&in)) {
    const ls_matrix product = ls_view(buffer, in.block.rows, active.count);
    ls_gemm(1.0, read_rows(&in, NULL), LS_PLAIN, a, LS_PLAIN, 0.0, product);
    pair_up(&in, product, out);
  }
  ls_scratch_release(mark);
}
