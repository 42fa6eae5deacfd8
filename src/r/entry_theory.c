/* Moments, oracle strengths and asymptotic risks. */
#include "r/entry.h"
#include "r/parts.h"
#include "theory/oracle.h"

static ls_status read_moments(SEXP spec, SEXP job, ls_moments **out) {
  const int m = Rf_length(ls_field(job, "theta"));
  const double *theta = ls_field_doubles(job, "theta", (size_t)m);
  if (Rf_isNull(ls_field(spec, "predictor"))) {
    *out = ls_normal_means_moments(m, theta, ls_field_number(spec, "variance"),
                                   ls_read_penalties(ls_field(spec, "penalties"), m, NULL));
    return LS_OK;
  }
  const ls_problem *problem = ls_read_problem(spec);
  if (m != problem->predictor->m) Rf_error("internal error: bad theta");
  return ls_population_moments(problem, ls_read_row_moments(ls_field(spec, "loss")), theta,
                               ls_field_doubles(job, "probability", (size_t)problem->predictor->n),
                               out);
}

static void describe_moments(const ls_moments *moments, SEXP out) {
  ls_set(out, "b", ls_r_doubles(moments->bias, (size_t)moments->m));
  if (moments->q.at == NULL) return;
  ls_set(out, "Q", ls_r_matrix(moments->q));
  ls_set(out, "G", ls_r_matrix(moments->g));
}

static void describe_oracle(const ls_oracle *oracle, ls_goal goal, SEXP out) {
  const size_t k = (size_t)oracle->a.cols;
  double *lambda = ls_doubles(k);
  ls_oracle_strengths(oracle, goal, lambda);
  ls_set(out, "lambda", ls_r_doubles(lambda, k));
  ls_set(out, "risk", Rf_ScalarReal(ls_oracle_risk(oracle, lambda)));
  ls_set(out, "A", ls_r_matrix(oracle->a));
  ls_set(out, "variance", ls_r_doubles(oracle->variance, k));
  ls_set(out, "alignment", ls_r_doubles(oracle->alignment, k));
  ls_set(out, "shared", ls_r_doubles(oracle->moments->shared, k));
  ls_set(out, "shifts", ls_r_matrix(oracle->shifts));
}

SEXP ls_entry_theory(SEXP spec, SEXP job) {
  static const char *names[] = {"status", "lambda", "risk", "A", "variance", "alignment", "shared",
                                "shifts", "noise",  "Q",    "G", "b",        ""};
  const ls_goal goal = (ls_goal)ls_field_number(job, "goal");
  ls_moments *moments = NULL;
  const ls_status status = read_moments(spec, job, &moments);
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "status", Rf_ScalarInteger((int)status));
  if (status == LS_OK) {
    const ls_oracle oracle = ls_new_oracle(moments);
    describe_moments(moments, out);
    describe_oracle(&oracle, goal, out);
    if (ls_field_flag(job, "noise"))
      ls_set(out, "noise", Rf_ScalarReal(ls_plugin_noise(&oracle, goal)));
  }
  UNPROTECT(1);
  return out;
}
