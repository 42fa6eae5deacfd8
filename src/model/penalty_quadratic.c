/* Working through the root keeps rounding out of the null space, where a very
   large strength would magnify it. */
#include "model/penalty.h"

typedef struct {
  ls_penalty base;
  ls_matrix root, hessian;
  double *image; /* root * theta */
} quadratic;

static double value(ls_penalty *base, const double *theta) {
  const quadratic *self = (const quadratic *)base;
  ls_gemv(1.0, self->root, LS_PLAIN, theta, 0.0, self->image);
  return 0.5 * ls_dot(self->image, self->image, self->root.rows);
}

static void add_gradient(ls_penalty *base, const double *theta, double strength, double *out) {
  const quadratic *self = (const quadratic *)base;
  ls_gemv(1.0, self->root, LS_PLAIN, theta, 0.0, self->image);
  ls_gemv(strength, self->root, LS_TRANSPOSED, self->image, 1.0, out);
}

static void add_hessian(ls_penalty *base, const double *theta, double strength, ls_matrix out) {
  (void)theta;
  ls_add_upper(strength, ((const quadratic *)base)->hessian, out);
}

ls_penalty *ls_quadratic_penalty(ls_matrix root) {
  quadratic *self = LS_NEW(quadratic);
  self->base = (ls_penalty){.m = root.cols,
                            .value = value,
                            .add_gradient = add_gradient,
                            .add_hessian = add_hessian,
                            .quadratic = true};
  self->root = root;
  self->hessian = ls_zero_matrix(root.cols, root.cols);
  self->image = ls_doubles((size_t)root.rows);
  ls_add_long_outer(1.0, root, LS_TRANSPOSED, self->hessian);
  return &self->base;
}
