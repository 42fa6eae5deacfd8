/* Functions of one number. The macros of Rmath.h are kept to linalg/scalar.c. */
#ifndef LS_SCALAR_H
#define LS_SCALAR_H

#include <math.h>

#define LS_PI 3.14159265358979323846

void ls_normal_tails(double x, double *lower, double *upper);
double ls_log_gamma(double x);
/* The digamma function, or its derivative of this order. */
double ls_polygamma(double x, int order);

/* A probability p, with 1 - p free of cancellation. */
typedef struct {
  double logit, p, rest;
} ls_chance;

static inline ls_chance ls_chance_at(double logit) {
  const double odds = exp(-fabs(logit));
  const double likely = 1.0 / (1.0 + odds);
  return logit > 0.0 ? (ls_chance){logit, likely, odds * likely}
                     : (ls_chance){logit, odds * likely, likely};
}

static inline double ls_chance_entropy(ls_chance chance) {
  const double size = fabs(chance.logit);
  return log1p(exp(-size)) + size * fmin(chance.p, chance.rest);
}

typedef struct {
  double value, slope;
} ls_tangent;

/* Where an increasing f crosses zero: the last point at which it called f, or NaN if
   there is no crossing within the range of doubles. */
double ls_find_crossing(ls_tangent (*f)(void *context, double at), void *context, double start);

#endif
