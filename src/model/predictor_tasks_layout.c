#include "model/predictor_tasks.h"

#include <math.h>

/* Eigenvalues this close, as a share of them, are equal but for rounding. */
static const double TIED = 1e-9;

/* The missing vectors are those that projecting out the others leaves alone. */
ls_task_shape ls_complete_shape(ls_task_shape shape) {
  const ls_matrix known = shape.vectors;
  if (known.cols == known.rows) return shape;
  shape.vectors = ls_new_identity(known.rows);
  if (known.cols == 0) return shape;
  ls_add_outer(-1.0, known, LS_PLAIN, shape.vectors);
  ls_eigen(shape.vectors, ls_doubles((size_t)known.rows));
  ls_copy_matrix(known, ls_columns(shape.vectors, 0, known.cols));
  return shape;
}

ls_task_layout ls_lay_out_tasks(ls_task_shape shape, int d, bool intercept, bool same_rows) {
  const int count = shape.vectors.rows;
  double least = same_rows && d > 0 ? 0.0 : INFINITY;
  for (int c = 0; c < count; c++) least = fmin(least, shape.values[c]);
  if (shape.values[count - 1] > least * (1.0 + TIED)) shape = ls_complete_shape(shape);
  ls_task_layout out = {least > 0.0, intercept && isfinite(shape.intercepts),
                        ls_new_matrix(count, shape.vectors.cols),
                        ls_zeros((size_t)count * (size_t)(intercept + 2 * d) + 1), 0};
  const int own = out.own ? d : 0;
  for (int k = 0; k < count; k++, out.m += intercept + own) {
    if (intercept) out.diagonal[out.m] = 1.0 / shape.intercepts;
    ls_fill(out.diagonal + out.m + intercept, 1.0 / least, (size_t)own);
  }
  out.axes.cols = 0;
  for (int c = 0; c < shape.vectors.cols; c++) {
    if (!(shape.values[c] > least * (1.0 + TIED))) continue;
    ls_copy(ls_column(shape.vectors, c), ls_column(out.axes, out.axes.cols++), (size_t)count);
    ls_fill(out.diagonal + out.m, 1.0 / (shape.values[c] - least), (size_t)d);
    out.m += d;
  }
  out.m += out.has_level;
  return out;
}
