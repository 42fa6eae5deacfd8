/* Proportional odds. Output k is the log odds of a class above k, so the chance of class c is

     expit(eta[c - 1]) expit(-eta[c]) (1 - exp(-gap)),   gap = eta[c - 1] - eta[c]:

   two logistic terms, and one in the gap alone.

   Every row has the same gaps, so the curvature of their terms is shared out among all the rows by
   weight. That leaves the Hessian as it is. A row that leaves then narrows its class by its share
   of the class, as a refit would; with the curvature its own, a class of two would close. */
#include "linalg/scalar.h"
#include "model/loss.h"

typedef struct {
  ls_loss base;
  int outputs;
  double *shares; /* each class's, of the total weight */
} ordinal;

static size_t entry(const ordinal *self, int row, int column) {
  return (size_t)row + (size_t)self->base.n * (size_t)column;
}

static double add_threshold(const ordinal *self, int i, int k, double eta, ls_derivatives out) {
  const double w = self->base.w[i];
  const double below = w * self->base.y[entry(self, i, k)];
  const double above = w * self->base.y[entry(self, i, k + 1)];
  if (below + above == 0.0) return 0.0;
  const ls_chance chance = ls_chance_at(eta);
  const double curvature = (below + above) * chance.p * chance.rest;
  if (out.l1) out.l1[entry(self, i, k)] += below * chance.p - above * chance.rest;
  if (out.l2) out.l2[entry(self, i, k + self->outputs * k)] += curvature;
  if (out.l3) out.l3[i] = curvature * (chance.rest - chance.p);
  return (below + above) * log1p(exp(-fabs(eta))) + fabs(eta) * (eta > 0.0 ? below : above);
}

static void add_gap_curvature(const ordinal *self, int i, int c, double curvature, double *l2) {
  for (int k = c - 1; k <= c; k++) {
    for (int l = c - 1; l <= c; l++)
      l2[entry(self, i, k + self->outputs * l)] += k == l ? curvature : -curvature;
  }
}

static double add_gap(const ordinal *self, int i, int c, double gap, ls_derivatives out) {
  const double own = self->base.w[i] * self->base.y[entry(self, i, c)];
  if (!(gap > 0.0)) return INFINITY;
  if (own == 0.0 && out.l2 == NULL) return 0.0;
  const double slope = 1.0 / expm1(gap);
  if (out.l1) {
    out.l1[entry(self, i, c - 1)] -= own * slope;
    out.l1[entry(self, i, c)] += own * slope;
  }
  if (out.l2)
    add_gap_curvature(self, i, c, self->base.w[i] * self->shares[c] * slope * (1.0 + slope),
                      out.l2);
  return own == 0.0 ? 0.0 : own * log1p(slope);
}

static double evaluate(const ls_loss *base, const double *eta, ls_derivatives out) {
  const ordinal *self = (const ordinal *)base;
  const int q = self->outputs;
  long double total = 0.0L;
  if (out.l1) ls_fill(out.l1, 0.0, entry(self, 0, q));
  if (out.l2) ls_fill(out.l2, 0.0, entry(self, 0, q * q));
  for (int i = 0; i < base->n; i++) {
    double value = base->w[i] * ls_x_log_x(base->y[entry(self, i, q)]);
    for (int k = 0; k < q; k++) {
      const double at = eta[entry(self, i, k)];
      value += base->w[i] * ls_x_log_x(base->y[entry(self, i, k)]);
      value += add_threshold(self, i, k, at, out);
      if (k > 0) value += add_gap(self, i, k, eta[entry(self, i, k - 1)] - at, out);
    }
    if (out.value) out.value[i] = value;
    total += value;
  }
  return isnan(total) ? INFINITY : (double)total;
}

static void expect_curvature(const ls_loss *base, const double *eta, double *l2) {
  const ordinal *self = (const ordinal *)base;
  const int q = self->outputs;
  ls_fill(l2, 0.0, entry(self, 0, q * q));
  for (int i = 0; i < base->n; i++) {
    ls_chance from = ls_chance_at(INFINITY);
    for (int c = 0; c <= q; c++) {
      const ls_chance to = ls_chance_at(c < q ? eta[entry(self, i, c)] : -INFINITY);
      const double slope = 1.0 / expm1(from.logit - to.logit);
      const double expected = base->w[i] * from.p * to.rest / (1.0 + slope);
      if (c > 0) l2[entry(self, i, (c - 1) * (q + 1))] += expected * from.p * from.rest;
      if (c < q) l2[entry(self, i, c * (q + 1))] += expected * to.p * to.rest;
      if (c > 0 && c < q) add_gap_curvature(self, i, c, expected * slope * (1.0 + slope), l2);
      from = to;
    }
  }
}

/* Takes each gap's step in its log, and keeps the mean step of the row's own thresholds. */
static void bend_steps(const ls_loss *base, const double *from, double *to) {
  const ordinal *self = (const ordinal *)base;
  for (int i = 0; i < base->n; i++) {
    double straight = to[i], drift = 0.0, weight = base->y[i] + base->y[entry(self, i, 1)];
    for (int k = 1; k < self->outputs; k++) {
      const size_t last = entry(self, i, k - 1), at = entry(self, i, k);
      const double gap = from[last] - from[at];
      const double own = base->y[at] + base->y[entry(self, i, k + 1)];
      const double bent = to[last] - gap * exp((straight - to[at]) / gap - 1.0);
      straight = to[at];
      to[at] = bent;
      drift += own * (bent - straight);
      weight += own;
    }
    for (int k = 0; k < self->outputs; k++) to[entry(self, i, k)] -= drift / weight;
  }
}

ls_loss *ls_ordinal_loss(ls_loss base, int classes) {
  ordinal *self = LS_NEW(ordinal);
  *self = (ordinal){base, classes - 1, ls_doubles((size_t)classes)};
  self->base.evaluate = evaluate;
  self->base.expect_curvature = expect_curvature;
  self->base.bend_steps = bend_steps;
  self->base.convex = true;
  const double total = ls_sum(base.w, (size_t)base.n);
  for (int c = 0; c < classes; c++)
    self->shares[c] = ls_dot(base.y + entry(self, 0, c), base.w, base.n) / total;
  return &self->base;
}
