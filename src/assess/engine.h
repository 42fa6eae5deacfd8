/* A problem with the machinery chosen for it, standing at one fit. */
#ifndef LS_ENGINE_H
#define LS_ENGINE_H

#include "assess/leave_out.h"
#include "solve/solver.h"

/* Where a penalty's strength meets the curvature of the loss. */
typedef struct {
  double typical; /* a likely choice */
  double lowest;  /* the weakest coordinate's curvature over its penalty */
  double highest; /* the sum of those ratios; 0 if nothing is penalized */
} ls_strength_scale;

typedef struct {
  const ls_problem *problem;
  ls_curvature *curvature;
  ls_solver *solver;
  ls_leave_out *leave_out;
  ls_point point;
  /* For a loss with `events`: the fully penalized fit, or until that is known, the start. */
  ls_point baseline;
  double relax; /* see assess/relaxation.h */
  double total_weight;
  double *row_losses;        /* scratch */
  const double *information; /* the diagonal of the loss's Hessian, at the start */
  double *ceiling;           /* per penalty, the strength that stands for Inf */
} ls_engine;

ls_engine *ls_new_engine(const ls_problem *problem, ls_curvature *curvature, ls_solver *solver,
                         ls_leave_out *leave_out);

/* For the penalties summed in these proportions. */
ls_strength_scale ls_find_strength_scale(const ls_engine *self, const double *proportions);

/* Moves the point to these strengths and, unless it is NULL, this theta. */
void ls_engine_place(ls_engine *self, const double *lambda, const double *theta);

/* Fits at these strengths, from `start` or else from where the engine stands. */
ls_status ls_engine_fit(ls_engine *self, const double *lambda, const double *start);

/* The loss's gradient at the baseline; 0 for a loss that has no `events`. */
void ls_baseline_gradient(const ls_engine *self, double *out);

/* To first order, the most that being left out adds to the loss of one entry of eta. */
double ls_largest_optimism(const ls_engine *self);

#endif
