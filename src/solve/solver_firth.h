/* Firth's estimate, where its equations have several roots. */
#ifndef LS_SOLVER_FIRTH_H
#define LS_SOLVER_FIRTH_H

#include "solve/solver_adjusted.h"

/* As ls_solve_adjusted(), for a linear predictor. Of the roots that it finds, it keeps the one
   with the least Jeffreys objective: the loss less half the log determinant of the information. */
ls_status ls_solve_firth(const ls_problem *problem, ls_adjustment *adjustment, ls_point *point);

#endif
