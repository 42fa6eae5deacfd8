#include "tune/slopes.h"

double ls_find_shift(const ls_engine *engine, int a, double *shift) {
  const ls_point *point = &engine->point;
  ls_penalty *penalty = engine->problem->penalties.each[a];
  const int m = engine->problem->predictor->m;
  const void *mark = ls_scratch_mark();
  double *r1 = ls_zeros((size_t)m);
  ls_allow_interrupt();
  penalty->add_gradient(penalty, point->theta, point->lambda[a], r1);
  ls_copy(r1, shift, (size_t)m);
  engine->curvature->solve(engine->curvature, shift);
  const double lost = ls_dot(r1, shift, m);
  ls_scratch_release(mark);
  return 1.0 - lost / (2.0 * point->lambda[a] * penalty->value(penalty, point->theta));
}

/* Dividing x - y by this gives log(x / y). */
static double logarithmic_mean(double x, double y) {
  if (!(x * y > 0.0)) return 0.0;
  return fabs(fabs(x - y) < 1e-6 * fabs(x) ? x : (x - y) / log(x / y));
}

/* Were the penalty's columns orthogonal to all others, the best shrinkage would be
   the present one times gain / rise. The curvature is the one that steps there. */
void ls_set_slopes(ls_slopes out, int a, double rise, double gain, double kept) {
  out.gradient[a] = rise - gain;
  out.curvature[a] = logarithmic_mean(rise, gain) * fmax(kept, 0.0);
}
