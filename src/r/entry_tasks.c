/* The tasks' shape: laying theta out for it, and learning it. */
#include "r/entry.h"
#include "r/session.h"
#include "theory/task_learning.h"

static ls_task_shape read_shape(SEXP shape) {
  const ls_matrix vectors = ls_as_matrix(ls_field(shape, "vectors"));
  const size_t count = (size_t)vectors.rows;
  return (ls_task_shape){vectors, ls_clone(ls_field_doubles(shape, "values", count), count),
                         ls_field_number(shape, "intercepts")};
}

SEXP ls_entry_task_layout(SEXP shape, SEXP job) {
  static const char *names[] = {"own", "has_level", "axes", "diagonal", ""};
  const ls_task_layout layout =
      ls_lay_out_tasks(read_shape(shape), ls_field_int(job, "slopes"),
                       ls_field_flag(job, "intercept"), ls_field_flag(job, "same_rows"));
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "own", Rf_ScalarLogical(layout.own));
  ls_set(out, "has_level", Rf_ScalarLogical(layout.has_level));
  ls_set(out, "axes", ls_r_matrix(layout.axes));
  ls_set(out, "diagonal", ls_r_doubles(layout.diagonal, (size_t)layout.m));
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_task_shape(SEXP spec, SEXP job) {
  static const char *names[] = {"vectors", "values", "intercepts", ""};
  SEXP progress = ls_field(job, "progress");
  ls_task_learner learner = {.problem = *ls_read_problem(spec),
                             .request = ls_read_request(spec, job),
                             .unit_weight = ls_field_number(job, "unit_weight"),
                             .report = Rf_isNull(progress) ? NULL : ls_report_count,
                             .listener = progress};
  /* The posterior does not depend on what the criterion will leave out. */
  learner.problem.units = ls_new_units(NULL, NULL, learner.problem.predictor->n);
  const ls_task_share share = (ls_task_share)ls_field_int(job, "share");
  const ls_task_shape shape =
      share == LS_SHARE_WHOLE && learner.problem.predictor->tasks->same_rows
          ? ls_learn_despite_noise(&learner)
          : ls_learn_task_shape(&learner, share, read_shape(ls_field(job, "known")));
  ls_check_side(spec, learner.side);
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "vectors", ls_r_matrix(shape.vectors));
  ls_set(out, "values", ls_r_doubles(shape.values, (size_t)shape.vectors.rows));
  ls_set(out, "intercepts", Rf_ScalarReal(shape.intercepts));
  UNPROTECT(1);
  return out;
}
