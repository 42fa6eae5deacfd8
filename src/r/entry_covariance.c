/* The uncertainty in a fit. R/native.R describes each job. */
#include "r/entry.h"
#include "r/session.h"
#include "theory/covariance.h"
#include "theory/jackknife.h"
#include "theory/unshift.h"

static void solve_columns(const ls_session *self, ls_matrix vectors) {
  for (int j = 0; j < vectors.cols; j++) {
    ls_allow_interrupt();
    ls_session_solve(self, ls_column(vectors, j));
  }
}

static ls_sample read_sample(SEXP job, int n) {
  const ls_index unit = ls_field_index(job, "unit");
  if (unit.count != n) Rf_error("internal error: bad units");
  return (ls_sample){ls_new_units(unit.at, NULL, n), ls_field_doubles(job, "counts", (size_t)n)};
}

static ls_matrix read_vectors(SEXP job, int m) {
  const ls_matrix vectors = ls_as_matrix(ls_field(job, "vectors"));
  if (vectors.rows != m) Rf_error("internal error: bad vectors");
  return vectors;
}

/* At the problem's start, which is the fit. */
static ls_point point_at_fit(const ls_problem *problem, const double *lambda) {
  ls_point point = ls_new_point(problem);
  ls_copy(lambda, point.lambda, (size_t)problem->penalties.count);
  ls_objective_value(problem, &point);
  return point;
}

/* Factors H. Returns how far the uncertainty in the strengths moves theta, as a column. */
static ls_matrix factor_and_shift(const ls_session *session, SEXP job) {
  ls_engine *engine = session->engine;
  if (!ls_field_flag(job, "prior")) {
    ls_objective_value(engine->problem, &engine->point);
    engine->curvature->factor(engine->curvature, &engine->point, engine->point.lambda, true);
    return ls_zero_matrix(session->m, 1);
  }
  double *shift =
      ls_weaken_strengths(engine, ls_field_flag(job, "tuned"), ls_field_number(job, "edf"),
                          ls_field_number(job, "dispersion"));
  if (!session->rotation) return ls_view(shift, session->m, 1);
  const ls_matrix ends = ls_new_matrix(session->m, 2);
  ls_rotation_expand(session->rotation, shift, ls_column(ends, 0));
  ls_rotation_expand(session->rotation, ls_zeros((size_t)session->m), ls_column(ends, 1));
  ls_axpy(-1.0, ls_column(ends, 1), ends.at, session->m);
  return ls_columns(ends, 0, 1);
}

static ls_matrix fill_sandwich(SEXP spec, SEXP job, const double *lambda, ls_matrix solved) {
  const ls_problem *problem = ls_read_problem(spec);
  const ls_point point = point_at_fit(problem, lambda);
  problem->loss->evaluate(problem->loss, ls_field_doubles(job, "eta", ls_eta_size(problem)),
                          (ls_derivatives){.l1 = point.l1, .l2 = point.l2});
  return ls_sandwich_filling(problem, &point, read_sample(job, problem->predictor->n),
                             ls_field_number(job, "dispersion"), solved);
}

/* A rotation drops the directions that the data do not see, and a factoring counts them. */
static bool may_be_singular(const ls_session *session) {
  const ls_engine *engine = session->engine;
  for (int a = 0; a < engine->problem->penalties.count; a++) {
    if (engine->point.lambda[a] == 0.0) return true;
  }
  const ls_predictor *predictor = engine->problem->predictor;
  const ls_curvature *curvature = engine->curvature;
  const bool deficient = curvature->root ? curvature->root->form == LS_FULL_ROOT
                                         : curvature->rank < curvature->active.count;
  return session->m <= predictor->n && (deficient || predictor->m < session->m);
}

static ls_matrix null_space(const ls_session *session, SEXP spec) {
  if (!may_be_singular(session)) return ls_new_matrix(session->m, 0);
  const ls_problem *problem = ls_read_problem(spec);
  const ls_point point = point_at_fit(problem, session->engine->point.lambda);
  return ls_null_space(problem, &point);
}

SEXP ls_entry_covariance(SEXP spec, SEXP job) {
  static const char *names[] = {"product", "null", ""};
  const ls_session session = ls_open_session(spec, job);
  ls_engine *engine = session.engine;
  const ls_matrix vectors = read_vectors(job, session.m);
  ls_engine_place(engine, ls_field_doubles(job, "lambda", (size_t)engine->problem->penalties.count),
                  engine->problem->start);
  const ls_matrix shift = factor_and_shift(&session, job);
  ls_matrix product = ls_clone_matrix(vectors);
  solve_columns(&session, product);
  const bool from_scores = !Rf_isNull(ls_field(job, "eta"));
  if (from_scores) {
    product = fill_sandwich(spec, job, engine->point.lambda, product);
    solve_columns(&session, product);
  }
  const double scale = from_scores ? 1.0 : ls_field_number(job, "dispersion");
  const double widening = ls_field_number(job, "widening");
  const ls_matrix moves = ls_new_matrix(1, vectors.cols);
  ls_gemm(1.0, shift, LS_TRANSPOSED, vectors, LS_PLAIN, 0.0, moves);
  ls_gemm(widening, shift, LS_PLAIN, moves, LS_PLAIN, widening * scale, product);
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "product", ls_r_matrix(product));
  ls_set(out, "null", ls_r_matrix(null_space(&session, spec)));
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_scores(SEXP spec, SEXP job) {
  const ls_problem *problem = ls_read_problem(spec);
  ls_engine *engine = ls_open_session(spec, job).engine;
  ls_engine_place(engine, ls_field_doubles(job, "lambda", (size_t)problem->penalties.count), NULL);
  const ls_point point = point_at_fit(problem, engine->point.lambda);
  const ls_sample sample = read_sample(job, problem->predictor->n);
  const ls_influence scores = ls_row_scores(problem, &point, sample);
  return ls_r_matrix(ls_unit_scores(&scores, (ls_span){0, sample.units.count}));
}

SEXP ls_entry_intervals(SEXP spec, SEXP job) {
  static const char *names[] = {"theta", "model", "robust", "df", "null", ""};
  const ls_problem *problem = ls_read_problem(spec);
  const int m = problem->predictor->m;
  const ls_matrix vectors = read_vectors(job, m);
  const ls_sample sample = read_sample(job, problem->predictor->n);
  ls_curvature *curvature = ls_dense_curvature(problem);
  ls_point point = ls_new_point(problem);
  ls_status status = LS_OK;
  if (ls_field_flag(job, "shifted"))
    status = ls_unshift(problem, &point, ls_field_number(job, "dispersion"));
  ls_objective_value(problem, &point);
  if (status == LS_OK) status = curvature->factor(curvature, &point, point.lambda, true);
  SEXP out = PROTECT(ls_new_list(names));
  if (status == LS_OK || status == LS_SINGULAR) {
    const ls_variances variances = ls_jackknife(problem, &point, sample, curvature->root, vectors);
    ls_set(out, "theta", ls_r_doubles(point.theta, (size_t)m));
    ls_set(out, "model", ls_r_doubles(variances.model, (size_t)vectors.cols));
    ls_set(out, "robust", ls_r_doubles(variances.robust, (size_t)vectors.cols));
    ls_set(out, "df", ls_r_doubles(variances.df, (size_t)vectors.cols));
    ls_set(out, "null",
           ls_r_matrix(status == LS_OK ? ls_new_matrix(m, 0) : ls_null_space(problem, &point)));
  }
  UNPROTECT(1);
  return out;
}
