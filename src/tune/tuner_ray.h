/* Trials along one ray of strengths, t * shape, kept in order of t. */
#ifndef LS_TUNER_RAY_H
#define LS_TUNER_RAY_H

#include "tune/tuner.h"

enum { LS_RAY_CAPACITY = 256 };

typedef struct {
  ls_search *search;
  const double *shape;
  double *lambda, *start; /* scratch */
  int count;
  double t[LS_RAY_CAPACITY];
  const ls_trial *trial[LS_RAY_CAPACITY];
} ls_ray;

ls_ray *ls_new_ray(ls_search *search, const double *shape);

/* Tries t, starting from its neighbours' fits, and returns its position. The
   caller checks that there is room. */
int ls_ray_probe(ls_ray *self, double t);
int ls_ray_probe_from(ls_ray *self, double t, const double *start);

/* The position of the lowest value; of equals, the largest t. */
int ls_ray_best(const ls_ray *self);

static inline double ls_ray_value(const ls_ray *self, int at) {
  return self->trial[at]->score.value;
}

/* Closes in on the minimum beside position `at`, to `tolerance` in log t. */
void ls_ray_refine(ls_ray *self, int at, double tolerance);

/* Finds the minimum in a few trials by following forecasts, from a ray that has
   Inf and one finite trial. False, with the trials kept, if they cannot be
   trusted to have found the global one. */
bool ls_ray_follow_forecasts(ls_ray *ray, ls_reach reach, double tolerance);

#endif
