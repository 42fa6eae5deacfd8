/* Huber's scale. */
#include "r/entry.h"
#include "r/session.h"
#include "theory/robust_scale.h"

SEXP ls_entry_median(SEXP x, SEXP w) {
  const int n = Rf_length(x);
  if (TYPEOF(x) != REALSXP || TYPEOF(w) != REALSXP || Rf_length(w) != n || n == 0)
    Rf_error("internal error: bad values");
  double *residuals = ls_doubles((size_t)n);
  const double median = ls_weighted_median(REAL_RO(x), REAL_RO(w), n);
  ls_rescale(REAL_RO(x), median, 1.0, n, residuals);
  const double found[] = {median, ls_robust_spread(residuals, REAL_RO(w), n)};
  return ls_r_doubles(found, 2);
}

static ls_problem *read_problem(void *spec) { return ls_read_problem(spec); }

SEXP ls_entry_scale(SEXP spec, SEXP job) {
  const size_t count = (size_t)Rf_length(ls_field(spec, "penalties"));
  const ls_scale_job work = {.read = read_problem,
                             .source = spec,
                             .scale = ls_field_number(ls_field(spec, "loss"), "scale"),
                             .request = ls_read_request(spec, job),
                             .scope = (ls_scope)ls_field_int(job, "scope"),
                             .strengths = ls_field_doubles(job, "strengths", count)};
  const void *mark = ls_scratch_mark();
  ls_check_side(spec, ls_make_plan(ls_read_problem(spec), work.request).side);
  ls_scratch_release(mark);
  return Rf_ScalarReal(ls_settle_scale(&work));
}
