/* Closes in on one minimum by polynomial interpolation.

   The cost is far from a parabola in log t: in large samples it is one in t
   itself. So the polynomial is fitted in u = (t - b) / (t + k), with b the best
   trial and k chosen to make the cost less the misfit linear in u. Both t = 0 and
   t = Inf are ordinary points there. */
#include "tune/walk.h"

enum { NODES = 4, MOST_STEPS = 40 };
/* In log t: how far a node may lie from the best trial; how near a neighbour must be to confirm a
   minimum; and the step that looks for such a neighbour. */
static const double FARTHEST_NODE = 4.5;
static const double NEAR_NEIGHBOUR = 0.25;
static const double FINE_STEP = 0.1;
/* How finely a limit is found. Variables can enter this close together. */
static const double LIMIT_STEP = 0.01;

typedef struct {
  double b, k;
} chart;

static double to_chart(chart c, double t) { return isinf(t) ? 1.0 : (t - c.b) / (t + c.k); }

static double from_chart(chart c, double u) { return (c.b + u * c.k) / (1.0 - u); }

static double excess(const ls_ray *ray, int at) {
  return ls_ray_cost(ray, at) - ray->trial[at]->score.misfit;
}

static chart choose_chart(const ls_ray *ray, int middle) {
  const double a = ray->t[middle - 1];
  const double b = ray->t[middle];
  const double c = ray->t[middle + 1];
  const double share = (excess(ray, middle - 1) - excess(ray, middle)) /
                       (excess(ray, middle - 1) - excess(ray, middle + 1));
  if (!(share > 0.0 && share < 1.0)) return (chart){b, b};
  const double linear_share = (b - a) / (c - a);
  const double k = share > linear_share
                       ? ((b - a) / (1.0 - a / c) - share * b) / (share - linear_share)
                       : INFINITY;
  return (chart){b, fmin(fmax(k, 0.1 * b), 1e3 * b)};
}

/* The middle of an interval: in log t, or a fixed stride from its finite end. */
static double between(double low, double high) {
  return low == 0.0 ? high / 8.0 : isinf(high) ? low * 8.0 : sqrt(low) * sqrt(high);
}

/* The three trials around `middle`, and the nearer of the next two if it is close. */
static int choose_nodes(const ls_ray *ray, int middle, chart c, double *u, double *value) {
  int nodes[NODES] = {middle, middle - 1, middle + 1, -1};
  double nearest = FARTHEST_NODE;
  for (int at = middle - 2; at <= middle + 2; at += 4) {
    if (at < 0 || at >= ray->count || !isfinite(ls_ray_cost(ray, at))) continue;
    const double distance = fabs(log(ray->t[at] / c.b));
    if (distance < nearest - 1e-6) {
      nearest = distance;
      nodes[3] = at;
    }
  }
  const int count = nodes[3] < 0 ? 3 : 4;
  for (int i = 0; i < count; i++) {
    u[i] = to_chart(c, ray->t[nodes[i]]);
    value[i] = ls_ray_cost(ray, nodes[i]);
  }
  return count;
}

/* The local minimum of the polynomial through the nodes; NaN if it has none. */
static double interpolate(const ls_ray *ray, int middle) {
  const chart c = choose_chart(ray, middle);
  double u[NODES] = {0.0};
  double f[NODES] = {0.0};
  const int count = choose_nodes(ray, middle, c, u, f);
  for (int order = 1; order < count; order++) {
    for (int i = count - 1; i >= order; i--) f[i] = (f[i] - f[i - 1]) / (u[i] - u[i - order]);
  }
  /* From divided differences to powers of u, given that u[0] = 0. */
  const double cubic = f[3];
  const double square = f[2] - cubic * (u[1] + u[2]);
  const double slope = f[1] - f[2] * u[1] + cubic * u[1] * u[2];
  const double divisor = square + sqrt(square * square - 3.0 * cubic * slope);
  return divisor > 0.0 && -slope < divisor ? from_chart(c, -slope / divisor) : NAN;
}

/* The next t to try beside `best`, or NaN if the minimum is at an end. */
static double propose(const ls_ray *ray, int best, bool stalled) {
  const int last = ray->count - 1;
  const double low = ray->t[best > 0 ? best - 1 : 0];
  const double high = ray->t[best < last ? best + 1 : last];
  const double t = ray->t[best];
  const double guess = interpolate(ray, best == 0 ? 1 : best == last ? last - 1 : best);
  const bool inside = guess > low && guess < high;
  if (best == 0 || best == last) return inside ? guess : NAN;
  if (inside && !stalled) return guess;
  return t / low > high / t ? between(low, t) : between(t, high);
}

static double distance_to_neighbour(const ls_ray *ray, int at) {
  const double below = at > 0 ? log(ray->t[at] / ray->t[at - 1]) : INFINITY;
  const double above = at + 1 < ray->count ? log(ray->t[at + 1] / ray->t[at]) : INFINITY;
  return fmin(below, above);
}

/* Whether the neighbours' values differ from this one's by more than rounding. */
static bool is_resolved(const ls_ray *ray, int at) {
  const double value = ls_ray_cost(ray, at);
  const double rise = fmax(ls_ray_cost(ray, at > 0 ? at - 1 : at),
                           ls_ray_cost(ray, at + 1 < ray->count ? at + 1 : at)) -
                      value;
  return rise > 1e-14 * fabs(value);
}

void ls_refine_minimum(ls_ray *self, int at, double resolution) {
  int misses = 0;
  bool better = false; /* whether the last guess was */
  for (int step = 0; step < MOST_STEPS && self->count >= 3 && self->count < LS_RAY_CAPACITY;
       step++) {
    double t = is_resolved(self, at) ? propose(self, at, misses >= 2) : NAN;
    if (isnan(t)) return;
    if (fabs(log(t / self->t[at])) < resolution) {
      /* Distant nodes can agree with the best trial by chance. */
      if (better || distance_to_neighbour(self, at) < fmax(NEAR_NEIGHBOUR, 4.0 * resolution))
        return;
      t = self->t[at] * exp(FINE_STEP);
    }
    const int tried = ls_ray_probe(self, t);
    at += tried <= at;
    better = ls_ray_cost(self, tried) < ls_ray_cost(self, at);
    misses = better || misses >= 2 ? 0 : misses + 1;
    if (better) at = tried;
  }
}

void ls_refine_limit(ls_ray *ray, double limit) {
  for (int step = 0; step < MOST_STEPS && ray->count < LS_RAY_CAPACITY; step++) {
    int at = ray->count - 1;
    while (at >= 0 && !(ls_ray_cost(ray, at) <= limit)) at--;
    if (at < 0 || at == ray->count - 1 || log(ray->t[at + 1] / ray->t[at]) < LIMIT_STEP) return;
    ls_ray_probe(ray, between(ray->t[at], ray->t[at + 1]));
  }
}

void ls_refine_size(ls_ray *ray) {
  const int most = ray->record->rule.max_size;
  while (most > 0 && ray->count < LS_RAY_CAPACITY) {
    int at = ray->count - 2;
    while (at >= 0 && ray->trial[at]->size <= most) at--;
    if (at < 0 ||
        ls_ray_cost(ray, at + 1) >
            ls_ray_cost(ray, ls_ray_best(ray)) + ls_nat(ray->record, ray->trial[at + 1]) ||
        log(ray->t[at + 1] / ray->t[at]) < LIMIT_STEP)
      return;
    ls_ray_probe(ray, between(ray->t[at], ray->t[at + 1]));
  }
}
