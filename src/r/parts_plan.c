/* Every kind of machinery that a `plan` can name. `make` is for those that need nothing
   else from it. */
#include "assess/leave_out_blocks.h"
#include "r/parts.h"
#include "solve/curvature_active.h"
#include "solve/curvature_tasks.h"

static ls_curvature *read_active(SEXP spec, const ls_problem *problem);

static ls_curvature *read_task_kernel(SEXP spec, const ls_problem *problem) {
  return ls_task_kernel_curvature(problem, ls_field_flag(ls_field(spec, "plan"), "decompose"));
}

static ls_units read_units(SEXP spec, int n) {
  SEXP plan = ls_field(spec, "plan");
  if (Rf_isNull(ls_field(plan, "cluster"))) return ls_new_units(NULL, n);
  const ls_index cluster = ls_field_index(plan, "cluster");
  if (cluster.count != n) Rf_error("internal error: bad clusters");
  return ls_new_units(cluster.at, n);
}

static ls_leave_out *read_blocks(SEXP spec, const ls_problem *problem) {
  return ls_leave_out_blocks(problem, read_units(spec, problem->predictor->n));
}

static ls_leave_out *read_cox_units(SEXP spec, const ls_problem *problem) {
  return ls_leave_out_cox(problem, read_units(spec, problem->predictor->n));
}

// clang-format off
static const struct {
  const char *kind;
  ls_curvature *(*make)(const ls_problem *problem);
  ls_curvature *(*read)(SEXP spec, const ls_problem *problem);
} curvatures[] = {
    {"active", NULL, read_active},
    {"bfgs", ls_bfgs_curvature, NULL},
    {"dense", ls_dense_curvature, NULL},
    {"iterative", ls_iterative_curvature, NULL},
    {"spectral", ls_spectral_curvature, NULL},
    {"task_blocks", ls_task_block_curvature, NULL},
    {"task_kernel", NULL, read_task_kernel},
    {"task_kronecker", ls_task_kronecker_curvature, NULL},
    {"wide", ls_wide_curvature, NULL},
};

static const struct {
  const char *kind;
  ls_solver *(*make)(const ls_problem *problem);
} solvers[] = {
    {"anchored", ls_anchored_solver},
    {"idle", ls_idle_solver},
    {"newton", ls_newton_solver},
    {"proximal", ls_proximal_solver},
    {"spectral", ls_spectral_solver},
    {"trust", ls_trust_solver},
    {"two_starts", ls_two_starts_solver},
};

static const struct {
  const char *kind;
  ls_leave_out *(*make)(const ls_problem *problem);
  ls_leave_out *(*read)(SEXP spec, const ls_problem *problem);
} leave_outs[] = {
    {"blocks", NULL, read_blocks},
    {"cox", NULL, read_cox_units},
    {"newton", ls_leave_out_newton, NULL},
    {"rows", ls_leave_out_rows, NULL},
    {"shared_rows", ls_leave_out_shared_rows, NULL},
    {"task_rows", ls_leave_out_task_rows, NULL},
};

static const struct {
  const char *kind;
  ls_tuner tune;
} tuners[] = {
    {"differences", ls_tune_by_differences},
    {"gradient", ls_tune_by_gradient},
    {"guided", ls_tune_guided},
    {"ladder", ls_tune_ladder},
    {"layers", ls_tune_layers},
    {"nothing", ls_tune_nothing},
    {"path", ls_tune_path},
    {"ray", ls_tune_ray},
};
// clang-format on

static ls_curvature *read_active(SEXP spec, const ls_problem *problem) {
  SEXP plan = ls_field(spec, "plan");
  const bool has_wide = !Rf_isNull(ls_field(plan, "wide"));
  return ls_active_curvature(problem, ls_field_int(plan, "working"),
                             has_wide ? curvatures[LS_FIND(curvatures, plan, "wide")].make : NULL);
}

ls_engine *ls_read_engine(SEXP spec, const ls_problem *problem) {
  SEXP plan = ls_field(spec, "plan");
  const size_t form = LS_FIND(curvatures, plan, "curvature");
  const size_t unit = LS_FIND(leave_outs, plan, "leave_out");
  ls_curvature *curvature =
      curvatures[form].make ? curvatures[form].make(problem) : curvatures[form].read(spec, problem);
  ls_solver *solver = solvers[LS_FIND(solvers, plan, "solver")].make(problem);
  ls_leave_out *leave_out =
      leave_outs[unit].make ? leave_outs[unit].make(problem) : leave_outs[unit].read(spec, problem);
  if (!Rf_isNull(ls_field(plan, "refits")))
    leave_out = ls_leave_out_with_refits(leave_out, read_units(spec, problem->predictor->n));
  return ls_new_engine(problem, curvature, solver, leave_out);
}

ls_tuner ls_read_tuner(SEXP list, const char *field) {
  return tuners[LS_FIND(tuners, list, field)].tune;
}
