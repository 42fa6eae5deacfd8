#include "solve/solver.h"

static ls_status fit(ls_solver *self, ls_curvature *curvature, ls_point *point) {
  (void)self;
  return ls_spectral_minimum(curvature, point);
}

ls_solver *ls_spectral_solver(const ls_problem *problem) {
  (void)problem;
  ls_solver *self = LS_NEW(ls_solver);
  self->fit = fit;
  return self;
}
