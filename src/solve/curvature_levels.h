/* H for dense columns beside a factor, with the factor's levels eliminated.

   Take each level's own intercept a_l in place of the common intercept and the factor's
   coefficients. A ridge on those is d |a - mean(a)|^2 / 2, so the levels' block of H is
   E = diag(w + d) - d 11' / L, where w sums l2 within levels. With q = d / (w + d),

     E^-1 = diag(1 / (w + d)) + q q' / (w'q).

   Let B be the block that joins the levels to the dense columns, and F = E^-1 B, whose row l is
   the level's mean of x shrunk by q_l towards the mean of all. With z_i = x_i - F_l and the Schur
   complement S = R^-T R^-1,

     J_i H^-1 J_j' = E^-1[l_i, l_j] + z_i' R R' z_j. */
#ifndef LS_CURVATURE_LEVELS_H
#define LS_CURVATURE_LEVELS_H

#include "model/predictor_factor.h"
#include "solve/curvature.h"

/* The dense side keeps a place for the intercept and for pinned columns, with zeros in R. */
typedef struct {
  ls_curvature base;
  const ls_factor *factor;
  ls_matrix x;
  /* The data part. */
  double *l2, *w;
  ls_matrix means, within; /* of x in each level, and the Gram matrix about them */
  /* With the strengths. */
  double *penalty; /* its diagonal */
  double *own, *q; /* 1 / (w + d), and q */
  double common;   /* 1 / (w'q) */
  ls_root *schur;
  ls_matrix root;     /* R */
  ls_matrix shrunken; /* F R */
  ls_matrix z;        /* Z R, if `has_z` */
  bool has_z;
} ls_levels_form;

/* Whether the predictor has a factor, whose columns each penalty treats alike beside a free
   intercept; and no cluster has more rows than H would have. */
bool ls_has_levels_form(const ls_problem *problem);
int ls_levels_side(const ls_problem *problem);
ls_curvature *ls_levels_curvature(const ls_problem *problem);

/* out = E^-1 v, which may be done in place. */
void ls_solve_levels(const ls_levels_form *self, const double *v, double *out);
/* The form's `contract`. */
void ls_contract_levels(ls_curvature *base, const double *u, double *forms, double *traces);

#endif
