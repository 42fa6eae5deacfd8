/* A loss evaluated in R: `derivatives(eta, order)` returns a matrix with a row
   for each row of the data, holding the unweighted loss and `order` derivatives. */
#include "r/parts.h"

typedef struct {
  ls_loss base;
  SEXP derivatives;
  ls_matrix answer; /* during `evaluate` only */
} callback;

static inline ls_row_loss row(const ls_loss *base, int i, double eta) {
  (void)eta;
  const ls_matrix answer = ((const callback *)base)->answer;
  double at[4] = {0.0, 0.0, 0.0, 0.0};
  for (int order = 0; order < answer.cols; order++) at[order] = ls_column(answer, order)[i];
  return (ls_row_loss){at[0], at[1], at[2], at[3]};
}

static double evaluate(const ls_loss *base, const double *eta, ls_derivatives out) {
  callback self = *(const callback *)base;
  const int order = out.l3 ? 3 : out.l2 ? 2 : out.l1 ? 1 : 0;
  SEXP wanted = PROTECT(Rf_ScalarInteger(order));
  self.answer = ls_as_matrix(PROTECT(ls_call_back(self.derivatives, eta, (size_t)base->n, wanted)));
  if (self.answer.rows != base->n || self.answer.cols != order + 1)
    Rf_error("internal error: bad derivatives");
  const double total = ls_sum_rows(&self.base, eta, out, row);
  UNPROTECT(2);
  return total;
}

ls_loss *ls_read_callback_loss(SEXP spec, ls_loss base) {
  callback *self = LS_NEW(callback);
  self->base = base;
  self->base.evaluate = evaluate;
  self->derivatives = ls_field(spec, "derivatives");
  return &self->base;
}
