/* A forecast, corrected by its errors at rehearsals, and they by theirs at real trials. */
#ifndef LS_TUNER_CORRECTION_H
#define LS_TUNER_CORRECTION_H

#include "tune/tuner_forecast.h"

enum { LS_NODES = 3 };
/* In log t, the least gap between two trials that still shows a slope. */
static const double LS_LEAST_GAP = 0.003;

typedef struct {
  double t, edf, error;
} ls_node;

/* The errors at the latest trials of one ray, as a polynomial in the forecast's edf. */
typedef struct {
  ls_ray *ray;
  int count;
  ls_node nodes[LS_NODES];
} ls_correction;

typedef struct {
  ls_forecast forecast;
  ls_correction rehearsed, real; /* the first has no ray if there can be no rehearsals */
  const ls_trial *latest;        /* of either kind */
  double latest_t;
} ls_guide;

double ls_corrected(const ls_guide *self, double log_t);

/* Takes in the error at this position of `own`, which is one of the guide's two. */
void ls_learn_from(const ls_guide *self, ls_correction *own, int at);

/* The log t of the lowest point within `width` of `center`. */
double ls_downhill(const ls_guide *self, double center, double width);

/* Whether the latest trial has a neighbour within `near`, which shows the slope there. */
bool ls_knows_slope(const ls_correction *self, double near);

#endif
