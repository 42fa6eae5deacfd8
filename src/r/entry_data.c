/* Single passes over the data. */
#include "design/dense.h"
#include "design/range.h"
#include "r/entry.h"
#include "r/parts.h"

SEXP ls_entry_columns(SEXP x, SEXP w) {
  static const char *names[] = {"mean", "spread", ""};
  const bool sparse = Rf_isS4(x);
  const int n = sparse ? ls_as_lines(x).length : ls_as_matrix(x).rows;
  const size_t p = (size_t)(sparse ? ls_as_lines(x).lines : ls_as_matrix(x).cols);
  if (TYPEOF(w) != REALSXP || Rf_length(w) != n || n == 0) Rf_error("internal error: bad weights");
  double *mean = ls_doubles(p);
  double *spread = ls_doubles(p);
  if (sparse) {
    ls_sparse_moments(ls_as_lines(x), REAL_RO(w), mean, spread);
  } else {
    ls_column_moments(ls_as_matrix(x), REAL_RO(w), mean, spread);
  }
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "mean", ls_r_doubles(mean, p));
  ls_set(out, "spread", ls_r_doubles(spread, p));
  UNPROTECT(1);
  return out;
}

static double *new_field(SEXP list, const char *name, int count) {
  SEXP values = Rf_allocVector(REALSXP, count);
  ls_set(list, name, values);
  return REAL(values);
}

SEXP ls_entry_ranges(SEXP x, SEXP unused) {
  static const char *names[] = {"least", "greatest", "mean", "entries", ""};
  (void)unused;
  const bool sparse = Rf_isS4(x);
  const ls_lines lines = sparse ? ls_as_lines(x) : (ls_lines){0};
  const ls_matrix dense = sparse ? (ls_matrix){0} : ls_as_matrix(x);
  const int p = sparse ? lines.lines : dense.cols;
  SEXP out = PROTECT(ls_new_list(names));
  double *least = new_field(out, "least", p);
  double *greatest = new_field(out, "greatest", p);
  double *mean = new_field(out, "mean", p);
  double *entries = new_field(out, "entries", p);
  for (int j = 0; j < p; j++) {
    const ls_range range = sparse ? ls_sparse_range(lines, j) : ls_dense_range(dense, j);
    least[j] = range.least;
    greatest[j] = range.greatest;
    mean[j] = range.mean;
    entries[j] = range.entries;
  }
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_rare_columns(SEXP x, SEXP most) {
  const ls_matrix design = ls_as_matrix(x);
  const int limit = Rf_asInteger(most);
  SEXP out = Rf_allocVector(LGLSXP, design.cols);
  int *is_rare = LOGICAL(out);
  for (int j = 0; j < design.cols; j++) is_rare[j] = ls_is_rare(design, j, limit);
  return out;
}

SEXP ls_entry_loss(SEXP spec, SEXP job) {
  static const char *names[] = {"total", "value", "l1", "l2", "l3", ""};
  const ls_loss *loss = ls_read_loss(spec);
  const size_t n = (size_t)loss->n;
  const size_t size = (size_t)Rf_xlength(ls_field(job, "eta"));
  const size_t outputs = n > 0 ? size / n : 1;
  const int order = ls_field_int(job, "order");
  const ls_derivatives at = {ls_zeros(n), order >= 1 ? ls_doubles(size) : NULL,
                             order >= 2 ? ls_doubles(size * outputs) : NULL,
                             order >= 3 ? ls_zeros(n) : NULL};
  const double total = loss->evaluate(loss, ls_field_doubles(job, "eta", n * outputs), at);
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "total", Rf_ScalarReal(total));
  ls_set(out, "value", ls_r_doubles(at.value, n));
  if (at.l1) ls_set(out, "l1", ls_r_doubles(at.l1, size));
  if (at.l2) ls_set(out, "l2", ls_r_doubles(at.l2, size * outputs));
  if (at.l3) ls_set(out, "l3", ls_r_doubles(at.l3, n));
  UNPROTECT(1);
  return out;
}
