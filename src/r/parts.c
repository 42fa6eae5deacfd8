#include "r/parts.h"

#include <string.h>

size_t ls_find_row(const void *table, size_t rows, size_t row_size, SEXP list, const char *field) {
  const char *kind = ls_field_string(list, field);
  for (size_t row = 0; row < rows; row++) {
    const char *name = NULL;
    memcpy(&name, (const char *)table + row * row_size, sizeof name);
    if (strcmp(name, kind) == 0) return row;
  }
  Rf_error("internal error: unknown %s '%s'", field, kind);
}

static ls_units read_units(SEXP spec, int n) {
  const bool clustered = !Rf_isNull(ls_field(spec, "cluster"));
  const ls_index cluster = clustered ? ls_field_index(spec, "cluster") : (ls_index){NULL, n};
  if (cluster.count != n) Rf_error("internal error: bad clusters");
  return ls_new_units(cluster.at, ls_optional_doubles(spec, "counts", (size_t)n), n);
}

static ls_summed *read_summed(SEXP spec, const ls_problem *problem) {
  SEXP whole = ls_field(spec, "summed");
  if (Rf_isNull(whole)) return NULL;
  ls_summed *self = LS_NEW(ls_summed);
  self->rows = ls_field_number(whole, "rows");
  self->entries = self->rows * problem->predictor->outputs;
  self->weight = ls_field_number(whole, "weight");
  return self;
}

ls_problem *ls_read_problem(SEXP spec) {
  SEXP control = ls_field(spec, "control");
  ls_problem *problem = LS_NEW(ls_problem);
  problem->predictor = ls_read_predictor(ls_field(spec, "predictor"));
  problem->loss = ls_read_loss(ls_field(spec, "loss"));
  problem->offset = ls_optional_doubles(spec, "offset", ls_eta_size(problem));
  problem->start = ls_field_doubles(spec, "start", (size_t)problem->predictor->m);
  problem->units = read_units(spec, problem->predictor->n);
  problem->summed = read_summed(spec, problem);
  problem->observations = ls_field_number(spec, "observations");
  problem->tolerance = ls_field_number(control, "tolerance");
  problem->max_steps = ls_field_int(control, "max_steps");
  problem->penalties =
      ls_read_penalties(ls_field(spec, "penalties"), problem->predictor->m, problem);
  return problem;
}
