/* Products with a sparse design beyond those that every predictor has. */
#include "design/sparse.h"

int ls_sparse_row(const ls_sparse *self, int i, const int *position, int *place, double *value) {
  const ls_lines s = self->rows;
  int count = 0;
  for (size_t at = s.first[i]; at < s.first[i + 1]; at++) {
    if (position[s.place[at]] == 0) continue;
    place[count] = position[s.place[at]] - 1;
    value[count++] = s.value[at];
  }
  return count;
}

void ls_sparse_pull(const ls_sparse *self, ls_index active, const double *u, double *out) {
  const ls_lines s = self->columns;
  const double total = ls_sum(u, (size_t)s.length);
  for (int a = 0; a < active.count; a++) {
    const int j = active.at[a];
    double sum = 0.0;
    for (size_t at = s.first[j]; at < s.first[j + 1]; at++) sum += s.value[at] * u[s.place[at]];
    out[j] = sum - self->shift[j] * total;
  }
}

void ls_sparse_kernel(const ls_sparse *self, const double *weights, ls_matrix out) {
  const ls_lines s = self->columns;
  const void *mark = ls_scratch_mark();
  double *cross = ls_zeros((size_t)s.length);
  double constant = 0.0;
  ls_fill_matrix(out, 0.0);
  for (int j = 0; j < s.lines; j++) {
    if (j % 256 == 0 || s.first[j + 1] - s.first[j] > 256) ls_allow_interrupt();
    if (weights[j] == 0.0) continue;
    constant += weights[j] * self->shift[j] * self->shift[j];
    for (size_t b = s.first[j]; b < s.first[j + 1]; b++) {
      const double weighted = weights[j] * s.value[b];
      double *column = ls_column(out, s.place[b]);
      cross[s.place[b]] += weighted * self->shift[j];
      for (size_t a = s.first[j]; a <= b; a++) column[s.place[a]] += weighted * s.value[a];
    }
  }
  for (int b = 0; b < s.length; b++) {
    for (int a = 0; a <= b; a++) ls_column(out, b)[a] += constant - cross[a] - cross[b];
  }
  ls_scratch_release(mark);
}

void ls_sparse_column_forms(const ls_sparse *self, ls_matrix a, double *out) {
  const ls_lines s = self->columns;
  const void *mark = ls_scratch_mark();
  double *sums = ls_doubles((size_t)s.length);
  for (int i = 0; i < s.length; i++) sums[i] = ls_sum(ls_column(a, i), (size_t)s.length);
  const double total = ls_sum(sums, (size_t)s.length);
  for (int j = 0; j < s.lines; j++) {
    if (j % 256 == 0 || s.first[j + 1] - s.first[j] > 256) ls_allow_interrupt();
    out[j] = self->shift[j] * self->shift[j] * total;
    for (size_t b = s.first[j]; b < s.first[j + 1]; b++) {
      const double *column = ls_column(a, s.place[b]);
      double half = 0.5 * column[s.place[b]] * s.value[b] - self->shift[j] * sums[s.place[b]];
      for (size_t at = s.first[j]; at < b; at++) half += column[s.place[at]] * s.value[at];
      out[j] += 2.0 * half * s.value[b];
    }
  }
  ls_scratch_release(mark);
}

void ls_sparse_row_ratios(const ls_sparse *self, ls_index active, const double *diagonal,
                          const double *weights, double *out) {
  const ls_lines s = self->columns;
  double constant = 0.0;
  ls_fill(out, 0.0, (size_t)s.length);
  for (int a = 0; a < active.count; a++) {
    const int j = active.at[a];
    if (!(diagonal[j] > 0.0)) continue;
    const double at_zero = self->shift[j] * self->shift[j] / diagonal[j];
    const double least = 1e-12 * diagonal[j];
    constant += at_zero;
    for (size_t at = s.first[j]; at < s.first[j + 1]; at++) {
      const double square = (s.value[at] - self->shift[j]) * (s.value[at] - self->shift[j]);
      const double others = diagonal[j] - weights[s.place[at]] * square;
      out[s.place[at]] += square / (others > least ? others : least) - at_zero;
    }
  }
  for (int i = 0; i < s.length; i++) out[i] += constant;
}

void ls_sparse_push_lanes(const ls_sparse *self, ls_index active, const double *v, double *out) {
  const ls_lines s = self->columns;
  double level[LS_LANES] = {0.0};
  for (int a = 0; a < active.count; a++)
    ls_add_lanes(-self->shift[active.at[a]], v + (size_t)active.at[a] * LS_LANES, level);
  for (size_t i = 0; i < (size_t)s.length; i++) ls_copy(level, out + i * LS_LANES, LS_LANES);
  for (int a = 0; a < active.count; a++) {
    const size_t j = (size_t)active.at[a];
    for (size_t at = s.first[j]; at < s.first[j + 1]; at++)
      ls_add_lanes(s.value[at], v + j * LS_LANES, out + (size_t)s.place[at] * LS_LANES);
  }
}

void ls_sparse_pull_lanes(const ls_sparse *self, ls_index active, const double *u, double *out) {
  const ls_lines s = self->columns;
  double total[LS_LANES] = {0.0};
  for (size_t i = 0; i < (size_t)s.length; i++) ls_add_lanes(1.0, u + i * LS_LANES, total);
  for (int a = 0; a < active.count; a++) {
    const size_t j = (size_t)active.at[a];
    double sum[LS_LANES] = {0.0};
    ls_add_lanes(-self->shift[j], total, sum);
    for (size_t at = s.first[j]; at < s.first[j + 1]; at++)
      ls_add_lanes(s.value[at], u + (size_t)s.place[at] * LS_LANES, sum);
    for (size_t b = 0; b < LS_LANES; b++) out[j * LS_LANES + b] = sum[b];
  }
}
