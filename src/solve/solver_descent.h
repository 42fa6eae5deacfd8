/* What the iterative solvers share: their scales, a line search and the last step. */
#ifndef LS_SOLVER_DESCENT_H
#define LS_SOLVER_DESCENT_H

#include "model/objective.h"

/* Rounding in the objective, as a share of it. */
static const double LS_NOISE = 1e-13;
/* Last steps that still move eta, after which the minimum is at infinity. */
enum { LS_RUNAWAY_STEPS = 6 };

/* What tolerances are shares of. `first`, an earlier value, keeps it from nearing zero. */
static inline double ls_loss_per_row(const ls_problem *problem, double value, double first) {
  return (fabs(value) + 1e-6 * first) / ls_row_count(problem);
}

typedef struct {
  const ls_problem *problem;
  ls_point *point;
  double value;      /* of the objective, at the point */
  double first;      /* as in ls_loss_per_row() */
  double *direction; /* the whole step in theta */
  const double *end; /* if set, where that step ends, which a sum would miss by rounding */
  double *old_theta, *old_eta, *spare_l2;
} ls_descent;

ls_descent ls_new_descent(const ls_problem *problem);

static inline double ls_descent_unit(const ls_descent *self) {
  return ls_loss_per_row(self->problem, self->value, self->first);
}

/* Backtracks along the direction, whose slope promises this fall. Returns the
   length taken; or 0, with the point as it was, if none helps. */
double ls_descend(ls_descent *self, double fall);

/* Takes a last step, too small for the objective to judge. Returns whether eta
   stayed put: where classes are separated it moves on while the loss is flat. The
   point keeps the l2 that H was built from, since 1 - l2 h needs the two to agree. */
bool ls_settle(ls_descent *self, double fall);

#endif
