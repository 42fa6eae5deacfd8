/* A factored symmetric matrix H, seen as a root R with H^-1 = R R'.

   A Cholesky factor serves when H is clearly positive definite. Otherwise H^-1
   stands for the pseudo-inverse of |H|, so that a Newton step still descends. */
#ifndef LS_LINALG_ROOT_H
#define LS_LINALG_ROOT_H

#include "linalg/linalg.h"

typedef struct {
  ls_matrix factor; /* U with H = U'U, or R itself */
  enum { LS_CHOLESKY, LS_INVERSE_CHOLESKY, LS_FULL_ROOT } form;
  double *diagonal, *work;
  double log_det; /* over the directions kept */
  double noise;   /* about the relative error that rounding leaves in H^-1 */
  /* On a unit diagonal, a squared pivot or an eigenvalue below this is rounding. The owner
     of an H that is less exact than its digits may raise it. */
  double negligible;
  int rank;
} ls_root;

ls_root *ls_new_root(int capacity);

/* The matrix to fill with H, in its upper triangle, before ls_root_factor(). */
ls_matrix ls_root_reset(ls_root *root, int size);

/* LS_SINGULAR and LS_INDEFINITE leave a usable root; LS_NOT_FINITE does not. */
ls_status ls_root_factor(ls_root *root);

/* v = H^-1 v */
void ls_root_solve(const ls_root *root, double *v);

/* rows = rows R, so that inner products of rows become x' H^-1 x. */
void ls_root_whiten(ls_root *root, ls_matrix rows);

/* a = R' a R, for a symmetric a in both triangles. */
void ls_root_whiten_form(ls_root *root, ls_matrix a);

/* R itself, as a view that lasts until the next reset. */
ls_matrix ls_root_matrix(ls_root *root);

/* columns = R columns, for a root of full rank. */
void ls_root_color(ls_root *root, ls_matrix columns);

/* out = H^-1, both triangles. */
void ls_root_inverse(ls_root *root, ls_matrix out);

#endif
