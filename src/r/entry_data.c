/* Single passes over the data. */
#include "design/dense.h"
#include "design/patterns.h"
#include "design/range.h"
#include "linalg/random.h"
#include "r/entry.h"
#include "r/parts.h"

SEXP ls_entry_columns(SEXP x, SEXP w) {
  static const char *names[] = {"mean", "spread", "share", "size", "scatter", ""};
  const bool sparse = Rf_isS4(x);
  const int n = sparse ? ls_as_lines(x).length : ls_as_matrix(x).rows;
  const int p = sparse ? ls_as_lines(x).lines : ls_as_matrix(x).cols;
  if (TYPEOF(w) != REALSXP || Rf_length(w) != n || n == 0) Rf_error("internal error: bad weights");
  ls_column_summary *summaries = ls_alloc((size_t)p, sizeof(ls_column_summary));
  if (sparse) {
    ls_summarize_sparse(ls_as_lines(x), REAL_RO(w), summaries);
  } else {
    ls_summarize_columns(ls_as_matrix(x), REAL_RO(w), summaries);
  }
  const ls_matrix fields = ls_new_matrix(p, 5);
  for (int j = 0; j < p; j++) {
    const ls_column_summary at = summaries[j];
    const double values[] = {at.mean, at.spread, at.share, at.size, at.scatter};
    for (int field = 0; field < fields.cols; field++) ls_column(fields, field)[j] = values[field];
  }
  SEXP out = PROTECT(ls_new_list(names));
  for (int field = 0; field < fields.cols; field++)
    ls_set(out, names[field], ls_r_doubles(ls_column(fields, field), (size_t)p));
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

SEXP ls_entry_patterns(SEXP x, SEXP unused) {
  (void)unused;
  const int n = Rf_isS4(x) ? ls_as_lines(x).length : ls_as_matrix(x).rows;
  SEXP out = PROTECT(Rf_allocVector(INTSXP, n));
  int *pattern = INTEGER(out);
  if (Rf_isS4(x)) {
    ls_sparse_patterns(ls_as_lines(x), pattern);
  } else {
    ls_dense_patterns(ls_as_matrix(x), pattern);
  }
  for (int i = 0; i < n; i++) pattern[i]++;
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_uniforms(SEXP first, SEXP count) {
  const uint64_t start = (uint64_t)Rf_asReal(first);
  SEXP out = Rf_allocVector(REALSXP, (R_xlen_t)Rf_asReal(count));
  for (R_xlen_t at = 0; at < Rf_xlength(out); at++)
    REAL(out)[at] = ls_fixed_uniform(start + (uint64_t)at);
  return out;
}

SEXP ls_entry_dispersion(SEXP spec, SEXP job) {
  const int free = ls_field_int(job, "free");
  return Rf_ScalarReal(
      ls_best_dispersion(ls_read_loss(spec), ls_field_number(job, "total"), free, free > 0));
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

SEXP ls_entry_size(SEXP spec, SEXP job) {
  const ls_loss *loss = ls_read_loss(spec);
  return Rf_ScalarReal(ls_best_size(loss, ls_field_doubles(job, "eta", (size_t)loss->n)));
}
