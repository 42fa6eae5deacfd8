/* A predictor evaluated in R, by `derivatives(theta, order)` and `apart(thetas)`.
   model/predictor_opaque.h says what they give. */
#include "model/predictor_opaque.h"
#include "r/parts.h"

static void receive(SEXP answer, double *out, size_t count) {
  if (TYPEOF(answer) != REALSXP || (size_t)Rf_xlength(answer) != count)
    Rf_error("internal error: bad predictor values");
  ls_copy(REAL_RO(answer), out, count);
}

static void derive(void *spec, const double *theta, int m, int order, ls_matrix out) {
  SEXP wanted = PROTECT(Rf_ScalarInteger(order));
  SEXP answer = PROTECT(ls_call_back(ls_field(spec, "derivatives"), theta, (size_t)m, wanted));
  receive(answer, out.at, (size_t)out.rows * (size_t)out.cols);
  UNPROTECT(2);
}

static void apart(void *spec, ls_matrix thetas, double *out) {
  const size_t size = (size_t)thetas.rows * (size_t)thetas.cols;
  SEXP answer = PROTECT(ls_call_back(ls_field(spec, "apart"), thetas.at, size, R_NilValue));
  receive(answer, out, (size_t)thetas.cols);
  UNPROTECT(1);
}

ls_predictor *ls_read_callback_predictor(SEXP spec) {
  const int n = ls_field_int(spec, "n");
  const double *weights = ls_optional_doubles(spec, "loss_weights", (size_t)n);
  return ls_opaque_predictor(n, ls_field_int(spec, "m"),
                             (ls_opaque_source){derive, apart, spec, weights});
}
