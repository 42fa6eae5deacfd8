#include "model/predictor_tasks.h"

#include <math.h>

/* Eigenvalues this close, as a share of them, are equal but for rounding. */
static const double TIED = 1e-9;

ls_task_layout ls_lay_out_tasks(ls_task_shape shape, int d, bool intercept, bool same_rows) {
  const int count = shape.vectors.rows;
  double least = same_rows && d > 0 ? 0.0 : INFINITY;
  for (int c = 0; c < count; c++) least = fmin(least, shape.values[c]);
  ls_task_layout out = {least > 0.0, ls_new_matrix(count, count),
                        ls_zeros((size_t)count * (size_t)(intercept + 2 * d)), 0};
  const int own = out.own ? d : 0;
  for (int k = 0; k < count; k++, out.m += intercept + own)
    ls_fill(out.diagonal + out.m + intercept, 1.0 / least, (size_t)own);
  out.axes.cols = 0;
  for (int c = 0; c < count; c++) {
    if (!(shape.values[c] > least * (1.0 + TIED))) continue;
    ls_copy(ls_column(shape.vectors, c), ls_column(out.axes, out.axes.cols++), (size_t)count);
    ls_fill(out.diagonal + out.m, 1.0 / (shape.values[c] - least), (size_t)d);
    out.m += d;
  }
  return out;
}
