/* Telling a minimum from a loss that falls for ever. */
#ifndef LS_SOLVER_SEPARATION_H
#define LS_SOLVER_SEPARATION_H

#include "model/objective.h"

/* Every row is classed beyond doubt, and no penalty is holding the fit back. */
bool ls_is_separated(const ls_problem *problem, const ls_point *point);

/* For an H that lost a direction during a fit. If that is because its rows lost their weight,
   the steps could not see it: those rows are fitted beyond doubt, or else badly overshot. */
ls_status ls_explain_lost_rank(const ls_problem *problem, const ls_point *point);

#endif
