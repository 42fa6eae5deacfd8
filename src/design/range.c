#include "design/range.h"

#include <math.h>

static ls_range widened(ls_range range, double value) {
  return (ls_range){value < range.least ? value : range.least,
                    value > range.greatest ? value : range.greatest, range.mean + value,
                    range.entries + (fabs(value) > 0.0)};
}

/* Of a column of this `length`, in which all but `count` values are zero. The two halves are
   taken side by side, so that neither waits for its last comparison. */
static ls_range range_of(const double *values, int count, int length) {
  const ls_range empty = {INFINITY, -INFINITY, 0.0, 0};
  const int half = count / 2;
  ls_range first = count < length ? widened(empty, 0.0) : empty;
  ls_range second = count % 2 == 1 ? widened(empty, values[count - 1]) : empty;
  for (int i = 0; i < half; i++) {
    first = widened(first, values[i]);
    second = widened(second, values[half + i]);
  }
  return (ls_range){fmin(first.least, second.least), fmax(first.greatest, second.greatest),
                    (first.mean + second.mean) / length, first.entries + second.entries};
}

ls_range ls_dense_range(ls_matrix x, int j) { return range_of(ls_column(x, j), x.rows, x.rows); }

ls_range ls_sparse_range(ls_lines x, int j) {
  return range_of(x.value + x.first[j], (int)(x.first[j + 1] - x.first[j]), x.length);
}
