/* Moments, oracle strengths and asymptotic risks. */
#include "r/entry.h"
#include "r/parts.h"
#include "theory/moments_parts.h"
#include "theory/oracle.h"

static void take_moments(void *function, const double *theta, const double *tilt, ls_matrix out) {
  SEXP direction = PROTECT(ls_r_doubles(tilt, (size_t)out.rows));
  SEXP answer = PROTECT(ls_call_back(function, theta, (size_t)out.rows, direction));
  const ls_matrix sums = ls_as_matrix(answer);
  if (sums.rows != out.rows || sums.cols != out.cols) Rf_error("internal error: bad moments");
  ls_copy_matrix(sums, out);
  UNPROTECT(2);
}

SEXP ls_entry_part_moments(SEXP spec, SEXP job) {
  const ls_problem *problem = ls_read_problem(spec);
  const int m = problem->predictor->m;
  const ls_matrix out = ls_zero_matrix(m, 2 * m + 1);
  SEXP whole = ls_field(job, "whole");
  ls_part_moments(problem, ls_field_doubles(job, "theta", (size_t)m),
                  ls_field_doubles(job, "tilt", (size_t)m),
                  ls_field_doubles(job, "probability", (size_t)problem->predictor->n),
                  Rf_isNull(whole) ? (ls_matrix){0} : ls_as_matrix(whole), out);
  return ls_r_matrix(out);
}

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
  if (problem->summed) {
    const ls_moment_source source = {take_moments, ls_field(ls_field(spec, "summed"), "moments")};
    return ls_moments_of_parts(source, problem->penalties, m, theta, NULL, out);
  }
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
