/* Leaving out a block of eta at once: a row's several outputs, or a cluster. */
#ifndef LS_LEAVE_OUT_BLOCKS_H
#define LS_LEAVE_OUT_BLOCKS_H

#include "assess/leave_out.h"

/* The Jacobian of these rows: all their first outputs, then their second, and so on. */
void ls_read_unit(ls_predictor *predictor, ls_index rows, ls_index active, ls_matrix out);

/* Any number of outputs. Clusters need a curvature that has a `root`, or gives `block`s. */
ls_leave_out *ls_leave_out_blocks(const ls_problem *problem);

/* The steps themselves, for a loss that brings its own rows. */
typedef struct ls_stepper ls_stepper;
ls_stepper *ls_new_stepper(const ls_problem *problem);

/* Each takes eta, l1 and l2 from the point, and fills in `out`. The first is for units of one row,
   given their leverages. The second is given rows J and a root of H, or no root if they are
   whitened already. */
void ls_step_rows(ls_stepper *self, const ls_point *point, const double *h, ls_leave_out *out);
void ls_step_clusters(ls_stepper *self, const ls_point *point, ls_predictor *rows, ls_index active,
                      ls_root *root, ls_leave_out *out);

/* The problem's loss must be Cox's. Its curvature must have a `root`, or be reduced or iterative.
 */
ls_leave_out *ls_leave_out_cox(const ls_problem *problem);

#endif
