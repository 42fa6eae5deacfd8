/* H for tasks under diagonal penalties, never as one matrix.

   Centring each task's rows sets its intercept apart. What is left, the Hessian
   of the slopes, is held in one of three forms; each embeds ls_task_curvature. */
#ifndef LS_CURVATURE_TASKS_H
#define LS_CURVATURE_TASKS_H

#include "model/predictor_tasks.h"
#include "solve/curvature.h"

typedef struct ls_task_curvature ls_task_curvature;

typedef struct {
  const char *name;
  /* Takes in new `centred` rows and `weights`. */
  void (*take_data)(ls_task_curvature *self);
  /* Adds the slopes' share to the base's `log_det` and `rank`. */
  ls_status (*factor)(ls_task_curvature *self);
  /* Leaves the intercepts' entries alone. */
  void (*solve)(ls_task_curvature *self, double *v);
  /* Over zeros, each place's share of h from the slopes; or if true, 1 - l2 h. */
  bool (*leverages)(ls_task_curvature *self, double *out);
  /* See ls_task_spread(); `out` starts at zero, and its upper triangle will do. */
  void (*spread)(ls_task_curvature *self, ls_matrix out);
} ls_task_form;

struct ls_task_curvature {
  ls_curvature base;
  const ls_task_form *form;
  const ls_tasks *tasks;
  ls_matrix centred; /* shaped like the tasks' x */
  ls_matrix means;   /* d x K */
  double *weights;   /* l2 at each place */
  double *totals;    /* their sum in each task */
  double *lambda;    /* the strengths last factored */
  double *precision; /* the penalties' diagonal there; Inf where it pins */
  double *slack;
  ls_status status;
  bool has_weights, form_has_data, has_slopes;
};

void ls_init_task_curvature(ls_task_curvature *self, const ls_problem *problem,
                            const ls_task_form *form);

/* Centres the rows under l2. Returns whether it differs from the last. */
bool ls_task_take_weights(ls_task_curvature *self, const double *l2);

/* The intercept's share of h for a row of task k. */
static inline double ls_task_mean_leverage(const ls_task_curvature *self, int k) {
  return self->tasks->intercept ? 1.0 / self->totals[k] : 0.0;
}

/* The K x K sums, over the features, of H^-1 between two tasks' slopes. Times
   the dispersion, it is what the posterior mean of Theta'Theta adds to the fit's. */
void ls_task_spread(ls_curvature *curvature, ls_matrix out);

/* A d x d block for each task, and their Schur complement in B. Any loss. With
   axes, a penalty must pin all of a u_k or none of it. */
ls_curvature *ls_task_block_curvature(const ls_problem *problem);

/* n x n. For one penalty that is positive and alike for all features, and l2 >= 0.
   If l2 is constant, it pays to `decompose` once for every strength. */
ls_curvature *ls_task_kernel_curvature(const ls_problem *problem, bool decompose);

/* The axes of the features, crossed with those of the tasks. For squared loss on
   the same rows, orthonormal axes, no u_k, and a penalty alike for all features. */
ls_curvature *ls_task_kronecker_curvature(const ls_problem *problem);
/* Where that form's `leverages` leaves the slopes' share of h: rows by tasks' axes. */
ls_matrix ls_task_axis_leverages(const ls_curvature *curvature);

/* For one ridge: the cheapest of the three, the side of its largest matrix, and whether it is the
 * last. */
ls_curvature *ls_tasks_curvature(const ls_problem *problem);
int ls_tasks_side(const ls_problem *problem);
bool ls_has_kronecker_form(const ls_problem *problem);

#endif
