/* The variance of linear functions of an unpenalized estimate, from the units' scores, so that
   it holds under over-dispersion, unequal variances and dependence within a unit.

   Let a unit's information have the eigenvalue h, in coordinates that make the whole
   information the identity. Along that axis its squared score is multiplied by 1 / (1 - h),
   which is unbiased where the model holds (Bell and McCaffrey's CR2). Where h is above the
   average g it is multiplied by (1 - g) / (1 - h)^2 instead, as in the jackknife, since noise
   that grows with the leverage would otherwise be understated. */
#ifndef LS_THEORY_JACKKNIFE_H
#define LS_THEORY_JACKKNIFE_H

#include "theory/influence.h"

/* Each has an entry for each function. */
typedef struct {
  double *model;  /* c' Q^-1 c */
  double *robust; /* NaN if every unit that bears on the function is fitted exactly */
  double *df;     /* Satterthwaite's degrees of freedom for CR2; in a large problem, a bound */
} ls_variances;

/* `root` factors Q, the loss's Hessian at the point, and the columns of `gradients` are the c. */
ls_variances ls_jackknife(const ls_problem *problem, const ls_point *point, ls_sample sample,
                          ls_root *root, ls_matrix gradients);

#endif
