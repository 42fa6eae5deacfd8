#include "model/predictor_opaque.h"

#include <math.h>

typedef struct {
  ls_predictor base;
  ls_opaque_source source;
  double *theta;
  ls_matrix derivatives[2];
  bool current[2];
  ls_predictor *tangent; /* linear, with the Jacobian as its design */
} opaque;

static void eta(ls_predictor *base, const double *theta, double *out) {
  opaque *self = (opaque *)base;
  for (int j = 0; j < base->m; j++) {
    if (theta[j] != self->theta[j]) self->current[0] = self->current[1] = false;
    self->theta[j] = theta[j];
  }
  self->source.derive(self->source.host, theta, base->m, 0, ls_view(out, base->n, 1));
}

ls_matrix ls_opaque_derivatives(ls_predictor *predictor, int order) {
  opaque *self = (opaque *)predictor;
  const ls_matrix out = self->derivatives[order - 1];
  if (!self->current[order - 1])
    self->source.derive(self->source.host, self->theta, predictor->m, order, out);
  self->current[order - 1] = true;
  return out;
}

ls_opaque_source ls_opaque_source_of(const ls_predictor *predictor) {
  return ((const opaque *)predictor)->source;
}

static ls_predictor *tangent(ls_predictor *self) {
  ls_opaque_derivatives(self, 1);
  return ((opaque *)self)->tangent;
}

static void push(ls_predictor *self, const double *v, double *out) {
  ls_gemv(1.0, ls_opaque_derivatives(self, 1), LS_PLAIN, v, 0.0, out);
}

static void pull(ls_predictor *self, const double *u, double *out) {
  ls_gemv(1.0, ls_opaque_derivatives(self, 1), LS_TRANSPOSED, u, 0.0, out);
}

static void rows(ls_predictor *self, ls_span span, int output, ls_index active, const double *scale,
                 ls_matrix out) {
  ls_predictor *linear = tangent(self);
  linear->rows(linear, span, output, active, scale, out);
}

static double summed_hessian(ls_predictor *self, const double *weights, int j, int k) {
  return ls_dot(ls_column(ls_opaque_derivatives(self, 2), j + k * self->m), weights, self->n);
}

static void add_curvature(ls_predictor *self, const double *l1, ls_index active, ls_matrix out) {
  for (int k = 0; k < active.count; k++) {
    for (int j = 0; j <= k; j++)
      ls_column(out, k)[j] += summed_hessian(self, l1, active.at[j], active.at[k]);
  }
}

/* Where eta is the loss, the information lies in its Hessian and not in J. */
static void squares(ls_predictor *self, const double *l2, double *out) {
  const double *weights = ls_opaque_source_of(self).loss_weights;
  ls_squares_by_rows(self, l2, out);
  for (int j = 0; weights && j < self->m; j++) out[j] += fabs(summed_hessian(self, weights, j, j));
}

ls_predictor *ls_opaque_predictor(int n, int m, ls_opaque_source source) {
  opaque *self = LS_NEW(opaque);
  self->base = (ls_predictor){.n = n,
                              .outputs = 1,
                              .m = m,
                              .eta = eta,
                              .push = push,
                              .pull = pull,
                              .rows = rows,
                              .squares = squares,
                              .add_gram = ls_gram_by_rows,
                              .leverages = ls_leverages_by_rows,
                              .add_curvature = add_curvature,
                              .is_loss = source.loss_weights != NULL};
  self->source = source;
  self->theta = ls_zeros((size_t)m);
  self->derivatives[0] = ls_new_matrix(n, m);
  self->derivatives[1] = ls_new_matrix(n, m * m);
  self->tangent = ls_linear_predictor(self->derivatives[0]);
  return &self->base;
}
