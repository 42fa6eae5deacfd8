/* Huber's loss: squared within `corner` of y, and straight beyond. */
#include "model/loss.h"

/* The straight part keeps this much curvature, or Newton's method would not move in
   directions that only outliers determine. */
static const double RESIDUAL_CURVATURE = 1e-9;

typedef struct {
  ls_loss base;
  double turn, corner, bandwidth;
} huber;

static inline double triangle(double x, double width) {
  return fmax(0.0, 1.0 - fabs(x) / width) / width;
}

/* l3 is a spike at each corner, spread out so that its mean over rows is right. */
static inline ls_row_loss row(const ls_loss *base, int i, double eta) {
  const huber *self = (const huber *)base;
  const double c = self->corner;
  const double gap = eta - base->y[i];
  const double l3 = triangle(gap + c, self->bandwidth) - triangle(gap - c, self->bandwidth);
  if (fabs(gap) <= c) return (ls_row_loss){0.5 * gap * gap, gap, 1.0, l3};
  return (ls_row_loss){c * (fabs(gap) - 0.5 * c), copysign(c, gap), RESIDUAL_CURVATURE, l3};
}

static double evaluate(const ls_loss *self, const double *eta, ls_derivatives out) {
  return ls_sum_rows(self, eta, out, row);
}

void ls_set_huber_scale(ls_loss *base, double scale) {
  huber *self = (huber *)base;
  self->corner = self->turn * scale;
  self->bandwidth = scale * pow(base->n, -0.2);
}

ls_loss *ls_huber_loss(ls_loss base, double turn, double scale) {
  huber *self = LS_NEW(huber);
  *self = (huber){.base = base, .turn = turn};
  self->base.evaluate = evaluate;
  ls_set_huber_scale(&self->base, scale);
  return &self->base;
}
