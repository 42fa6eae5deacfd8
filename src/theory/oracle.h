/* The asymptotic risk L(lambda) = lambda' A lambda / 2 - lambda' N of k
   penalties, and the strengths that follow from it. */
#ifndef LS_ORACLE_H
#define LS_ORACLE_H

#include "theory/moments.h"

typedef enum {
  LS_GOAL_RISK,  /* A^-1 N */
  LS_GOAL_STEIN, /* with Stein's correction for plugging in an estimate */
  LS_GOAL_BIAS   /* A^-1 r1' b, which best cancels the bias */
} ls_goal;

typedef struct {
  const ls_moments *moments;
  ls_matrix gradients; /* r1, a column for each penalty */
  ls_matrix shifts;    /* Q^-1 r1 */
  ls_matrix a;
  ls_root *root; /* of A */
  /* N = variance + 2 alignment - shared */
  double *variance;  /* tr(r2 V) */
  double *alignment; /* b' r1 */
} ls_oracle;

ls_oracle ls_new_oracle(const ls_moments *moments);

/* A penalty with no gradient costs nothing, so its strength is infinite. */
void ls_oracle_strengths(const ls_oracle *self, ls_goal goal, double *lambda);

/* L at these strengths. */
double ls_oracle_risk(const ls_oracle *self, const double *lambda);

/* What L gains because the strengths are estimated from the sample they are used
   on: E[influence * gradient]' Q^-1 r1. NaN if a strength is infinite. */
double ls_plugin_noise(const ls_oracle *self, ls_goal goal);

#endif
