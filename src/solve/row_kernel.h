/* What the forms of H with a side for each row share. For a linear predictor X, and penalties that
   sum to a diagonal D which is the same for every output, the active columns are split into the
   free ones F, where D is zero or faint, and the penalized ones P. */
#ifndef LS_ROW_KERNEL_H
#define LS_ROW_KERNEL_H

#include "solve/curvature.h"

typedef struct {
  const ls_problem *problem;
  ls_predictor *x; /* of one output */
  double *d;
  double *compliance; /* 1 / D on P, and 0 elsewhere */
  ls_index free;
  ls_matrix matrix; /* X_P D^-1 X_P', in its upper triangle */
  double log_det;   /* of D on P, for one output */
  /* More columns than rows were all but free, so D is stiffer than the objective's. That serves
     Newton's steps, but not leaving out. */
  bool damped;
  double *strengths; /* those that all this is for */
  ls_matrix *parts;  /* each penalty's matrix at a strength of 1, once it is needed; or NULL */
} ls_row_kernel;

ls_row_kernel ls_new_row_kernel(const ls_problem *problem);

bool ls_kernel_is_current(const ls_row_kernel *self, const double *lambda, ls_index active);

/* Moves to these strengths, and sets `active`. False if D has a negative entry: a wide H is then
   indefinite. It may take lasting memory. */
bool ls_kernel_update(ls_row_kernel *self, const ls_point *point, const double *lambda,
                      ls_index *active);

/* Square roots of weights, raised where they are too small to divide by. */
void ls_positive_roots(const double *weights, size_t count, double *roots);

/* Factors I + diag(roots) matrix diag(roots). */
ls_status ls_kernel_factor(const ls_row_kernel *self, const double *roots, ls_root *out);

/* The two ends of a solve, for all outputs: rows = X_P D^-1 v_P, with v_F set aside in `on_free`;
   and v_P = D^-1 (v_P - X_P' rows), with v_F put back. */
void ls_kernel_enter(const ls_row_kernel *self, const double *v, double *rows, double *on_free);
void ls_kernel_leave(const ls_row_kernel *self, const double *rows, const double *on_free,
                     double *v);

#endif
