/* The bases of the additive and kernel models. They write straight into R's memory. */
#include "design/additive.h"
#include "design/kernel.h"
#include "r/entry.h"
#include "r/values.h"

SEXP ls_entry_shapes(SEXP x, SEXP unused) {
  (void)unused;
  const ls_matrix columns = ls_as_matrix(x);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, LS_SHAPE_SIZE, columns.cols));
  ls_find_shapes(columns, ls_as_matrix(out));
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_additive(SEXP x, SEXP job) {
  const ls_matrix columns = ls_as_matrix(x), shapes = ls_as_matrix(ls_field(job, "shapes"));
  if (shapes.rows != LS_SHAPE_SIZE || shapes.cols != columns.cols)
    Rf_error("internal error: bad shapes");
  const bool waves = ls_field_flag(job, "waves");
  const int width = waves ? ls_additive_width(shapes) : columns.cols;
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, columns.rows, width));
  (waves ? ls_additive_basis : ls_clip_columns)(columns, shapes, ls_as_matrix(out));
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_kernel(SEXP x, SEXP job) {
  const ls_matrix rows = ls_as_matrix(x), centres = ls_as_matrix(ls_field(job, "centres"));
  if (centres.cols != rows.cols) Rf_error("internal error: bad centres");
  const double *theta = ls_optional_doubles(job, "theta", (size_t)centres.rows);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, rows.rows, theta ? rows.cols : centres.rows));
  if (theta) {
    ls_kernel_slopes(rows, centres, theta, ls_as_matrix(out));
  } else if (centres.rows > 0) {
    ls_kernel_basis(rows, centres, ls_as_matrix(out));
  }
  UNPROTECT(1);
  return out;
}
