/* Newton's method, kept inside a bracket once it has one. */
#include "linalg/scalar.h"

#include <math.h>
#include <stdbool.h>

enum { MOST_STEPS = 200 };
/* One Newton step after a step this short leaves only rounding. */
static const double CLOSE = 1e-9;

double ls_find_crossing(ls_tangent (*f)(void *context, double at), void *context, double start) {
  double low = -INFINITY;
  double high = INFINITY;
  double longest = 2.0;
  double at = start;
  bool close = false;
  for (int count = 0; count < MOST_STEPS; count++) {
    const ls_tangent here = f(context, at);
    if (isnan(here.value)) return NAN;
    if (close || here.value == 0.0) return at;
    *(here.value < 0.0 ? &low : &high) = at;
    const double length = fmin(fabs(here.value / here.slope), longest);
    close = fmin(length, high - low) < CLOSE * (1.0 + fabs(at));
    const double next = at - copysign(length, here.value);
    /* Steps lengthen until there is a bracket, and then must halve it. */
    longest = isinf(high - low) ? 2.0 * longest : INFINITY;
    at = next >= low && next <= high && (close || length <= 0.5 * (high - low))
             ? next
             : 0.5 * (low + high);
  }
  return NAN;
}
