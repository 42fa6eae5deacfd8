/* The search along one ray of strengths. It only makes trials: tune/choice.h chooses. */
#ifndef LS_WALK_H
#define LS_WALK_H

#include "tune/ray.h"

/* Lengths are in log t. Of each pair, the first is for small samples, whose criterion is rough,
   and the second for large ones. */
typedef struct {
  /* The first finite t, given a ray that has Inf, where the engine stands. */
  double (*first)(ls_ray *ray);
  double stride[2];
  double resolution[2]; /* to which a minimum is found */
  /* How far to go below the last trial that was near the best. With Inf the walk covers every
     strength; it is finite where weak strengths are dear, or cannot be believed. */
  double patience;
  double depth; /* the least t, as a share of the weakest strength that matters */
  bool forecasts;
} ls_walk;

void ls_walk_ray(ls_ray *ray, const ls_walk *settings);

/* Where a walk can begin: for a quadratic penalty, for one with corners, for a network, and for
   any other predictor that is not linear. */
double ls_typical_strength(ls_ray *ray);
double ls_entry_strength(ls_ray *ray);
double ls_collapsing_strength(ls_ray *ray);
double ls_stein_strength(ls_ray *ray);

/* Closes in on the minimum beside position `at`. */
void ls_refine_minimum(ls_ray *ray, int at, double resolution);

/* Closes in on the largest t whose cost is at most `limit`. */
void ls_refine_limit(ls_ray *ray, double limit);

/* Closes in on the weakest t that keeps to the rule's `max_size`, while that could be best. */
void ls_refine_size(ls_ray *ray);
/* Nats that a forecast must promise, to be worth another trial. */
static const double LS_NEGLIGIBLE_GAIN = 0.01;

/* Makes the trials that forecasts propose, from a ray that has Inf and one finite trial. Returns
   whether they leave nothing to gain at any strength. */
bool ls_follow_forecasts(ls_ray *ray);

#endif
