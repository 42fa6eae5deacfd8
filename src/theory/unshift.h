/* Undoing the penalty's shift (Murata's Lemma 2), to centre an interval. */
#ifndef LS_THEORY_UNSHIFT_H
#define LS_THEORY_UNSHIFT_H

#include "model/objective.h"

/* Moves the point, whose strengths must be 0, to the minimum of the loss alone. The first step
   is the lemma's, and is exact for squared loss.

   For classes, counts and Cox's model that minimum is biased outwards, by several standard errors
   when there are ten rows to a column, and is infinite under separation. So there the loss has
   Jeffreys's penalty, minus half the log determinant of its Hessian: with a canonical link, this
   is Firth's estimate.

   Cox's model is also a linear model for a transformed time, with its coefficients in units of
   the noise. Fitting m of them to n rows understates that noise by about sqrt(1 - m / n), as in
   least squares, so they are multiplied by this. */
ls_status ls_unshift(const ls_problem *problem, ls_point *point, double dispersion);

#endif
