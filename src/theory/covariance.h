/* The parts of the covariance of a penalized estimate. */
#ifndef LS_THEORY_COVARIANCE_H
#define LS_THEORY_COVARIANCE_H

#include "assess/engine.h"
#include "theory/influence.h"

/* Allows for the uncertainty in the strengths of the fit at the engine's point: in all that
   are positive if they were `tuned`, and otherwise in the infinite ones. The prior variance
   1 / lambda is raised by its standard error; and, given the `edf` of a fit that has a marginal
   likelihood, towards what that would choose. Leaves the curvature factored with those strengths,
   and returns how far they would move theta. */
double *ls_weaken_strengths(ls_engine *engine, bool tuned, double edf, double dispersion);

/* (G + dispersion * the penalties' Hessian) v, for each column. Between two H^-1, the first term
   is the estimate's variance, and the second its squared bias on average over the prior. */
ls_matrix ls_sandwich_filling(const ls_problem *problem, const ls_point *point, ls_sample sample,
                              double dispersion, ls_matrix v);

/* Columns that span the null space of the objective's Hessian at the point, each of length 1. */
ls_matrix ls_null_space(const ls_problem *problem, const ls_point *point);

#endif
