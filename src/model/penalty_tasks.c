/* r = tr(Theta coupling Theta') / 2, over the slopes of each task. */
#include "model/penalty.h"

typedef struct {
  ls_penalty base;
  ls_matrix coupling;
  int first, width; /* of the slopes within a task's share of theta, and that share */
  double *gradient;
} coupled;

static ls_matrix slopes(const coupled *self, const double *theta) {
  return ls_rows(ls_view((double *)theta, self->width, self->coupling.cols),
                 (ls_span){self->first, self->width - self->first});
}

static void add_gradient(ls_penalty *base, const double *theta, double strength, double *out) {
  const coupled *self = (const coupled *)base;
  ls_gemm(strength, slopes(self, theta), LS_PLAIN, self->coupling, LS_PLAIN, 1.0,
          slopes(self, out));
}

static double value(ls_penalty *base, const double *theta) {
  double *gradient = ((coupled *)base)->gradient;
  ls_fill(gradient, 0.0, (size_t)base->m);
  add_gradient(base, theta, 1.0, gradient);
  return 0.5 * ls_dot(theta, gradient, base->m);
}

static void add_hessian(ls_penalty *base, const double *theta, double strength, ls_matrix out) {
  (void)theta;
  const coupled *self = (const coupled *)base;
  for (int l = 0; l < self->coupling.cols; l++) {
    for (int k = 0; k <= l; k++) {
      const double entry = strength * ls_column(self->coupling, l)[k];
      for (int j = self->first; entry != 0.0 && j < self->width; j++)
        ls_column(out, l * self->width + j)[k * self->width + j] += entry;
    }
  }
}

ls_penalty *ls_tasks_penalty(int m, ls_matrix coupling, bool intercept) {
  coupled *self = LS_NEW(coupled);
  *self = (coupled){
      .base = {.m = m, .value = value, .add_gradient = add_gradient, .add_hessian = add_hessian},
      .coupling = coupling,
      .first = intercept,
      .width = m / coupling.cols,
      .gradient = ls_doubles((size_t)m)};
  return &self->base;
}
