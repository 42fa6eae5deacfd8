/* A joint model of x and two classes whose conditional is logistic regression.

   Features, each some consecutive columns, are independent given the class. Once
   the parameters that only describe x are profiled out, a feature keeps its
   sample moments, and the mean of -log p(x, y) is, up to a constant,

     max over pi of [theta_0 pi + entropy(pi) + sum_f phi_f(pi, theta_f)] - theta' mean(y x)

   where pi is the share of class 1, and phi is the most that theta' E[y x] less
   the feature's information about y can be. Each kind of feature embeds
   ls_feature as its first member. */
#ifndef LS_PENALTY_GENERATIVE_H
#define LS_PENALTY_GENERATIVE_H

#include "linalg/scalar.h"
#include "model/objective.h"

/* The rows that a feature is fitted to. */
typedef struct {
  ls_matrix x;
  const double *y, *share; /* the shares sum to 1 */
  ls_chance prior;         /* of class 1 */
} ls_sample;

/* Vectors with an entry for each of a feature's columns. */
typedef struct {
  double *observed; /* mean(y x) in the sample */
  double *best;     /* theta in the generative fit */
  double *expected; /* E[y x], the gradient of phi in theta */
  double *drift;    /* its derivative in pi */
} ls_feature_vectors;

/* phi and two derivatives in pi. */
typedef struct {
  double value, slope, bend;
} ls_profile;

typedef struct ls_feature ls_feature;
struct ls_feature {
  /* Takes a theta, which must stay alive. The rest work at that theta. */
  void (*place)(ls_feature *self, const double *theta);
  /* Also fills in `expected` and `drift`. The rest work at this prior. */
  ls_profile (*profile)(ls_feature *self, ls_chance prior);
  /* out += strength * the Hessian of phi in theta */
  void (*add_hessian)(const ls_feature *self, double strength, ls_matrix out);
  /* As the sample moves towards each of these rows: the change in `expected`,
     written to `out`, and in the slope, added to `slopes`. */
  void (*influence)(const ls_feature *self, ls_span rows, ls_matrix out, double *slopes);
  /* The multiple of x x' that a row brings to that Hessian; 0 if it has no such form. */
  double row_curvature;
};

/* Each constructor fills in `observed` and `best`. */

/* Normal in each class, with one covariance. */
ls_feature *ls_normal_feature(ls_sample sample, ls_feature_vectors vectors);
/* One more level than columns; `level` has each row's. */
ls_feature *ls_categorical_feature(ls_sample sample, const int *level, ls_feature_vectors vectors);

typedef struct {
  ls_span columns;
  const int *level; /* NULL for a normal feature */
} ls_feature_plan;

/* For a dense design whose first column is the intercept. */
ls_penalty *ls_generative_penalty(const ls_problem *problem, const ls_feature_plan *plans,
                                  int count);

#endif
