/* Every kind of penalty. */
#include "model/corners.h"
#include "model/penalty_generative.h"
#include "r/parts.h"

static ls_penalty *read_ridge(SEXP spec, int m, const ls_problem *problem) {
  (void)problem;
  return ls_ridge_penalty(m, ls_field_doubles(spec, "diagonal", (size_t)m),
                          ls_optional_doubles(spec, "target", (size_t)m));
}

/* R gives each label plus 1. */
static const int *read_labels(SEXP spec, const char *name, int m) {
  const ls_index labels = ls_field_index(spec, name);
  bool valid = labels.count == m;
  for (int j = 0; valid && j < m; j++) valid = labels.at[j] >= 0 && labels.at[j] <= m;
  if (!valid) Rf_error("internal error: bad %s", name);
  return labels.at;
}

static ls_penalty *read_lasso(SEXP spec, int m, const ls_problem *problem) {
  const double *weight = ls_field_doubles(spec, "kink", (size_t)m);
  const double *diagonal = ls_field_doubles(spec, "diagonal", (size_t)m);
  ls_penalty *self = Rf_isNull(ls_field(spec, "group"))
                         ? ls_lasso_penalty(m, weight, diagonal)
                         : ls_group_penalty(m, weight, diagonal, read_labels(spec, "group", m));
  const int relaxations = Rf_length(ls_field(spec, "relax"));
  SEXP alternative = ls_field(spec, "alternative");
  self->corners->selection = (ls_selection){
      .variable = read_labels(spec, "variable", m),
      .max_size = ls_field_int(spec, "max_size"),
      .relax = ls_optional_doubles(spec, "relax", (size_t)relaxations),
      .relaxations = relaxations,
      .alternative =
          Rf_isNull(alternative) ? NULL : ls_read_penalties(alternative, m, problem).each[0]};
  return self;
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
    const double *lower = ls_optional_doubles(spec, "lower", (size_t)m);
    if (lower) ls_bound_penalty(set.each[a], lower, ls_field_doubles(spec, "upper", (size_t)m));
  }
  return set;
}
