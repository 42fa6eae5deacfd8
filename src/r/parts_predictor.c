/* Every kind of predictor. */
#include "design/dense.h"
#include "model/predictor_factor.h"
#include "model/predictor_tasks.h"
#include "r/parts.h"

static ls_matrix read_design(SEXP spec) {
  const ls_index columns = ls_field_index(spec, "columns");
  return ls_standardize(ls_as_matrix(ls_field(spec, "x")), columns,
                        ls_field_doubles(spec, "center", (size_t)columns.count),
                        ls_field_doubles(spec, "scale", (size_t)columns.count),
                        ls_field_flag(spec, "intercept"));
}

static ls_predictor *read_linear(SEXP spec) { return ls_linear_predictor(read_design(spec)); }

static ls_predictor *read_factor(SEXP spec) {
  const ls_matrix dense = read_design(spec);
  const ls_index codes = ls_field_index(spec, "codes");
  const int levels = Rf_length(ls_field(spec, "shift")) + 1;
  bool valid = codes.count == dense.rows;
  for (int i = 0; i < codes.count; i++) valid = valid && codes.at[i] >= 0 && codes.at[i] < levels;
  if (!valid) Rf_error("internal error: bad codes");
  return ls_factor_predictor(dense,
                             ls_new_factor(codes, levels, ls_field_number(spec, "unit"),
                                           ls_field_doubles(spec, "shift", (size_t)levels - 1)));
}

static ls_predictor *read_mlp(SEXP spec) {
  const int layers = Rf_length(ls_field(spec, "units"));
  return ls_mlp_predictor(read_design(spec), ls_field_doubles(spec, "units", (size_t)layers),
                          layers, ls_field_number(spec, "gain"));
}

static SEXP slot(SEXP x, const char *name) { return R_do_slot(x, Rf_install(name)); }

ls_lines ls_as_lines(SEXP x) {
  const int *dim = INTEGER_RO(slot(x, "Dim"));
  const int *first = INTEGER_RO(slot(x, "p"));
  const ls_lines lines = {dim[1], dim[0], ls_alloc((size_t)dim[1] + 1, sizeof(size_t)),
                          (int *)INTEGER_RO(slot(x, "i")), (double *)REAL_RO(slot(x, "x"))};
  for (int j = 0; j <= lines.lines; j++) lines.first[j] = (size_t)first[j];
  return lines;
}

static ls_predictor *read_sparse(SEXP spec) {
  const ls_index columns = ls_field_index(spec, "columns");
  const size_t count = (size_t)columns.count;
  return ls_sparse_predictor(ls_sparse_standardize(
      ls_as_lines(ls_field(spec, "x")), columns, ls_field_doubles(spec, "center", count),
      ls_field_doubles(spec, "scale", count), ls_field_flag(spec, "intercept")));
}

static ls_predictor *read_stacked(SEXP spec) {
  return ls_stacked_predictor(ls_read_predictor(ls_field(spec, "each")),
                              ls_field_int(spec, "outputs"));
}

static ls_predictor *read_thresholds(SEXP spec) {
  return ls_thresholds_predictor(ls_read_predictor(ls_field(spec, "each")),
                                 ls_field_int(spec, "outputs"));
}

static ls_predictor *read_tasks(SEXP spec) {
  const ls_matrix axes = ls_as_matrix(ls_field(spec, "axes"));
  const double *sizes = ls_field_doubles(spec, "sizes", (size_t)axes.rows);
  ls_span *spans = ls_alloc((size_t)axes.rows, sizeof(ls_span));
  for (int k = 0, first = 0; k < axes.rows; first += spans[k++].count)
    spans[k] = (ls_span){first, (int)sizes[k]};
  return ls_tasks_predictor((ls_tasks){.count = axes.rows,
                                       .intercept = ls_field_flag(spec, "intercept"),
                                       .has_level = ls_field_flag(spec, "has_level"),
                                       .own = ls_field_flag(spec, "own"),
                                       .same_rows = ls_field_flag(spec, "same_rows"),
                                       .x = read_design(ls_field(spec, "design")),
                                       .axes = axes,
                                       .spans = spans,
                                       .row = ls_field_index(spec, "rows").at});
}

// clang-format off
static const struct {
  const char *kind;
  ls_predictor *(*read)(SEXP spec);
} predictors[] = {
    {"callback", ls_read_callback_predictor},
    {"factor", read_factor},
    {"linear", read_linear},
    {"mlp", read_mlp},
    {"sparse", read_sparse},
    {"stacked", read_stacked},
    {"tasks", read_tasks},
    {"thresholds", read_thresholds},
};
// clang-format on

ls_predictor *ls_read_predictor(SEXP spec) {
  return predictors[LS_FIND(predictors, spec, "kind")].read(spec);
}
