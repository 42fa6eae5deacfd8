/* A solver minimises the objective at fixed strengths. Each kind embeds
   ls_solver as its first member. */
#ifndef LS_SOLVER_H
#define LS_SOLVER_H

#include "solve/curvature.h"

typedef struct ls_solver ls_solver;
struct ls_solver {
  /* Starts from the point's theta. On LS_OK the point is evaluated at the
     minimum, and the curvature is factored there. */
  ls_status (*fit)(ls_solver *self, ls_curvature *curvature, ls_point *point);
};

/* For any smooth objective. */
ls_solver *ls_newton_solver(const ls_problem *problem);

/* For an objective with several minima: Newton's method from the point and from
   the problem's start, keeping the lower. */
ls_solver *ls_two_starts_solver(const ls_problem *problem);

/* Stays at the problem's start, so that a fit found otherwise can be described. */
ls_solver *ls_idle_solver(const ls_problem *problem);

/* For a lasso; it goes with ls_active_curvature(). */
ls_solver *ls_proximal_solver(const ls_problem *problem);

/* For an objective that is far from convex. It ignores the point's theta, and needs
   the predictor's `hessian_times` and diagonal penalties. */
ls_solver *ls_trust_solver(const ls_problem *problem);

/* The closed form that goes with ls_spectral_curvature(). */
ls_solver *ls_spectral_solver(const ls_problem *problem);

/* Newton's method from the fit without the penalties that are not convex, so that
   the minimum it finds does not depend on which fits came before. */
ls_solver *ls_anchored_solver(const ls_problem *problem);

#endif
