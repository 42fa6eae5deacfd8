/* The quadratic model of a loss from one pass, as a least-squares problem with a row for each
   coefficient. The usual engine minimises it at any strengths, and the pass's sums score it. */
#ifndef LS_SURROGATE_H
#define LS_SURROGATE_H

#include "assess/sums.h"
#include "tune/plan.h"

/* Where a pass was taken, and what it found. */
typedef struct {
  double *theta, *lambda;
  ls_sums sums;
  bool is_assessed;
} ls_anchor;

ls_anchor ls_new_anchor(const ls_problem *whole);
void ls_copy_anchor(const ls_problem *whole, const ls_anchor *from, ls_anchor *to);

typedef struct {
  const ls_problem *whole; /* has the loss's declarations and the penalties, but not the rows */
  ls_engine *engine;
  ls_anchor anchor;
  ls_anchor baseline; /* the fully penalized fit, or until that is known, the start */
} ls_surrogate;

ls_surrogate *ls_new_surrogate(const ls_problem *whole, ls_request request, const ls_anchor *start);

/* Takes the model from another pass. */
void ls_move_surrogate(ls_surrogate *self, const ls_anchor *anchor);

/* v' H v, for the Hessian in these sums. */
double ls_squared_length(ls_sums sums, const double *v);

/* The loss's gradient at the engine's fit. */
void ls_surrogate_gradient(const ls_surrogate *self, double *out);

/* Of the engine's fit. It is that of the rows if the fit is at an assessed anchor, and otherwise a
   forecast. */
ls_score ls_surrogate_score(ls_surrogate *self, ls_criterion criterion);

#endif
