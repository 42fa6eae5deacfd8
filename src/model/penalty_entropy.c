/* Entropy is a loss that needs no response, so r is the objective of a problem of
   its own. */
#include "linalg/scalar.h"
#include "model/objective.h"

#include <string.h>

typedef struct {
  ls_penalty base;
  ls_loss loss;
  ls_problem problem;
  ls_point point;
} entropy;

static inline ls_row_loss row(const ls_loss *self, int i, double eta) {
  (void)self;
  (void)i;
  const ls_chance chance = ls_chance_at(eta);
  const double variance = chance.p * chance.rest;
  const double skew = chance.rest - chance.p;
  return (ls_row_loss){ls_chance_entropy(chance), -eta * variance, -variance * (1.0 + eta * skew),
                       -variance * (2.0 * skew + eta * (1.0 - 6.0 * variance))};
}

static double evaluate(const ls_loss *self, const double *eta, ls_derivatives out) {
  return ls_sum_rows(self, eta, out, row);
}

static double value(ls_penalty *base, const double *theta) {
  entropy *self = (entropy *)base;
  /* The solver asks for the value and the derivatives at one theta in turn. */
  if (isfinite(self->point.loss) &&
      memcmp(theta, self->point.theta, sizeof(double) * (size_t)base->m) == 0)
    return self->point.loss;
  ls_copy(theta, self->point.theta, (size_t)base->m);
  return ls_objective_value(&self->problem, &self->point);
}

static void add_gradient(ls_penalty *base, const double *theta, double strength, double *out) {
  const entropy *self = (const entropy *)base;
  value(base, theta);
  const void *mark = ls_scratch_mark();
  double *gradient = ls_doubles((size_t)base->m);
  ls_objective_gradient(&self->problem, &self->point, gradient);
  ls_axpy(strength, gradient, out, base->m);
  ls_scratch_release(mark);
}

static void add_hessian(ls_penalty *base, const double *theta, double strength, ls_matrix out) {
  const entropy *self = (const entropy *)base;
  value(base, theta);
  const void *mark = ls_scratch_mark();
  const ls_matrix hessian = ls_new_matrix(base->m, base->m);
  ls_loss_hessian(&self->problem, &self->point, ls_all(base->m), hessian);
  ls_add_upper(strength, hessian, out);
  ls_scratch_release(mark);
}

ls_penalty *ls_entropy_penalty(ls_predictor *unlabelled, const double *offset) {
  double *share = ls_doubles((size_t)unlabelled->n);
  ls_fill(share, 1.0 / unlabelled->n, (size_t)unlabelled->n);
  entropy *self = LS_NEW(entropy);
  self->base = (ls_penalty){.m = unlabelled->m,
                            .value = value,
                            .add_gradient = add_gradient,
                            .add_hessian = add_hessian,
                            .not_convex = true};
  self->loss = (ls_loss){.n = unlabelled->n, .w = share, .evaluate = evaluate};
  self->problem = (ls_problem){.predictor = unlabelled,
                               .loss = &self->loss,
                               .offset = offset,
                               .start = ls_zeros((size_t)unlabelled->m)};
  self->point = ls_new_point(&self->problem);
  self->point.loss = INFINITY;
  return &self->base;
}
