/* What a fitted Cox model says of each event, and the pairs behind a concordance. */
#include "assess/concordance.h"
#include "model/loss_cox.h"
#include "r/entry.h"
#include "r/parts.h"

static const ls_cox *read_cox(SEXP spec) {
  const ls_loss *loss = ls_read_loss(spec);
  if (loss->cox == NULL) Rf_error("internal error: bad Cox model");
  return loss->cox;
}

static ls_matrix event_means(const ls_cox *cox, ls_matrix x) {
  if (x.rows != cox->base.n) Rf_error("internal error: bad columns");
  const ls_matrix means = ls_new_matrix(cox->sets.stays.failing.count, x.cols);
  double *unused = ls_doubles((size_t)x.rows);
  for (int j = 0; j < x.cols; j++) {
    ls_allow_interrupt();
    ls_cox_times(cox, ls_column(x, j), ls_column(means, j), unused);
  }
  return means;
}

SEXP ls_entry_cox(SEXP spec, SEXP job) {
  static const char *names[] = {"log_jumps", "weight", "means", ""};
  const ls_cox *cox = read_cox(spec);
  const size_t n = (size_t)cox->base.n;
  const size_t events = (size_t)cox->sets.stays.failing.count;
  cox->base.evaluate(&cox->base, ls_field_doubles(job, "eta", n),
                     (ls_derivatives){.l2 = ls_doubles(n)});
  double *jumps = ls_doubles(events);
  for (size_t e = 0; e < events; e++) jumps[e] = log(cox->at.hazard[e]) - cox->at.shift;
  SEXP out = PROTECT(ls_new_list(names));
  ls_set(out, "log_jumps", ls_r_doubles(jumps, events));
  ls_set(out, "weight", ls_r_doubles(cox->weight, events));
  ls_set(out, "means", ls_r_matrix(event_means(cox, ls_as_matrix(ls_field(job, "x")))));
  UNPROTECT(1);
  return out;
}

SEXP ls_entry_pairs(SEXP spec, SEXP job) {
  const ls_cox *cox = read_cox(spec);
  const ls_index rank = ls_field_index(job, "rank");
  if (rank.count != cox->base.n) Rf_error("internal error: bad ranks");
  const ls_matrix out = ls_new_matrix(rank.count, 2);
  ls_count_pairs(cox->sets.stays, cox->base.w, rank.at, ls_column(out, 0), ls_column(out, 1));
  return ls_r_matrix(out);
}
