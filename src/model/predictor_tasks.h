/* K tasks, each a linear predictor on its own rows.

   Task k has the slopes u_k + B a_k, where a_k is its row of `axes`. Independent
   ridges on the u_k and on the columns of B then give the tasks any covariance,
   singular ones too, and the penalty stays diagonal. Theta holds each task's
   intercept and u_k in turn, and then B. Where the intercepts are shrunk, they are
   deviations from a common level, which comes last. */
#ifndef LS_PREDICTOR_TASKS_H
#define LS_PREDICTOR_TASKS_H

#include "model/predictor.h"

typedef struct ls_tasks {
  ls_predictor base;
  int count;
  bool intercept;
  bool has_level; /* the intercepts are shrunk towards it */
  bool own;       /* false if there are no u_k */
  bool same_rows; /* every task has all the rows of x, as with a matrix response */
  ls_matrix x;    /* without an intercept, sorted by task */
  ls_matrix axes; /* K x r */
  ls_span *spans; /* each task's places in the sorted order */
  int *row;       /* the row at each place */
  /* Set by the constructor. */
  int *task, *place; /* of each row */
  ls_matrix slopes;  /* scratch, d x K */
  double *sorted;    /* scratch, one for each place */
} ls_tasks;

ls_predictor *ls_tasks_predictor(ls_tasks layout);

/* The tasks' covariance at unit strength: its K eigenvalues, and the vectors of the first. Those
   with no vector are equal. A value of 0 forbids a direction, and Inf leaves it unpenalized. */
typedef struct {
  ls_matrix vectors;
  double *values;
  double intercepts; /* their variance about the level; Inf if they are free */
} ls_task_shape;

/* The same shape, with all K vectors. */
ls_task_shape ls_complete_shape(ls_task_shape shape);

/* The tasks' own slopes carry a shape's least eigenvalue, and an axis is needed only where it
   has more. `diagonal` is the ridge that gives theta that covariance. */
typedef struct {
  bool own, has_level;
  ls_matrix axes;
  double *diagonal;
  int m;
} ls_task_layout;

/* For d features. Tasks on the same rows keep every axis, and have no slopes of their own. */
ls_task_layout ls_lay_out_tasks(ls_task_shape shape, int d, bool intercept, bool same_rows);

/* Task k's rows of a matrix shaped like x. */
static inline ls_matrix ls_task_rows(const ls_tasks *self, ls_matrix x, int k) {
  return self->same_rows ? x : ls_rows(x, self->spans[k]);
}

/* Positions in theta: task k's intercept, its u_k, B, and the level. */
static inline size_t ls_task_start(const ls_tasks *self, int k) {
  return (size_t)k * (size_t)(self->intercept + (self->own ? self->x.cols : 0));
}

static inline size_t ls_task_own(const ls_tasks *self, int k) {
  return ls_task_start(self, k) + self->intercept;
}

static inline ls_matrix ls_task_shared(const ls_tasks *self, double *theta) {
  return ls_view(theta + ls_task_start(self, self->count), self->x.cols, self->axes.cols);
}

static inline int ls_task_level(const ls_tasks *self) {
  return (int)ls_task_start(self, self->count) + self->x.cols * self->axes.cols;
}

/* The d x K slopes that theta stands for; and the transpose, added to theta. */
void ls_task_slopes(const ls_tasks *self, const double *theta, ls_matrix out);
void ls_task_add_dual(const ls_tasks *self, ls_matrix slopes, double *theta);

/* Each place's row of x times its task's slopes; and the transpose. */
void ls_task_products(const ls_tasks *self, ls_matrix x, ls_matrix slopes, double *sorted);
void ls_task_sums(const ls_tasks *self, ls_matrix x, const double *sorted, ls_matrix slopes);

#endif
