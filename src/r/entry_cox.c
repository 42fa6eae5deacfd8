/* What a fitted Cox model is asked: its baseline hazard and its score residuals. */
#include "model/loss_cox.h"
#include "r/entry.h"
#include "r/parts.h"

static SEXP log_hazards(const ls_cox *cox) {
  const int times = cox->sets.stays.times;
  double *jumps = ls_doubles((size_t)times);
  for (int t = 0; t < times; t++) {
    const ls_span tied = ls_tied_events(&cox->sets, t);
    jumps[t] = log(ls_sum(cox->at.hazard + tied.first, (size_t)tied.count)) - cox->at.shift;
  }
  return ls_r_doubles(jumps, (size_t)times);
}

static SEXP scores(const ls_cox *cox, ls_matrix x) {
  const ls_matrix out = ls_new_matrix(x.rows, x.cols);
  double *means = ls_doubles((size_t)cox->sets.stays.failing.count);
  for (int j = 0; j < x.cols; j++) {
    const double *from = ls_column(x, j);
    double *to = ls_column(out, j);
    ls_allow_interrupt();
    ls_cox_times(cox, from, means, to);
    ls_cox_scores(cox, from, means, to);
  }
  return ls_r_matrix(out);
}

SEXP ls_entry_cox(SEXP spec, SEXP job) {
  static const char *names[] = {"log_hazard", "scores", ""};
  const ls_loss *loss = ls_read_loss(spec);
  const size_t n = (size_t)loss->n;
  const ls_matrix x = ls_as_matrix(ls_field(job, "x"));
  if (loss->add_coupling == NULL || x.rows != loss->n) Rf_error("internal error: bad Cox model");
  loss->evaluate(loss, ls_field_doubles(job, "eta", n), (ls_derivatives){.l2 = ls_doubles(n)});
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "log_hazard", log_hazards((const ls_cox *)loss));
  ls_set(out, "scores", scores((const ls_cox *)loss, x));
  UNPROTECT(1);
  return out;
}
