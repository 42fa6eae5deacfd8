/* Every kind of penalty. */
#include "model/penalty_generative.h"
#include "r/parts.h"

static ls_penalty *read_ridge(SEXP spec, int m, const ls_problem *problem) {
  (void)problem;
  return ls_ridge_penalty(m, ls_field_doubles(spec, "diagonal", (size_t)m),
                          ls_optional_doubles(spec, "target", (size_t)m));
}

static ls_penalty *read_lasso(SEXP spec, int m, const ls_problem *problem) {
  (void)problem;
  return ls_lasso_penalty(m, ls_field_doubles(spec, "kink", (size_t)m),
                          ls_field_doubles(spec, "diagonal", (size_t)m));
}

static ls_penalty *read_quadratic(SEXP spec, int m, const ls_problem *problem) {
  (void)problem;
  const ls_matrix root = ls_as_matrix(ls_field(spec, "root"));
  if (root.cols != m) Rf_error("internal error: bad root");
  return ls_quadratic_penalty(root);
}

static ls_penalty *read_generative(SEXP spec, int m, const ls_problem *problem) {
  SEXP features = ls_field(spec, "features");
  const int count = Rf_length(features);
  ls_feature_plan *plans = ls_alloc((size_t)count, sizeof(ls_feature_plan));
  int first = 1;
  for (int f = 0; f < count; f++) {
    SEXP feature = VECTOR_ELT(features, f);
    plans[f].columns = (ls_span){first, ls_field_int(feature, "width")};
    if (!Rf_isNull(ls_field(feature, "level")))
      plans[f].level = ls_field_index(feature, "level").at;
    first += plans[f].columns.count;
  }
  if (first != m || problem->predictor->design.at == NULL) Rf_error("internal error: bad features");
  return ls_generative_penalty(problem, plans, count);
}

static ls_penalty *read_entropy(SEXP spec, int m, const ls_problem *problem) {
  (void)problem;
  ls_predictor *unlabelled = ls_read_predictor(ls_field(spec, "predictor"));
  if (unlabelled->m != m) Rf_error("internal error: bad unlabelled rows");
  return ls_entropy_penalty(unlabelled, ls_optional_doubles(spec, "offset", (size_t)unlabelled->n));
}

static ls_penalty *read_tasks(SEXP spec, int m, const ls_problem *problem) {
  (void)problem;
  return ls_tasks_penalty(m, ls_as_matrix(ls_field(spec, "coupling")),
                          ls_field_flag(spec, "intercept"));
}

// clang-format off
static const struct {
  const char *kind;
  ls_penalty *(*read)(SEXP spec, int m, const ls_problem *problem);
} penalties[] = {
    {"callback", ls_read_callback_penalty},
    {"entropy", read_entropy},
    {"generative", read_generative},
    {"lasso", read_lasso},
    {"quadratic", read_quadratic},
    {"ridge", read_ridge},
    {"tasks", read_tasks},
};
// clang-format on

ls_penalties ls_read_penalties(SEXP specs, int m, const ls_problem *problem) {
  const ls_penalties set = {ls_alloc((size_t)Rf_length(specs), sizeof(ls_penalty *)),
                            Rf_length(specs)};
  for (int a = 0; a < set.count; a++) {
    SEXP spec = VECTOR_ELT(specs, a);
    set.each[a] = penalties[LS_FIND(penalties, spec, "kind")].read(spec, m, problem);
  }
  return set;
}
