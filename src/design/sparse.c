/* Centring and scaling the columns of a sparse design. */
#include "design/sparse.h"
#include "design/dense.h"

static int line_size(ls_lines x, int j) { return (int)(x.first[j + 1] - x.first[j]); }

/* The weight of the rows that a column leaves out. Subtraction would lose it if it were small. */
static double weight_of_zeros(ls_lines x, int j, const double *w, double total, double stored) {
  if (stored < 0.9 * total) return total - stored;
  double sum = 0.0;
  size_t at = x.first[j];
  for (int i = 0; i < x.length; i++) {
    if (at < x.first[j + 1] && x.place[at] == i) {
      at++;
    } else {
      sum += w[i];
    }
  }
  return sum;
}

/* A column has the moments of its stored entries and one heavy zero. */
void ls_summarize_sparse(ls_lines x, const double *w, ls_column_summary *out) {
  const double total = ls_sum(w, (size_t)x.length);
  double *values = ls_doubles((size_t)x.length);
  double *weights = ls_doubles((size_t)x.length);
  for (int j = 0; j < x.lines; j++) {
    int count = line_size(x, j);
    ls_copy(x.value + x.first[j], values, (size_t)count);
    for (int at = 0; at < count; at++) weights[at] = w[x.place[x.first[j] + (size_t)at]];
    if (count < x.length) {
      weights[count] = weight_of_zeros(x, j, w, total, ls_sum(weights, (size_t)count));
      values[count++] = 0.0;
    }
    ls_summarize_columns(ls_view(values, count, 1), weights, out + j);
  }
}

static ls_lines new_lines(int lines, int length, size_t entries) {
  return (ls_lines){lines, length, ls_alloc((size_t)lines + 1, sizeof(size_t)),
                    ls_alloc(entries, sizeof(int)), ls_doubles(entries)};
}

static ls_lines transpose(ls_lines x) {
  const size_t entries = x.first[x.lines];
  const ls_lines out = new_lines(x.length, x.lines, entries);
  for (size_t at = 0; at < entries; at++) out.first[x.place[at]]++;
  for (int i = 0; i < out.lines; i++) out.first[i + 1] += out.first[i];
  /* Filling each line from its end leaves `first` at its start. */
  for (int j = x.lines - 1; j >= 0; j--) {
    if (j % 1024 == 0) ls_allow_interrupt();
    for (size_t at = x.first[j]; at < x.first[j + 1]; at++) {
      const size_t to = --out.first[x.place[at]];
      out.place[to] = j;
      out.value[to] = x.value[at];
    }
  }
  return out;
}

static bool is_held_whole(ls_lines x, int j) { return line_size(x, j) > x.length / 2; }

/* Makes line j a whole one with this value throughout, and returns its values. */
static double *fill_line(ls_lines out, int j, double value) {
  out.first[j + 1] = out.first[j] + (size_t)out.length;
  for (int i = 0; i < out.length; i++) out.place[out.first[j] + (size_t)i] = i;
  ls_fill(out.value + out.first[j], value, (size_t)out.length);
  return out.value + out.first[j];
}

/* Copies a column into line j, and returns the shift that is left to apply. */
static double copy_column(ls_lines x, int from, double center, double scale, ls_lines out, int j) {
  const int count = line_size(x, from);
  const int *place = x.place + x.first[from];
  const double *value = x.value + x.first[from];
  if (is_held_whole(x, from)) {
    double *whole = fill_line(out, j, -center / scale);
    for (int at = 0; at < count; at++) whole[place[at]] = (value[at] - center) / scale;
    return 0.0;
  }
  out.first[j + 1] = out.first[j] + (size_t)count;
  for (int at = 0; at < count; at++) {
    out.place[out.first[j] + (size_t)at] = place[at];
    out.value[out.first[j] + (size_t)at] = value[at] / scale;
  }
  return center / scale;
}

ls_sparse *ls_sparse_standardize(ls_lines x, ls_index chosen, const double *center,
                                 const double *scale, bool intercept) {
  size_t entries = intercept ? (size_t)x.length : 0;
  for (int j = 0; j < chosen.count; j++)
    entries += (size_t)(is_held_whole(x, chosen.at[j]) ? x.length : line_size(x, chosen.at[j]));
  ls_sparse *self = LS_NEW(ls_sparse);
  self->columns = new_lines(chosen.count + intercept, x.length, entries);
  self->shift = ls_zeros((size_t)self->columns.lines);
  if (intercept) fill_line(self->columns, 0, 1.0);
  for (int j = 0; j < chosen.count; j++) {
    self->shift[j + intercept] =
        copy_column(x, chosen.at[j], center[j], scale[j], self->columns, j + intercept);
  }
  self->all = ls_all(self->columns.lines);
  self->rows = transpose(self->columns);
  return self;
}
