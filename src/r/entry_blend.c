/* What a blend learns: the relevance of columns, and the weights of its members. */
#include "r/entry.h"
#include "r/parts.h"
#include "tune/blend.h"
#include "tune/relevance.h"

static ls_sampling read_sampling(SEXP job) {
  const ls_index unit = ls_field_index(job, "unit");
  return (ls_sampling){unit.at, ls_field_doubles(job, "counts", (size_t)unit.count)};
}

/* `spec` has the `loss`, and the dense `predictor` and the `penalty` of one output. */
static ls_ridge_fit read_fit(SEXP spec, SEXP job) {
  const ls_matrix design = ls_read_predictor(ls_field(spec, "predictor"))->design;
  const ls_matrix theta = ls_as_matrix(ls_field(job, "theta"));
  const ls_index group = ls_field_index(job, "group");
  const int first = design.cols - group.count;
  if (first < 0 || theta.rows != design.cols) Rf_error("internal error: bad groups");
  const int outputs = ls_field_int(job, "outputs");
  const size_t size = (size_t)design.rows * (size_t)outputs;
  return (ls_ridge_fit){.loss = ls_read_loss(ls_field(spec, "loss")),
                        .rows = read_sampling(job),
                        .design = ls_columns(design, first, group.count),
                        .centred = ls_field_flag(job, "centred"),
                        .penalty = ls_field_doubles(spec, "penalty", (size_t)design.cols) + first,
                        .lambda = ls_field_number(job, "lambda"),
                        .theta = ls_rows(theta, (ls_span){first, group.count}),
                        .outputs = outputs,
                        .eta = ls_field_doubles(job, "eta", size),
                        .loo_eta = ls_field_doubles(job, "loo_eta", size),
                        .hat = ls_field_doubles(job, "hat", (size_t)design.rows),
                        .group = group.at};
}

SEXP ls_entry_relevance(SEXP spec, SEXP job) {
  static const char *names[] = {"variances", "moves", ""};
  const ls_ridge_fit fit = read_fit(spec, job);
  const ls_matrix moves = ls_new_matrix(fit.design.rows, ls_field_int(job, "groups"));
  double *variances = ls_doubles((size_t)moves.cols);
  ls_learn_relevance(fit, variances, moves);
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "variances", ls_r_doubles(variances, (size_t)moves.cols));
  ls_set(out, "moves", ls_r_matrix(moves));
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_unlearn(SEXP spec, SEXP job) {
  const ls_ridge_fit fit = read_fit(spec, job);
  const size_t size = (size_t)fit.design.rows * (size_t)fit.outputs;
  double *loo_eta = ls_clone(fit.loo_eta, size);
  SEXP slopes = ls_field(job, "slopes");
  ls_unlearn_relevance(fit, ls_as_matrix(ls_field(job, "moves")),
                       Rf_isNull(slopes) ? (ls_matrix){0} : ls_as_matrix(slopes), loo_eta);
  return ls_r_doubles(loo_eta, size);
}

SEXP ls_entry_blend(SEXP loss, SEXP job) {
  static const char *names[] = {"weights", "eta", ""};
  const ls_matrix etas = ls_as_matrix(ls_field(job, "etas"));
  const ls_blend blend =
      ls_find_blend(ls_read_loss(loss), etas, ls_field_doubles(job, "optimism", (size_t)etas.cols),
                    read_sampling(job), ls_field_number(job, "temperature"));
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "weights", ls_r_doubles(blend.weights, (size_t)etas.cols));
  ls_set(out, "eta", ls_r_doubles(blend.eta, (size_t)etas.rows));
  UNPROTECT(1);
  return out;
}
