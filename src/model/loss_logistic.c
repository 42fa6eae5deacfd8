/* The binomial family with the logit link, at one exp() a row. */
#include "model/loss.h"

/* Factors of at most 2 that a product can hold. */
enum { RUN = 512 };

typedef struct {
  ls_loss base;
  double *saturated; /* the log-likelihood at mu = y */
  double *odds;      /* exp(-|eta|), during `evaluate` */
  int *run;          /* how many rows from here on have this one's weight, up to RUN */
} logistic;

/* All but the term log(1 + odds). */
static inline ls_row_loss row(const ls_loss *base, int i, double eta) {
  const logistic *self = (const logistic *)base;
  const double rare = self->odds[i] / (1.0 + self->odds[i]); /* the smaller of mu and 1 - mu */
  const double side = copysign(1.0, eta);
  const double against = 0.5 + side * (0.5 - base->y[i]); /* y's share on the rare side */
  const double variance = rare * (1.0 - rare);
  return (ls_row_loss){against * fabs(eta) + self->saturated[i], side * (against - rare), variance,
                       side * variance * (2.0 * rare - 1.0)};
}

/* (1 + a)(1 + b) - 1, which keeps the digits of small odds. */
static inline double compound(double a, double b) { return a * (1.0 + b) + b; }

/* Four at a time, since each would wait on the one before. */
static double compound_all(const double *odds, int count) {
  double excess = 0.0;
  int i = 0;
  for (; i + 4 <= count; i += 4) {
    const double four =
        compound(compound(odds[i], odds[i + 1]), compound(odds[i + 2], odds[i + 3]));
    excess = compound(excess, four);
  }
  for (; i < count; i++) excess = compound(excess, odds[i]);
  return excess;
}

/* sum_i w_i log(1 + odds_i), with one logarithm for each run of equal weights. */
static double sum_logs(const logistic *self) {
  long double total = 0.0L;
  for (int first = 0; first < self->base.n; first += self->run[first])
    total += self->base.w[first] * log1p(compound_all(self->odds + first, self->run[first]));
  return (double)total;
}

static double evaluate(const ls_loss *base, const double *eta, ls_derivatives out) {
  const logistic *self = (const logistic *)base;
  for (int i = 0; i < base->n; i++) self->odds[i] = exp(-fabs(eta[i]));
  const double rest = ls_sum_rows(base, eta, out, row);
  for (int i = 0; out.value && i < base->n; i++) out.value[i] += base->w[i] * log1p(self->odds[i]);
  return isfinite(rest) ? rest + sum_logs(self) : rest;
}

ls_loss *ls_logistic_loss(ls_loss base) {
  logistic *self = LS_NEW(logistic);
  self->base = base;
  self->base.evaluate = evaluate;
  self->base.convex = true;
  self->odds = ls_doubles((size_t)base.n);
  self->saturated = ls_doubles((size_t)base.n);
  for (int i = 0; i < base.n; i++)
    self->saturated[i] = ls_x_log_x(base.y[i]) + ls_x_log_x(1.0 - base.y[i]);
  self->run = ls_alloc((size_t)base.n, sizeof(int));
  for (int i = base.n - 1, same = 0; i >= 0; i--) {
    same = i + 1 < base.n && base.w[i + 1] == base.w[i] ? same + 1 : 1;
    self->run[i] = same < RUN ? same : RUN;
  }
  return &self->base;
}
