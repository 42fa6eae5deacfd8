/* Both ends of a pass: asking R for one, and a part's answer. */
#include "design/tally.h"
#include "linalg/random.h"
#include "r/entry.h"
#include "r/passes.h"
#include "r/session.h"

#include <string.h>

static void run(void *function, const ls_pass *pass, ls_matrix out) {
  static const char *names[] = {"lambdas",  "thetas",           "gradients", "hessian",
                                "baseline", "baseline_hessian", ""};
  const double assesses = pass->assesses;
  SEXP job = PROTECT(ls_new_list(names));
  ls_set(job, "lambdas", ls_r_matrix(pass->lambdas));
  ls_set(job, "thetas", ls_r_matrix(pass->thetas));
  ls_set(job, "baseline", ls_r_doubles(pass->baseline, (size_t)pass->thetas.rows));
  if (pass->assesses) {
    ls_set(job, "gradients", ls_r_matrix(pass->gradients));
    ls_set(job, "hessian", ls_r_matrix(pass->hessian));
    ls_set(job, "baseline_hessian", ls_r_matrix(pass->baseline_hessian));
  }
  const ls_matrix sums = ls_as_matrix(PROTECT(ls_call_back(function, &assesses, 1, job)));
  if (sums.rows != out.rows || sums.cols != out.cols) Rf_error("internal error: bad sums");
  ls_copy_matrix(sums, out);
  UNPROTECT(2);
}

ls_passes *ls_read_passes(SEXP spec, const ls_problem *whole, ls_request request) {
  SEXP summed = ls_field(spec, "summed");
  if (Rf_isNull(ls_field(summed, "pass"))) return NULL;
  return ls_new_passes(whole, request, (ls_parts){run, ls_field(summed, "pass")},
                       ls_field_doubles(summed, "start", ls_sums_size(whole->predictor->m)),
                       ls_field_number(summed, "units"));
}

static ls_matrix optional_matrix(SEXP job, const char *name) {
  return Rf_isNull(ls_field(job, name)) ? (ls_matrix){0} : ls_as_matrix(ls_field(job, name));
}

SEXP ls_entry_part_sums(SEXP spec, SEXP job) {
  const ls_session session = ls_open_session(spec, job);
  const ls_problem *problem = session.engine->problem;
  const ls_pass pass = {
      ls_as_matrix(ls_field(job, "lambdas")),  ls_as_matrix(ls_field(job, "thetas")),
      optional_matrix(job, "gradients"),       !Rf_isNull(ls_field(job, "hessian")),
      optional_matrix(job, "hessian"),         problem->start,
      optional_matrix(job, "baseline_hessian")};
  if (problem->summed == NULL || pass.thetas.rows != session.m)
    Rf_error("internal error: bad pass");
  const ls_matrix out = ls_zero_matrix((int)ls_sums_size(session.m), pass.thetas.cols);
  ls_sum_part(session.engine, problem->summed, &pass, out);
  return ls_r_matrix(out);
}

SEXP ls_entry_tallies(SEXP x, SEXP w) {
  const ls_matrix columns = ls_as_matrix(x);
  if (TYPEOF(w) != REALSXP || Rf_length(w) != columns.rows || columns.rows == 0)
    Rf_error("internal error: bad weights");
  const ls_matrix out = ls_new_matrix(LS_TALLY_FIELDS, columns.cols);
  for (int j = 0; j < columns.cols; j++)
    ls_tally_column(ls_column(columns, j), REAL_RO(w), columns.rows, ls_column(out, j));
  return ls_r_matrix(out);
}

static uint64_t entry_bits(SEXP column, const double *numbers, R_xlen_t at) {
  uint64_t bits = 0;
  if (numbers) {
    memcpy(&bits, numbers + at, sizeof bits);
  } else {
    for (const char *text = CHAR(STRING_ELT(column, at)); *text; text++)
      bits = ls_scramble(bits + (unsigned char)*text);
  }
  return bits;
}

/* A sum of the rows' hashes, so that their order does not matter. */
SEXP ls_entry_checksum(SEXP columns, SEXP count) {
  const R_xlen_t n = (R_xlen_t)Rf_asReal(count);
  uint64_t *hashes = ls_alloc((size_t)n, sizeof(uint64_t));
  for (R_xlen_t j = 0; n > 0 && j < Rf_xlength(columns); j++) {
    SEXP column = VECTOR_ELT(columns, j);
    const double *numbers = Rf_isString(column) ? NULL : REAL_RO(column);
    for (R_xlen_t first = 0; first + n <= Rf_xlength(column); first += n) {
      for (R_xlen_t i = 0; i < n; i++)
        hashes[i] = ls_scramble(hashes[i] + entry_bits(column, numbers, first + i));
    }
  }
  uint32_t sum = (uint32_t)n;
  for (R_xlen_t i = 0; i < n; i++) sum += (uint32_t)hashes[i];
  return Rf_ScalarReal(sum);
}

/* Makes a weak reference or, given one, reads it. R saves such a reference empty. */
SEXP ls_entry_weak(SEXP key, SEXP value) {
  return TYPEOF(key) == WEAKREFSXP ? R_WeakRefValue(key)
                                   : R_MakeWeakRef(key, value, R_NilValue, FALSE);
}
