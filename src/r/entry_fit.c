/* Fitting, and the questions that are later asked of a fit's Hessian. */
#include "r/entry.h"
#include "r/record.h"
#include "r/session.h"

static ls_record open_record(const ls_session *session, SEXP job) {
  ls_record record = session->passes ? ls_record_passes(session->passes, &session->plan)
                                     : ls_new_record(&session->plan, session->engine);
  record.listener = ls_field(job, "progress");
  record.report = Rf_isNull(record.listener) ? NULL : ls_report_count;
  return record;
}

static bool is_same_form(const ls_trial *a, const ls_trial *b) {
  return a->variant == b->variant && a->relax == b->relax;
}

/* Of the trials `like` this one, up to the last `most`, oldest first: the strengths, the criterion,
   its standard error, the edf, the rule's cost and the size. */
static SEXP describe_path(const ls_session *session, const ls_trial *last, const ls_trial *like,
                          int most) {
  const ls_matrix path = ls_new_matrix(most, session->k + 5);
  int row = most;
  for (const ls_trial *trial = last; trial && row > 0; trial = trial->previous) {
    if (!is_same_form(trial, like)) continue;
    const double scores[] = {trial->score.value, trial->score.se, trial->score.edf, trial->cost,
                             trial->status == LS_OK ? trial->size : NA_REAL};
    row--;
    for (int j = 0; j < path.cols; j++)
      ls_column(path, j)[row] = j < session->k ? trial->lambda[j] : scores[j - session->k];
  }
  return ls_r_matrix(ls_rows(path, (ls_span){row, most - row}));
}

static void describe_fit(const ls_session *session, const ls_record *record, SEXP out) {
  const ls_engine *engine = record->engine;
  const ls_trial *trial = record->last;
  const size_t size = ls_eta_size(engine->problem);
  double *theta = ls_doubles((size_t)session->m);
  ls_session_export(session, trial->theta, theta);
  ls_set(out, "theta", ls_r_doubles(theta, (size_t)session->m));
  ls_set(out, "lambda", ls_r_doubles(trial->lambda, (size_t)session->k));
  ls_set(out, "trial", ls_write_trial(trial));
  ls_set(out, "rule", ls_write_rule(&record->rule));
  ls_set(out, "variant", Rf_ScalarInteger(trial->variant + 1));
  ls_set(out, "relax", Rf_ScalarReal(trial->relax));
  ls_set(out, "loss", Rf_ScalarReal(session->passes ? trial->score.misfit : engine->point.loss));
  ls_set(out, "tuning_loss", Rf_ScalarReal(ls_tuning_optimism(&record->rule, trial)));
  ls_set(out, "loo_loss", Rf_ScalarReal(engine->leave_out->loss));
  ls_set(out, "trace", Rf_ScalarReal(engine->leave_out->trace));
  ls_set(out, "rank", Rf_ScalarInteger(engine->curvature->rank));
  ls_set(out, "form", Rf_mkString(engine->curvature->name));
  ls_set(out, "eta", ls_r_doubles(engine->point.eta, size));
  ls_set(out, "loo_eta", ls_r_doubles(engine->leave_out->eta, size));
  ls_set(out, "hat", ls_r_doubles(engine->leave_out->hat, (size_t)engine->problem->predictor->n));
}

SEXP ls_entry_fit(SEXP spec, SEXP job) {
  static const char *names[] = {"status", "reason",  "path",  "theta",    "lambda",
                                "trial",  "rule",    "loss",  "loo_loss", "tuning_loss",
                                "trace",  "rank",    "eta",   "loo_eta",  "hat",
                                "form",   "variant", "relax", ""};
  const ls_session session = ls_open_session(spec, job);
  ls_record record = open_record(&session, job);
  const ls_scope scope = (ls_scope)ls_field_int(job, "scope");
  ls_choice choice = (session.passes ? ls_search_in_passes : ls_search)(
      &record, &session.plan, scope, ls_field_doubles(job, "strengths", (size_t)session.k));
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(
      out, "path",
      describe_path(&session, record.last, choice.trial, scope == LS_TUNE_NONE ? 1 : record.count));
  const bool unbounded =
      session.rotation && ls_rotation_is_unbounded(session.rotation, choice.trial->lambda);
  const ls_status status = unbounded ? LS_INDEFINITE : ls_return_to_choice(&record, &choice);
  ls_set(out, "status", Rf_ScalarInteger((int)status));
  ls_set(out, "reason", Rf_ScalarInteger((int)choice.reason));
  if (status == LS_OK) describe_fit(&session, &record, out);
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_profile(SEXP spec, SEXP job) {
  static const char *names[] = {"path", "theta", ""};
  const ls_session session = ls_open_session(spec, job);
  ls_record record = open_record(&session, job);
  const ls_matrix lambdas = ls_as_matrix(ls_field(job, "lambdas"));
  const ls_matrix thetas = ls_new_matrix(session.m, lambdas.cols);
  const double *start = session.engine->problem->start;
  const bool scored = ls_field_flag(job, "scored");
  record.is_unscored = !scored;
  ls_fill_matrix(thetas, NA_REAL);
  for (int j = 0; j < lambdas.cols; j++) {
    const double *lambda = ls_column(lambdas, j);
    const ls_trial *trial = j == 0 ? ls_try_given(&record, lambda)
                                   : ls_try(&record, lambda, start, (ls_trial){.strength = 1.0});
    if (trial->status != LS_OK) continue;
    start = trial->theta;
    ls_session_export(&session, start, ls_column(thetas, j));
  }
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "path", describe_path(&session, record.last, record.last, scored ? lambdas.cols : 0));
  ls_set(out, "theta", ls_r_matrix(thetas));
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_solve(SEXP spec, SEXP job) {
  const ls_session session = ls_open_session(spec, job);
  ls_session_place(&session, job);
  SEXP out = PROTECT(ls_r_matrix(ls_as_matrix(ls_field(job, "vectors"))));
  const ls_matrix vectors = ls_as_matrix(out);
  if (vectors.rows != session.m) Rf_error("internal error: bad vectors");
  for (int j = 0; j < vectors.cols; j++) {
    ls_allow_interrupt();
    ls_session_solve(&session, ls_column(vectors, j));
  }
  UNPROTECT(1);
  return out;
}
