/* Trials at the cost of a few passes over the data. The fit is real, but H stays as it
   was at a forecast's trial, and that trial's leverages are only rescaled. */
#ifndef LS_TUNER_REHEARSAL_H
#define LS_TUNER_REHEARSAL_H

#include "tune/tuner_forecast.h"

/* A ray like this one, which starts with its trial at `at`, and whose further trials are
   rehearsals. The engine must stand where the forecast was made, with single rows left out.
   NULL unless the loss is a sum over rows with one output. */
ls_ray *ls_new_rehearsals(const ls_ray *ray, int at, const ls_forecast *forecast);

/* Given a real trial where `engine` stands: the root sum of squares of what each row adds to
   the error of rehearsing it. Unlike their sum, it cannot be small by chance. */
double ls_rehearsal_scatter(const ls_ray *rehearsals, const ls_engine *engine);

#endif
