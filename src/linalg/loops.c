/* The loops that BLAS does not offer. */
#include "linalg/linalg.h"

#include <math.h>
#include <string.h>

enum { BLOCK_DOUBLES = 32768, FEWEST_ROWS = 256, MOST_ROWS = 1024 };

ls_index ls_all(int count) {
  const ls_index all = {ls_alloc((size_t)count, sizeof(int)), count};
  for (int j = 0; j < count; j++) all.at[j] = j;
  return all;
}

bool ls_same_index(ls_index a, ls_index b) {
  return a.count == b.count && memcmp(a.at, b.at, (size_t)a.count * sizeof(int)) == 0;
}

void ls_gather(const double *from, ls_index chosen, double *packed) {
  for (int j = 0; j < chosen.count; j++) packed[j] = from[chosen.at[j]];
}

void ls_scatter(const double *packed, ls_index chosen, double *to) {
  for (int j = 0; j < chosen.count; j++) to[chosen.at[j]] = packed[j];
}

void ls_keep_largest(ls_index *best, int most, const double *sizes, int at) {
  int place = best->count;
  for (; place > 0 && sizes[best->at[place - 1]] < sizes[at]; place--)
    best->at[place] = best->at[place - 1];
  best->at[place] = at;
  best->count += best->count < most;
}

void ls_add_chosen(ls_matrix a, ls_index chosen, ls_matrix out) {
  for (int j = 0; j < chosen.count; j++) {
    const double *from = ls_column(a, chosen.at[j]);
    for (int i = 0; i <= j; i++) ls_column(out, j)[i] += from[chosen.at[i]];
  }
}

int ls_block_rows(int width) {
  const int rows = BLOCK_DOUBLES / (width > 0 ? width : 1);
  const int bounded = rows < FEWEST_ROWS ? FEWEST_ROWS : rows > MOST_ROWS ? MOST_ROWS : rows;
  /* An odd multiple of 8 keeps columns from sharing cache sets. */
  return bounded / 16 * 16 + 8;
}

ls_span ls_block(int first, int size, int total) {
  ls_allow_interrupt();
  return (ls_span){first, total - first < size ? total - first : size};
}

void ls_add_long_outer(double alpha, ls_matrix a, ls_side side, ls_matrix c) {
  const int length = side == LS_PLAIN ? a.cols : a.rows;
  const int size = ls_block_rows(c.rows);
  for (int first = 0; first < length; first += size) {
    const ls_span span = ls_block(first, size, length);
    ls_add_outer(alpha, side == LS_PLAIN ? ls_columns(a, first, span.count) : ls_rows(a, span),
                 side, c);
  }
}

ls_matrix ls_new_identity(int size) {
  const ls_matrix out = ls_zero_matrix(size, size);
  for (int j = 0; j < size; j++) ls_column(out, j)[j] = 1.0;
  return out;
}

ls_matrix ls_clone_matrix(ls_matrix a) {
  const ls_matrix out = ls_new_matrix(a.rows, a.cols);
  ls_copy_matrix(a, out);
  return out;
}

void ls_copy(const double *from, double *to, size_t count) {
  memmove(to, from, count * sizeof(double));
}

void ls_fill(double *to, double value, size_t count) {
  if (value == 0.0) {
    memset(to, 0, count * sizeof(double));
    return;
  }
  for (size_t i = 0; i < count; i++) to[i] = value;
}

void ls_copy_matrix(ls_matrix from, ls_matrix to) {
  for (int j = 0; j < from.cols; j++)
    ls_copy(ls_column(from, j), ls_column(to, j), (size_t)from.rows);
}

void ls_fill_matrix(ls_matrix a, double value) {
  for (int j = 0; j < a.cols; j++) ls_fill(ls_column(a, j), value, (size_t)a.rows);
}

void ls_add_upper(double alpha, ls_matrix a, ls_matrix out) {
  for (int j = 0; j < a.cols; j++) ls_axpy(alpha, ls_column(a, j), ls_column(out, j), j + 1);
}

void ls_mirror_upper(ls_matrix a) {
  for (int j = 0; j < a.cols; j++) {
    for (int i = 0; i < j; i++) ls_column(a, i)[j] = ls_column(a, j)[i];
  }
}

void ls_transpose(ls_matrix square) {
  for (int j = 0; j < square.cols; j++) {
    for (int i = 0; i < j; i++) {
      const double held = ls_column(square, j)[i];
      ls_column(square, j)[i] = ls_column(square, i)[j];
      ls_column(square, i)[j] = held;
    }
  }
}

void ls_scale_rows(ls_matrix a, const double *by) {
  for (int j = 0; j < a.cols; j++) {
    double *column = ls_column(a, j);
    for (int i = 0; i < a.rows; i++) column[i] *= by[i];
  }
}

double ls_sum(const double *x, size_t count) {
  long double sum = 0.0L;
  for (size_t i = 0; i < count; i++) sum += x[i];
  return (double)sum;
}

double ls_max_abs(const double *x, size_t count) {
  double largest = 0.0;
  for (size_t i = 0; i < count; i++) largest = fabs(x[i]) > largest ? fabs(x[i]) : largest;
  return largest;
}

double ls_max_gap(const double *x, const double *y, size_t count) {
  double largest = 0.0;
  for (size_t i = 0; i < count; i++) {
    const double gap = fabs(x[i] - y[i]);
    largest = gap > largest ? gap : largest;
  }
  return largest;
}

/* Eight sums side by side, since one would wait on each addition. */
double ls_weighted_squares(const double *x, const double *w, int count, double about) {
  double s[8] = {0.0};
  int i = 0;
#define TERM(at) (w[at] * (x[at] - about) * (x[at] - about))
  for (; i + 8 <= count; i += 8) {
    s[0] += TERM(i), s[1] += TERM(i + 1), s[2] += TERM(i + 2), s[3] += TERM(i + 3);
    s[4] += TERM(i + 4), s[5] += TERM(i + 5), s[6] += TERM(i + 6), s[7] += TERM(i + 7);
  }
  double sum = ((s[0] + s[2]) + (s[4] + s[6])) + ((s[1] + s[3]) + (s[5] + s[7]));
  for (; i < count; i++) sum += TERM(i);
#undef TERM
  return sum;
}

void ls_multiply(const double *restrict x, const double *restrict y, int count,
                 double *restrict out) {
  LS_VECTOR_LOOP(i, count, out[i] = x[i] * y[i]);
}

void ls_rescale(const double *restrict x, double shift, double unit, int count,
                double *restrict out) {
  LS_VECTOR_LOOP(i, count, out[i] = (x[i] - shift) * unit);
}

void ls_row_dots(ls_matrix a, ls_matrix b, double *restrict out) {
  ls_fill(out, 0.0, (size_t)a.rows);
  int j = 0;
  for (; j + 2 <= a.cols; j += 2) {
    const double *a0 = ls_column(a, j), *a1 = ls_column(a, j + 1);
    const double *b0 = ls_column(b, j), *b1 = ls_column(b, j + 1);
    LS_VECTOR_LOOP(i, a.rows, out[i] += a0[i] * b0[i] + a1[i] * b1[i]);
  }
  if (j < a.cols) LS_VECTOR_LOOP(i, a.rows, out[i] += ls_column(a, j)[i] * ls_column(b, j)[i]);
}
