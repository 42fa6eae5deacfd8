/* H for tasks under diagonal penalties, never as one matrix.

   Centring each task's rows sets its intercept apart. What is left, the Hessian
   of the slopes, is held in one of three forms; each embeds ls_task_curvature.
   A common level borders all that with one more row and column. */
#ifndef LS_CURVATURE_TASKS_H
#define LS_CURVATURE_TASKS_H

#include "model/predictor_tasks.h"
#include "solve/curvature.h"

typedef struct ls_task_curvature ls_task_curvature;

/* A K x K matrix, as its diagonal part plus L L' for each of the `loads`. */
typedef struct {
  double *diagonal;
  ls_matrix loads[2];
} ls_task_moment;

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
  /* The first `loads` of ls_task_spread(), and over zeros its `diagonal`. */
  void (*spread)(ls_task_curvature *self, ls_task_moment *out);
  /* Intercepts that are shrunk are not set apart, but held like the slopes. */
  bool holds_intercepts;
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
  double pull; /* the intercepts' precision */
  /* With a level: the `move` in theta that best undoes a unit of it, what that leaves `undone` of
     each row's eta, and the Schur complement. */
  double *move, *undone, level_curvature;
  ls_status status;
  bool sets_apart; /* the intercepts */
  bool has_weights, form_has_data, has_slopes;
};

void ls_init_task_curvature(ls_task_curvature *self, const ls_problem *problem,
                            const ls_task_form *form);

/* Centres the rows under l2. Returns whether it differs from the last. */
bool ls_task_take_weights(ls_task_curvature *self, const double *l2);

/* The intercept's share of h for a row of task k. */
static inline double ls_task_mean_leverage(const ls_task_curvature *self, int k) {
  return self->sets_apart ? 1.0 / (self->totals[k] + self->pull) : 0.0;
}

/* The share of task k's mean row that its intercept does not absorb. */
static inline double ls_task_mean_share(const ls_task_curvature *self, int k) {
  return 1.0 / (1.0 + self->totals[k] / self->pull);
}

/* theta's slopes times `scale`, with a row for each task. */
ls_matrix ls_task_loads(const ls_tasks *tasks, const double *theta, double scale);

/* The K x K sums, over the features, of H^-1 between two tasks' slopes. Times
   the dispersion, it is what the posterior mean of Theta'Theta adds to the fit's. */
ls_task_moment ls_task_spread(ls_curvature *curvature);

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
