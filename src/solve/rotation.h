/* A ridge problem rewritten on the principal axes of its design.

   With one ridge the new design has at most n columns, orthogonal under the weights:
   first the unpenalized ones, then those with a unit penalty. Several ridges get up
   to n columns each. It gives the same eta at every strength, whatever the loss. */
#ifndef LS_ROTATION_H
#define LS_ROTATION_H

#include "solve/curvature.h"

typedef struct ls_rotation ls_rotation;

/* Needs a dense linear predictor, whose design it overwrites, and diagonal penalties
   that treat all outputs alike, and share their target but no column. Replaces the
   problem's parts with their rotated versions. */
ls_rotation *ls_rotate(ls_problem *problem);

/* The side of H after ls_rotate(), or as it is where that cannot be done. */
int ls_rotated_side(const ls_problem *problem);

/* Whether a negative strength falls on directions that only its penalty sees. */
bool ls_rotation_is_unbounded(const ls_rotation *self, const double *lambda);

/* Coefficients, from the rotated problem to the original and back. */
void ls_rotation_expand(const ls_rotation *self, const double *rotated, double *theta);
void ls_rotation_reduce(const ls_rotation *self, const double *theta, double *rotated);

/* v = H^-1 v in the original coordinates, given the rotated problem's H. */
void ls_rotation_solve(const ls_rotation *self, ls_curvature *curvature, const double *lambda,
                       double *v);

#endif
