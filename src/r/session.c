#include "r/session.h"

static int option(SEXP job, const char *name, int usual) {
  return Rf_isNull(ls_field(job, name)) ? usual : Rf_asInteger(ls_field(job, name));
}

ls_request ls_read_request(SEXP spec, SEXP job) {
  return (ls_request){.criterion = (ls_criterion)option(job, "criterion", LS_LOO),
                      .rule = (ls_rule_kind)option(job, "choice", LS_MINIMUM),
                      .bfgs = ls_field_flag(spec, "bfgs"),
                      .idle = option(job, "idle", 0) != 0,
                      .factor_limit = ls_field_int(spec, "factor_limit"),
                      .largest_side = ls_field_int(spec, "largest_side")};
}

void ls_check_side(SEXP spec, double side) {
  if (side > ls_field_int(spec, "largest_side"))
    ls_call_back(ls_field(spec, "refuse_side"), &side, 1, R_NilValue);
}

void ls_report_count(void *listener, int count) {
  const double done = count;
  ls_call_back(listener, &done, 1, R_NilValue);
}

ls_session ls_open_session(SEXP spec, SEXP job) {
  ls_problem *problem = ls_read_problem(spec);
  ls_session self = {.plan = ls_make_plan(problem, ls_read_request(spec, job)),
                     .m = problem->predictor->m,
                     .k = problem->penalties.count};
  ls_check_side(spec, self.plan.side);
  self.passes = problem->summed ? ls_read_passes(spec, problem, self.plan.request) : NULL;
  self.engine = self.passes ? self.passes->surrogate->engine
                            : ls_build_engine(&self.plan, problem, &self.rotation);
  return self;
}

void ls_session_place(const ls_session *self, SEXP job) {
  ls_engine *engine = self->engine;
  const double *theta = ls_field_doubles(job, "theta", (size_t)self->m);
  double *inner = ls_clone(theta, (size_t)self->m);
  if (self->rotation) ls_rotation_reduce(self->rotation, theta, inner);
  ls_engine_place(engine, ls_field_doubles(job, "lambda", (size_t)self->k), inner);
  ls_objective_value(engine->problem, &engine->point);
  engine->curvature->factor(engine->curvature, &engine->point, engine->point.lambda, true);
}

void ls_session_solve(const ls_session *self, double *v) {
  ls_curvature *curvature = self->engine->curvature;
  if (self->rotation) {
    ls_rotation_solve(self->rotation, curvature, self->engine->point.lambda, v);
  } else {
    curvature->solve(curvature, v);
  }
}

void ls_session_export(const ls_session *self, const double *theta, double *out) {
  if (self->rotation) {
    ls_rotation_expand(self->rotation, theta, out);
  } else {
    ls_copy(theta, out, (size_t)self->m);
  }
}
