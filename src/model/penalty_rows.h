/* Penalties that are means over the problem's own rows, and so share the loss's
   noise. They need a predictor with one output. */
#ifndef LS_PENALTY_ROWS_H
#define LS_PENALTY_ROWS_H

#include "model/objective.h"

typedef struct ls_row_terms {
  const double *share; /* of each row in the mean */
  /* out = each row's own gradient less r1, a row for each. Returns c if a row's
     own Hessian is, in the main, c times J_i' J_i; otherwise 0. */
  double (*influence)(ls_penalty *self, const double *theta, ls_span rows, ls_matrix out);
  /* The same penalty, where the rows have these probabilities. */
  ls_penalty *(*in_population)(const ls_penalty *self, const double *probability);
} ls_row_terms;

/* out = what each row adds to the gradient of the penalties, less its share of
   the mean. Returns the sum of their c, each times its strength. */
double ls_penalty_scores(const ls_problem *problem, const ls_point *point, ls_span rows,
                         ls_matrix out);

#endif
