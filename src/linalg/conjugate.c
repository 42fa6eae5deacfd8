#include "linalg/conjugate.h"

#include <math.h>

static size_t start_of(const ls_system *system, int a) {
  return (size_t)system->active.at[a] * (size_t)system->lanes;
}

static void lane_dots(const ls_system *system, const double *u, const double *v, double *out) {
  ls_fill(out, 0.0, (size_t)system->lanes);
  for (int a = 0; a < system->active.count; a++) {
    const size_t first = start_of(system, a);
    for (int b = 0; b < system->lanes; b++) out[b] += u[first + b] * v[first + b];
  }
}

/* y = keep * y + add * x, with factors for each lane. */
static void lane_combine(const ls_system *system, const double *keep, double *y, const double *add,
                         const double *x) {
  for (int a = 0; a < system->active.count; a++) {
    const size_t first = start_of(system, a);
    for (int b = 0; b < system->lanes; b++)
      y[first + b] = keep[b] * y[first + b] + add[b] * x[first + b];
  }
}

/* Inner products in M, which follow from the recurrences: x'Mx, x'Md and d'Md. */
typedef struct {
  double length, across, along;
} lengths;

/* The multiple of the direction that reaches the region's edge. */
static double room_in_region(lengths in, double squared_radius) {
  const double spare = squared_radius - in.length;
  return (sqrt(in.across * in.across + in.along * spare) - in.across) / in.along;
}

/* Nash and Sofer's (1990) rule takes the error that is left as the last step's gain times the
   steps so far, which allows for convergence being the slower the longer it has taken. */
ls_solution ls_conjugate_gradients(ls_system system, const double *b, double *x, double tolerance) {
  const size_t size = (size_t)system.m * (size_t)system.lanes;
  const void *mark = ls_scratch_mark();
  double *residual = ls_clone(b, size), *direction = ls_zeros(size), *work = ls_doubles(size);
  double ones[LS_LANES], rho[LS_LANES], dot[LS_LANES];
  double step[LS_LANES] = {0.0}, old_rho[LS_LANES] = {0.0};
  ls_fill(ones, 1.0, LS_LANES);
  if (ls_max_abs(x, size) > 0.0) {
    system.multiply(&system, x, work);
    ls_fill(step, -1.0, LS_LANES);
    lane_combine(&system, ones, residual, step, work);
  }
  ls_solution out = {0};
  lengths in = {0};
  for (int count = 1; !out.converged && !out.on_edge && count <= system.most_products; count++) {
    ls_allow_interrupt();
    system.precondition(&system, residual, work);
    lane_dots(&system, residual, work, rho);
    for (int k = 0; k < system.lanes; k++) step[k] = old_rho[k] > 0.0 ? rho[k] / old_rho[k] : 0.0;
    lane_combine(&system, step, direction, ones, work);
    in = (lengths){in.length, step[0] * in.across, rho[0] + step[0] * step[0] * in.along};
    system.multiply(&system, direction, work);
    lane_dots(&system, direction, work, dot);
    for (int k = 0; k < system.lanes; k++) step[k] = dot[k] > 0.0 ? rho[k] / dot[k] : 0.0;
    const double room = room_in_region(in, system.squared_radius);
    out.on_edge = isfinite(room) && dot[0] * room <= rho[0];
    if (out.on_edge) step[0] = room;
    lane_combine(&system, ones, x, step, direction);
    in.length += step[0] * (2.0 * in.across + step[0] * in.along);
    in.across += step[0] * in.along;
    double fall = 0.0;
    for (int k = 0; k < system.lanes; k++) fall += step[k] * (rho[k] - 0.5 * step[k] * dot[k]);
    out.fall += fall;
    ls_scale(step, -1.0, system.lanes);
    lane_combine(&system, ones, residual, step, work);
    ls_copy(rho, old_rho, (size_t)system.lanes);
    lane_dots(&system, x, b, dot);
    out.converged = !(2.0 * count * fall > tolerance * ls_sum(dot, (size_t)system.lanes));
  }
  out.squared_length = in.length;
  ls_scratch_release(mark);
  return out;
}
