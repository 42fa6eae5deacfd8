/* A penalty evaluated in R: `derivative(theta, order)` returns a matrix with its
   value, its gradient as a column, or its Hessian. */
#include "r/parts.h"

typedef struct {
  ls_penalty base;
  SEXP derivative;
} callback;

/* out += strength * the derivative of this order. */
static void add_derivative(ls_penalty *base, const double *theta, int order, double strength,
                           ls_matrix out) {
  SEXP wanted = PROTECT(Rf_ScalarInteger(order));
  const ls_matrix answer = ls_as_matrix(
      PROTECT(ls_call_back(((callback *)base)->derivative, theta, (size_t)base->m, wanted)));
  if (answer.rows != out.rows || answer.cols != out.cols)
    Rf_error("internal error: bad derivative");
  for (int j = 0; j < out.cols; j++)
    ls_axpy(strength, ls_column(answer, j), ls_column(out, j), out.rows);
  UNPROTECT(2);
}

static double value(ls_penalty *self, const double *theta) {
  double result = 0.0;
  add_derivative(self, theta, 0, 1.0, ls_view(&result, 1, 1));
  return result;
}

static void add_gradient(ls_penalty *self, const double *theta, double strength, double *out) {
  add_derivative(self, theta, 1, strength, ls_view(out, self->m, 1));
}

static void add_hessian(ls_penalty *self, const double *theta, double strength, ls_matrix out) {
  add_derivative(self, theta, 2, strength, out);
}

ls_penalty *ls_read_callback_penalty(SEXP spec, int m, const ls_problem *problem) {
  (void)problem;
  callback *self = LS_NEW(callback);
  self->base = (ls_penalty){.m = m,
                            .value = value,
                            .add_gradient = add_gradient,
                            .add_hessian = add_hessian,
                            .typical = ls_field_doubles(spec, "typical", (size_t)m)};
  self->derivative = ls_field(spec, "derivative");
  return &self->base;
}
