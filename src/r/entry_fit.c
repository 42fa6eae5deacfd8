/* Fitting, and the questions that are later asked of a fit's Hessian. */
#include "r/entry.h"
#include "r/parts.h"
#include "solve/rotation.h"

/* An engine, perhaps on rotated coordinates. R sees only the original m. */
typedef struct {
  ls_search search;
  const ls_rotation *rotation;
  int m, k;
} session;

static void report(void *listener, int count) {
  const double done = count;
  ls_call_back(listener, &done, 1, R_NilValue);
}

static session open_session(SEXP spec, SEXP job) {
  ls_problem *problem = ls_read_problem(spec);
  session self = {.m = problem->predictor->m, .k = problem->penalties.count};
  if (ls_field_flag(ls_field(spec, "plan"), "rotate")) self.rotation = ls_rotate(problem);
  SEXP progress = ls_field(job, "progress");
  self.search = (ls_search){.engine = ls_read_engine(spec, problem),
                            .criterion = (ls_criterion)ls_field_number(job, "criterion"),
                            .ray = ls_read_tuner(ls_field(spec, "plan"), "ray"),
                            .tension = ls_field_number(ls_field(spec, "plan"), "tension"),
                            .report = Rf_isNull(progress) ? NULL : report,
                            .listener = progress};
  return self;
}

static void export_theta(const session *self, const double *theta, double *out) {
  if (self->rotation) {
    ls_rotation_expand(self->rotation, theta, out);
  } else {
    ls_copy(theta, out, (size_t)self->m);
  }
}

static double *import_theta(const session *self, const double *theta) {
  double *inner = ls_clone(theta, (size_t)self->m);
  if (self->rotation) ls_rotation_reduce(self->rotation, theta, inner);
  return inner;
}

/* The last `count` trials, oldest first: strengths, criterion and edf. */
static SEXP describe_trials(const session *self, int count) {
  const ls_matrix path = ls_new_matrix(count, self->k + 2);
  const ls_trial *trial = self->search.last;
  for (int row = count - 1; trial && row >= 0; row--, trial = trial->previous) {
    for (int a = 0; a < self->k; a++) ls_column(path, a)[row] = trial->lambda[a];
    ls_column(path, self->k)[row] = trial->score.value;
    ls_column(path, self->k + 1)[row] = trial->score.edf;
  }
  return ls_r_matrix(path);
}

/* R with H^-1 = R R', if the fit has it to hand and it is no larger than the data. */
static SEXP describe_root(const session *self) {
  ls_curvature *curvature = self->search.engine->curvature;
  ls_matrix root = {0};
  if (self->rotation) {
    if (curvature->root == NULL) root = ls_rotation_root(self->rotation, curvature);
  } else if (curvature->root && curvature->root->factor.rows == self->m &&
             self->m <= curvature->problem->predictor->n) {
    root = ls_root_matrix(curvature->root);
  }
  return root.at ? ls_r_matrix(root) : R_NilValue;
}

static void describe_fit(const session *self, SEXP out) {
  const ls_engine *engine = self->search.engine;
  const ls_trial *trial = self->search.last;
  const size_t size = ls_eta_size(engine->problem);
  double *theta = ls_doubles((size_t)self->m);
  export_theta(self, trial->theta, theta);
  ls_set(out, "theta", ls_r_doubles(theta, (size_t)self->m));
  ls_set(out, "lambda", ls_r_doubles(trial->lambda, (size_t)self->k));
  ls_set(out, "criterion", Rf_ScalarReal(trial->score.value));
  ls_set(out, "edf", Rf_ScalarReal(trial->score.edf));
  ls_set(out, "loss", Rf_ScalarReal(engine->point.loss));
  ls_set(out, "loo_loss", Rf_ScalarReal(engine->leave_out->loss));
  ls_set(out, "trace", Rf_ScalarReal(engine->leave_out->trace));
  ls_set(out, "rank", Rf_ScalarInteger(engine->curvature->rank));
  ls_set(out, "root", describe_root(self));
  ls_set(out, "eta", ls_r_doubles(engine->point.eta, size));
  ls_set(out, "loo_eta", ls_r_doubles(engine->leave_out->eta, size));
  ls_set(out, "hat", ls_r_doubles(engine->leave_out->hat, (size_t)engine->problem->predictor->n));
}

SEXP ls_entry_fit(SEXP spec, SEXP job) {
  static const char *names[] = {"status", "path",    "theta",    "lambda", "criterion",
                                "edf",    "loss",    "loo_loss", "trace",  "rank",
                                "eta",    "loo_eta", "hat",      "root",   ""};
  session self = open_session(spec, job);
  const ls_trial *choice =
      ls_read_tuner(job, "tuner")(&self.search, ls_field_doubles(job, "shape", (size_t)self.k));
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "path", describe_trials(&self, self.search.count));
  const bool unbounded = self.rotation && ls_rotation_is_unbounded(self.rotation, choice->lambda);
  const ls_status status = unbounded ? LS_INDEFINITE : ls_revisit(&self.search, choice);
  ls_set(out, "status", Rf_ScalarInteger((int)status));
  if (status == LS_OK) describe_fit(&self, out);
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_profile(SEXP spec, SEXP job) {
  static const char *names[] = {"path", "theta", ""};
  session self = open_session(spec, job);
  const ls_matrix lambdas = ls_as_matrix(ls_field(job, "lambdas"));
  const ls_matrix thetas = ls_new_matrix(self.m, lambdas.cols);
  const double *start = self.search.engine->problem->start;
  ls_fill_matrix(thetas, NA_REAL);
  for (int j = 0; j < lambdas.cols; j++) {
    const double *lambda = ls_column(lambdas, j);
    const ls_trial *trial =
        j == 0 ? ls_tune_nothing(&self.search, lambda) : ls_try(&self.search, lambda, start);
    if (trial->status != LS_OK) continue;
    start = trial->theta;
    export_theta(&self, start, ls_column(thetas, j));
  }
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "path", describe_trials(&self, lambdas.cols));
  ls_set(out, "theta", ls_r_matrix(thetas));
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_solve(SEXP spec, SEXP job) {
  const session self = open_session(spec, job);
  ls_engine *engine = self.search.engine;
  ls_curvature *curvature = engine->curvature;
  ls_engine_place(engine, ls_field_doubles(job, "lambda", (size_t)self.k),
                  import_theta(&self, ls_field_doubles(job, "theta", (size_t)self.m)));
  ls_objective_value(engine->problem, &engine->point);
  curvature->factor(curvature, &engine->point, engine->point.lambda, true);
  SEXP out = PROTECT(ls_r_matrix(ls_as_matrix(ls_field(job, "vectors"))));
  const ls_matrix vectors = ls_as_matrix(out);
  if (vectors.rows != self.m) Rf_error("internal error: bad vectors");
  for (int j = 0; j < vectors.cols; j++) {
    ls_allow_interrupt();
    if (self.rotation) {
      ls_rotation_solve(self.rotation, curvature, engine->point.lambda, ls_column(vectors, j));
    } else {
      curvature->solve(curvature, ls_column(vectors, j));
    }
  }
  UNPROTECT(1);
  return out;
}
