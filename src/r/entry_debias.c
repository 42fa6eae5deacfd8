/* Adjusted scores. `moments(theta, eta)`, in R, describes the population at a
   point: by `Q` and `b`, by the `information` and `skew` of a GLM's rows, or by
   NULL where there is none. */
#include "r/entry.h"
#include "r/parts.h"
#include "solve/solver_firth.h"

typedef struct {
  ls_adjustment base;
  const ls_problem *problem;
  SEXP moments;
} callback;

static ls_status adjust(ls_predictor *predictor, SEXP moments, ls_root *root, double *out) {
  const size_t n = (size_t)predictor->n;
  if (Rf_isNull(ls_field(moments, "Q"))) {
    return ls_firth_adjustment(predictor, ls_field_doubles(moments, "information", n),
                               ls_field_doubles(moments, "skew", n), root, out);
  }
  const int m = predictor->m;
  const ls_matrix q = ls_root_reset(root, m);
  ls_copy(ls_field_doubles(moments, "Q", (size_t)m * (size_t)m), q.at, (size_t)m * (size_t)m);
  ls_gemv(1.0, q, LS_PLAIN, ls_field_doubles(moments, "b", (size_t)m), 0.0, out);
  for (int j = 0; j < m; j++) ls_scale(ls_column(q, j), predictor->n, m);
  return ls_root_factor(root);
}

static ls_status take(ls_adjustment *base, const ls_point *point, ls_root *root, double *out) {
  const callback *self = (const callback *)base;
  ls_predictor *predictor = self->problem->predictor;
  SEXP eta = PROTECT(ls_r_doubles(point->eta, ls_eta_size(self->problem)));
  SEXP moments = PROTECT(ls_call_back(self->moments, point->theta, (size_t)predictor->m, eta));
  const ls_status status =
      Rf_isNull(moments) ? LS_NOT_FINITE : adjust(predictor, moments, root, out);
  UNPROTECT(2);
  return status;
}

SEXP ls_entry_debias(SEXP spec, SEXP job) {
  static const char *names[] = {"status", "theta", ""};
  const ls_problem *problem = ls_read_problem(spec);
  callback adjustment = {{take}, problem, ls_field(job, "moments")};
  ls_point point = ls_new_point(problem);
  const ls_status status = ls_field_flag(job, "search")
                               ? ls_solve_firth(problem, &adjustment.base, &point)
                               : ls_solve_adjusted(problem, &adjustment.base, &point);
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "status", Rf_ScalarInteger((int)status));
  ls_set(out, "theta", ls_r_doubles(point.theta, (size_t)problem->predictor->m));
  UNPROTECT(1);
  return out;
}
