#include "r/values.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static R_xlen_t position(SEXP list, const char *name) {
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(names); i++) {
    if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0) return i;
  }
  return -1;
}

static void require(bool condition, const char *name) {
  if (!condition) Rf_error("internal error: bad field '%s'", name);
}

SEXP ls_field(SEXP list, const char *name) {
  require(TYPEOF(list) == VECSXP, name);
  const R_xlen_t at = position(list, name);
  return at < 0 ? R_NilValue : VECTOR_ELT(list, at);
}

const double *ls_field_doubles(SEXP list, const char *name, size_t count) {
  SEXP value = ls_field(list, name);
  require(TYPEOF(value) == REALSXP && (size_t)Rf_xlength(value) == count, name);
  return count > 0 ? REAL_RO(value) : ls_doubles(0);
}

const double *ls_optional_doubles(SEXP list, const char *name, size_t count) {
  return Rf_isNull(ls_field(list, name)) ? NULL : ls_field_doubles(list, name, count);
}

double ls_field_number(SEXP list, const char *name) {
  SEXP value = ls_field(list, name);
  require(Rf_isNumeric(value) && Rf_xlength(value) == 1, name);
  return Rf_asReal(value);
}

int ls_field_int(SEXP list, const char *name) {
  const double value = ls_field_number(list, name);
  require(fabs(value) <= INT_MAX, name);
  return (int)value;
}

bool ls_field_flag(SEXP list, const char *name) { return ls_field_number(list, name) != 0.0; }

const char *ls_field_string(SEXP list, const char *name) {
  SEXP value = ls_field(list, name);
  require(Rf_isString(value) && Rf_xlength(value) == 1, name);
  return CHAR(STRING_ELT(value, 0));
}

ls_matrix ls_as_matrix(SEXP matrix) {
  require(TYPEOF(matrix) == REALSXP && Rf_isMatrix(matrix), "matrix");
  /* REAL() would copy a matrix that R holds behind a wrapper. */
  double *at = Rf_xlength(matrix) > 0 ? (double *)REAL_RO(matrix) : ls_doubles(0);
  return ls_view(at, Rf_nrows(matrix), Rf_ncols(matrix));
}

ls_index ls_field_index(SEXP list, const char *name) {
  SEXP value = ls_field(list, name);
  require(TYPEOF(value) == INTSXP, name);
  const ls_index index = ls_all(Rf_length(value));
  for (int j = 0; j < index.count; j++) index.at[j] = INTEGER_ELT(value, j) - 1;
  return index;
}

SEXP ls_new_list(const char **names) { return Rf_mkNamed(VECSXP, names); }

void ls_set(SEXP list, const char *name, SEXP value) {
  PROTECT(value);
  const R_xlen_t at = position(list, name);
  require(at >= 0, name);
  SET_VECTOR_ELT(list, at, value);
  UNPROTECT(1);
}

SEXP ls_r_doubles(const double *values, size_t count) {
  SEXP out = Rf_allocVector(REALSXP, (R_xlen_t)count);
  if (count > 0) ls_copy(values, REAL(out), count);
  return out;
}

SEXP ls_r_matrix(ls_matrix values) {
  SEXP out = Rf_allocMatrix(REALSXP, values.rows, values.cols);
  if (Rf_xlength(out) > 0) ls_copy_matrix(values, ls_view(REAL(out), values.rows, values.cols));
  return out;
}

SEXP ls_call_back(SEXP function, const double *first, size_t count, SEXP second) {
  SEXP argument = PROTECT(ls_r_doubles(first, count));
  SEXP call = PROTECT(Rf_lang3(function, argument, second));
  SEXP result = Rf_eval(call, R_BaseEnv);
  UNPROTECT(2);
  return result;
}
