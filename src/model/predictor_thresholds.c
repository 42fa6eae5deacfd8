/* One linear predictor, less a threshold for each output after the first. The thresholds follow
   its coefficients in theta. Every product costs about what that one predictor's does. */
#include "model/predictor.h"

#include <math.h>

typedef struct {
  ls_predictor base;
  ls_predictor *one;
  double *sums; /* per row */
} shifted;

static ls_predictor *one_of(const ls_predictor *self) { return ((const shifted *)self)->one; }

/* Each row's sum of `count` consecutive columns. */
static double *sum_columns(const ls_predictor *self, const double *first, int count) {
  double *sums = ((const shifted *)self)->sums;
  ls_copy(first, sums, (size_t)self->n);
  for (int k = 1; k < count; k++) ls_axpy(1.0, first + ls_pair(self, k, 0), sums, self->n);
  return sums;
}

/* The active coefficients, which come before the active thresholds. */
static ls_index coefficients(const ls_predictor *self, ls_index active) {
  while (active.count > 0 && active.at[active.count - 1] >= one_of(self)->m) active.count--;
  return active;
}

static int output_of(const ls_predictor *self, int threshold) {
  return threshold - one_of(self)->m + 1;
}

static void push(ls_predictor *self, const double *v, double *out) {
  ls_predictor *one = one_of(self);
  one->push(one, v, out);
  for (int k = 1; k < self->outputs; k++)
    ls_rescale(out, v[one->m + k - 1], 1.0, self->n, out + ls_pair(self, k, 0));
}

static void pull(ls_predictor *self, const double *u, double *out) {
  ls_predictor *one = one_of(self);
  one->pull(one, sum_columns(self, u, self->outputs), out);
  for (int k = 1; k < self->outputs; k++)
    out[one->m + k - 1] = -ls_sum(u + ls_pair(self, k, 0), (size_t)self->n);
}

static void rows(ls_predictor *self, ls_span span, int output, ls_index active, const double *scale,
                 ls_matrix out) {
  const ls_index own = coefficients(self, active);
  one_of(self)->rows(one_of(self), span, 0, own, scale, ls_columns(out, 0, own.count));
  for (int j = own.count; j < active.count; j++) {
    const double sign = output_of(self, active.at[j]) == output ? -1.0 : 0.0;
    for (int i = 0; i < span.count; i++) ls_column(out, j)[i] = scale ? sign * scale[i] : sign;
  }
}

/* Rounding in the gaps' curvature, which cancels, must not make a weight negative. */
static const double *level_curvature(const ls_predictor *self, const double *l2) {
  double *sums = sum_columns(self, l2, self->outputs * self->outputs);
  for (int i = 0; i < self->n; i++) sums[i] = fmax(sums[i], 0.0);
  return sums;
}

static void squares(ls_predictor *self, const double *l2, double *out) {
  ls_predictor *one = one_of(self);
  one->squares(one, level_curvature(self, l2), out);
  for (int k = 1; k < self->outputs; k++)
    out[one->m + k - 1] = ls_sum(l2 + ls_pair(self, k, k), (size_t)self->n);
}

static void add_gram(ls_predictor *self, const double *l2, ls_index active, ls_matrix out) {
  ls_predictor *one = one_of(self);
  const void *mark = ls_scratch_mark();
  const ls_index own = coefficients(self, active);
  double *pulled = ls_doubles((size_t)one->m);
  one->add_gram(one, level_curvature(self, l2), own,
                ls_rows(ls_columns(out, 0, own.count), (ls_span){0, own.count}));
  for (int j = own.count; j < active.count; j++) {
    const int l = output_of(self, active.at[j]);
    double *column = ls_column(out, j);
    one->pull(one, sum_columns(self, l2 + ls_pair(self, 0, l), self->outputs), pulled);
    for (int i = 0; i < own.count; i++) column[i] -= pulled[own.at[i]];
    for (int i = own.count; i <= j; i++)
      column[i] += ls_sum(l2 + ls_pair(self, output_of(self, active.at[i]), l), (size_t)self->n);
  }
  ls_scratch_release(mark);
}

/* A line for each output: its row of J less the first output's, whitened. */
static ls_matrix whitened_shifts(const ls_predictor *self, ls_root *root, ls_index active) {
  const ls_matrix shifts = ls_zero_matrix(self->outputs, active.count);
  for (int j = coefficients(self, active).count; j < active.count; j++)
    ls_column(shifts, j)[output_of(self, active.at[j])] = -1.0;
  ls_root_whiten(root, shifts);
  return shifts;
}

static void leverages(ls_predictor *self, ls_root *root, ls_index active, double *h) {
  const void *mark = ls_scratch_mark();
  const int q = self->outputs, size = (int)fmin(ls_block_rows(active.count), self->n);
  const ls_matrix shifts = whitened_shifts(self, root, active);
  const ls_matrix between = ls_new_matrix(q, q);
  const ls_matrix cross = ls_new_matrix(size, q);
  double *room = ls_new_matrix(size, active.count).at;
  double *own = ls_doubles((size_t)size);
  ls_gemm(1.0, shifts, LS_PLAIN, shifts, LS_TRANSPOSED, 0.0, between);
  for (int first = 0; first < self->n; first += size) {
    const ls_span span = ls_block(first, size, self->n);
    const ls_matrix block = ls_view(room, span.count, active.count);
    rows(self, span, 0, active, NULL, block);
    ls_root_whiten(root, block);
    ls_row_dots(block, block, own);
    ls_gemm(1.0, block, LS_PLAIN, shifts, LS_TRANSPOSED, 0.0,
            ls_rows(cross, (ls_span){0, span.count}));
    for (int at = 0; at < q * q; at++) {
      const double *left = ls_column(cross, at % q), *right = ls_column(cross, at / q);
      double *to = h + ls_pair(self, at, 0) + first;
      for (int i = 0; i < span.count; i++) to[i] = own[i] + (left[i] + right[i]) + between.at[at];
    }
  }
  ls_scratch_release(mark);
}

static ls_predictor *on_design(const ls_predictor *self, ls_matrix design) {
  return ls_thresholds_predictor(one_of(self)->on_design(one_of(self), design), self->outputs);
}

ls_predictor *ls_thresholds_predictor(ls_predictor *one, int outputs) {
  if (outputs == 1) return one;
  shifted *self = LS_NEW(shifted);
  self->one = one;
  self->sums = ls_doubles((size_t)one->n);
  self->base = (ls_predictor){.n = one->n,
                              .outputs = outputs,
                              .m = one->m + outputs - 1,
                              .thresholds = outputs - 1,
                              .eta = push,
                              .push = push,
                              .pull = pull,
                              .rows = rows,
                              .squares = squares,
                              .add_gram = add_gram,
                              .leverages = leverages,
                              .design = one->design,
                              .on_design = one->on_design ? on_design : NULL};
  return &self->base;
}
