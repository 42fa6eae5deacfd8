#include "linalg/conjugate.h"

enum { MOST_ITERATIONS = 5000 };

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

static void precondition(const ls_system *system, const double *residual, double *out) {
  for (int a = 0; a < system->active.count; a++) {
    const size_t first = start_of(system, a);
    const double diagonal = system->diagonal[system->active.at[a]];
    const double inverse = diagonal > 0.0 ? 1.0 / diagonal : 0.0;
    for (int b = 0; b < system->lanes; b++) out[first + b] = inverse * residual[first + b];
  }
}

/* The error that is left is taken as the last step's gain times the steps so far,
   which allows for convergence being the slower the longer it has taken. */
bool ls_conjugate_gradients(ls_system system, const double *b, double *x, double tolerance) {
  const size_t size = (size_t)system.m * (size_t)system.lanes;
  const void *mark = ls_scratch_mark();
  double *residual = ls_clone(b, size), *direction = ls_zeros(size), *work = ls_doubles(size);
  double ones[LS_LANES], step[LS_LANES], old_rho[LS_LANES] = {0.0}, rho[LS_LANES], dot[LS_LANES];
  ls_fill(ones, 1.0, LS_LANES);
  if (ls_max_abs(x, size) > 0.0) {
    system.multiply(system.context, x, work);
    ls_fill(step, -1.0, LS_LANES);
    lane_combine(&system, ones, residual, step, work);
  }
  bool converged = false;
  for (int iteration = 1; !converged && iteration <= MOST_ITERATIONS; iteration++) {
    ls_allow_interrupt();
    precondition(&system, residual, work);
    lane_dots(&system, residual, work, rho);
    for (int k = 0; k < system.lanes; k++) step[k] = old_rho[k] > 0.0 ? rho[k] / old_rho[k] : 0.0;
    lane_combine(&system, step, direction, ones, work);
    system.multiply(system.context, direction, work);
    lane_dots(&system, direction, work, dot);
    for (int k = 0; k < system.lanes; k++) step[k] = dot[k] > 0.0 ? rho[k] / dot[k] : 0.0;
    lane_combine(&system, ones, x, step, direction);
    const double gain = ls_dot(step, rho, system.lanes);
    ls_scale(step, -1.0, system.lanes);
    lane_combine(&system, ones, residual, step, work);
    ls_copy(rho, old_rho, (size_t)system.lanes);
    lane_dots(&system, x, b, dot);
    converged = !(iteration * gain > tolerance * ls_sum(dot, (size_t)system.lanes));
  }
  ls_scratch_release(mark);
  return converged;
}
