/* The function weight |x| on [lower, upper], an interval that holds 0. It has corners at the
   bounds and, unless the weight is 0, at zero, and is straight between them. */
#ifndef LS_LINALG_KINK_H
#define LS_LINALG_KINK_H

#include <math.h>
#include <stdbool.h>

typedef struct {
  double weight, lower, upper;
} ls_kink;

typedef struct {
  double low, high;
} ls_interval;

/* A straight stretch between two corners. */
typedef struct {
  double low, high, slope;
} ls_piece;

/* As fmin() and fmax(), which are calls to a library. */
static inline double ls_clamp(double x, double low, double high) {
  return x < low ? low : x > high ? high : x;
}

/* The slopes just below x and just above it. */
static inline ls_interval ls_subgradients(ls_kink kink, double x) {
  const double below = x > 0.0 ? kink.weight : -kink.weight;
  const double above = x < 0.0 ? -kink.weight : kink.weight;
  return (ls_interval){x <= kink.lower ? -INFINITY : below, x >= kink.upper ? INFINITY : above};
}

static inline bool ls_is_corner(ls_kink kink, double x) {
  return x == 0.0 ? kink.weight > 0.0 || kink.lower == 0.0 || kink.upper == 0.0
                  : x <= kink.lower || x >= kink.upper;
}

/* At a corner, how far the slope of the rest of the objective is beyond what holds x there. */
static inline double ls_excess_slope(ls_kink kink, double x, double gradient) {
  const ls_interval slopes = ls_subgradients(kink, x);
  const double rising = -gradient - slopes.high, falling = slopes.low + gradient;
  return rising > falling ? rising : falling;
}

/* The piece that x is on, or from zero moves onto with this heading. */
static inline ls_piece ls_piece_at(ls_kink kink, double x, double heading) {
  if (kink.weight == 0.0) return (ls_piece){kink.lower, kink.upper, 0.0};
  return (x == 0.0 ? heading : x) > 0.0 ? (ls_piece){0.0, kink.upper, kink.weight}
                                        : (ls_piece){kink.lower, 0.0, -kink.weight};
}

/* The proximal map: the minimum of the kink plus curvature x^2 / 2 - pull x. */
static inline double ls_shrink(ls_kink kink, double pull, double curvature) {
  const double excess = fabs(pull) - kink.weight;
  return excess > 0.0 ? ls_clamp(copysign(excess, pull) / curvature, kink.lower, kink.upper) : 0.0;
}

#endif
