/* The step that learns the tasks' covariance. */
#include "r/entry.h"
#include "r/session.h"
#include "solve/curvature_tasks.h"

static void describe_moment(ls_engine *engine, SEXP out) {
  const ls_tasks *tasks = engine->problem->predictor->tasks;
  const ls_matrix square = ls_new_matrix(tasks->count, tasks->count);
  ls_task_spread(engine->curvature, square);
  ls_set(out, "spread", ls_r_matrix(square));
  ls_task_slopes(tasks, engine->point.theta, tasks->slopes);
  ls_gemm(1.0, tasks->slopes, LS_TRANSPOSED, tasks->slopes, LS_PLAIN, 0.0, square);
  ls_set(out, "squares", ls_r_matrix(square));
  ls_set(out, "objective", Rf_ScalarReal(engine->point.loss + engine->point.penalty));
  ls_set(out, "occam", Rf_ScalarReal(ls_find_prior(engine).occam));
}

SEXP ls_entry_task_moment(SEXP spec, SEXP job) {
  static const char *names[] = {"status", "lambda", "squares", "spread", "objective", "occam", ""};
  static const double whole = 1.0;
  ls_engine *engine = ls_open_session(spec, job).engine;
  const double *given = ls_optional_doubles(job, "lambda", 1);
  const double lambda = given ? *given : ls_find_strength_scale(engine, &whole).typical;
  const ls_status status = ls_engine_fit(engine, &lambda, NULL);
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "status", Rf_ScalarInteger((int)status));
  ls_set(out, "lambda", Rf_ScalarReal(lambda));
  if (status == LS_OK) describe_moment(engine, out);
  UNPROTECT(1);
  return out;
}
