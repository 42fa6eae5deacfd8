/* What the intervals of a penalized fit need beyond the units' scores. */
#ifndef LS_THEORY_COVARIANCE_H
#define LS_THEORY_COVARIANCE_H

#include "assess/engine.h"
#include "theory/influence.h"

/* Undoes the penalty's shift (Murata's Lemma 2) by Newton's method on the loss alone, from the
   point's theta; its strengths must be 0. One step is exact for squared loss. For any other the
   unpenalized estimate is itself biased outwards, by about m^2 / n times the dispersion in the
   metric of the Hessian, so no further step is taken that is shorter than that.
   Leaves the point evaluated and the curvature factored there, and returns that status. */
ls_status ls_undo_shift(ls_curvature *curvature, ls_point *point, ls_sample sample,
                        double dispersion);

/* Allows for the uncertainty in the strengths of the fit at the engine's point: in all that
   are positive if they were `tuned`, and otherwise in the infinite ones. The prior variance
   1 / lambda is raised by its standard error. Leaves the curvature factored with those
   strengths, and returns how far they would move theta. */
double *ls_weaken_strengths(ls_engine *engine, bool tuned, double dispersion);

/* (G + dispersion * the penalties' Hessian) v, for each column. Between two H^-1, the first term
   is the estimate's variance, and the second its squared bias on average over the prior. */
ls_matrix ls_sandwich_filling(const ls_problem *problem, const ls_point *point, ls_sample sample,
                              double dispersion, ls_matrix v);

/* Columns that span the null space of the objective's Hessian at the point, each of length 1. */
ls_matrix ls_null_space(const ls_problem *problem, const ls_point *point);

#endif
