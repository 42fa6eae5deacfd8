/* A fitted Cox model's baseline hazard. */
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

SEXP ls_entry_cox(SEXP spec, SEXP job) {
  const ls_loss *loss = ls_read_loss(spec);
  const size_t n = (size_t)loss->n;
  if (loss->cox == NULL) Rf_error("internal error: bad Cox model");
  loss->evaluate(loss, ls_field_doubles(job, "eta", n), (ls_derivatives){.l2 = ls_doubles(n)});
  return log_hazards(loss->cox);
}
