#include "design/tally.h"

#include <math.h>

void ls_tally_column(const double *x, const double *w, int n, double *out) {
  double least = x[0], greatest = x[0], first = 0.0;
  for (int i = 0; i < n; i++) {
    if (x[i] < least) least = x[i];
    if (x[i] > greatest) greatest = x[i];
    if (first == 0.0) first = fabs(x[i]);
  }
  /* Logs are taken from the first entry's, so that equal sizes have no scatter at all. */
  const double origin = first > 0.0 ? log(first) : 0.0;
  double at_least = 0.0, between = 0.0, weight = 0.0, logs = 0.0, squares = 0.0;
  for (int i = 0; i < n; i++) {
    if (x[i] == least) at_least += w[i];
    if (x[i] != least && x[i] != greatest) between += w[i];
    if (x[i] == 0.0) continue;
    const double gap = fabs(x[i]) == first ? 0.0 : log(fabs(x[i])) - origin;
    weight += w[i];
    logs += w[i] * gap;
    squares += w[i] * gap * gap;
  }
  const double mean = weight > 0.0 ? logs / weight : 0.0;
  const double fields[LS_TALLY_FIELDS] = {
      least, greatest, at_least, between, weight, origin + mean, fmax(squares - mean * logs, 0.0)};
  for (int at = 0; at < LS_TALLY_FIELDS; at++) out[at] = fields[at];
}
