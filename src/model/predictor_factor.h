/* eta = X beta + F gamma: dense columns that start with the intercept, and then a factor's. */
#ifndef LS_PREDICTOR_FACTOR_H
#define LS_PREDICTOR_FACTOR_H

#include "design/factor.h"
#include "model/predictor.h"

typedef struct ls_factor_design {
  ls_predictor *dense;
  ls_factor factor;
} ls_factor_design;

ls_predictor *ls_factor_predictor(ls_matrix dense, ls_factor factor);

#endif
