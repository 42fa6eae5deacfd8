/* The tasks' posterior under one shape: a step in learning that shape. */
#ifndef LS_THEORY_TASK_POSTERIOR_H
#define LS_THEORY_TASK_POSTERIOR_H

#include "solve/curvature_tasks.h"
#include "tune/search.h"

typedef struct {
  ls_problem problem; /* tasks in any layout, with single rows for units */
  ls_request request;
  double unit_weight; /* of one observation, so that scaling all weights changes nothing */
  int side;           /* the largest that a plan has asked for */
  int steps;
  /* Told of each step, to show progress. May be NULL. */
  void (*report)(void *listener, int count);
  void *listener;
} ls_task_learner;

/* An engine for the tasks laid out in this shape; NULL if its `side` is too large. */
ls_engine *ls_task_engine(ls_task_learner *self, ls_task_shape shape, ls_plan *plan);

typedef struct {
  /* They sum to the posterior mean of Theta'Theta, over the dispersion. */
  ls_task_moment squares, spread;
  /* For each of the shape's vectors, and then for the other directions together: the `squares`
     along it, and the degrees of freedom that its slopes use. */
  double *squared, *used;
  double intercepts; /* MacKay's update of their variance */
  double evidence;   /* the log marginal likelihood, up to a constant */
} ls_task_posterior;

/* False if there is no fit, or it leaves nothing to explain. */
bool ls_find_task_posterior(ls_task_learner *self, ls_task_shape shape, ls_task_posterior *out);

/* The dispersion, and the data's part of the negative log evidence, up to a constant. */
typedef struct {
  double dispersion, misfit;
} ls_task_noise;

/* For this objective, with so many `free` coefficients. */
ls_task_noise ls_find_task_noise(const ls_task_learner *self, double objective, int free);

/* out += V' moment V, in the upper triangle. */
void ls_add_projected_moment(ls_task_moment moment, ls_matrix v, ls_matrix out);
double ls_moment_trace(ls_task_moment moment);

double ls_summed_squares(ls_matrix a);
double ls_intercept_squares(const ls_tasks *tasks, const double *theta);

#endif
