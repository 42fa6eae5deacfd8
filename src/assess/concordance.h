/* Harrell's pairs: a row that fails, and one that survives that time. */
#ifndef LS_CONCORDANCE_H
#define LS_CONCORDANCE_H

#include "model/loss_risk_sets.h"

/* For each row, the weight of the pairs that it is in; and its `lead`, the weight of those in which
   the row that fails has the higher rank, less those in which it has the lower. A pair's weight is
   the product of its rows'. Ranks run from 0 to below n. */
void ls_count_pairs(ls_stays stays, const double *w, const int *rank, double *pairs, double *lead);

#endif
