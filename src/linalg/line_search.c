#include "linalg/line_search.h"

#include <math.h>

/* Each at least halves the step, and a double has fewer bits than this. */
enum { MOST_ATTEMPTS = 60 };

double ls_backtrack(ls_line line) {
  double length = 1.0;
  for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    const double promise = length * line.fall;
    if (promise < line.least_fall) break;
    const double change = line.change(line.context, length);
    if (change <= line.slack - line.share * promise) return length;
    const double vertex = 0.5 * promise / (change + promise); /* of the parabola */
    length *= isfinite(change) ? fmax(0.1, fmin(0.5, vertex)) : 0.5;
  }
  return 0.0;
}
