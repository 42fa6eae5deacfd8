/* Trials along one ray of strengths, t times some proportions, kept in order of t. */
#ifndef LS_RAY_H
#define LS_RAY_H

#include "tune/record.h"

enum { LS_RAY_CAPACITY = 256 };

typedef struct {
  ls_record *record;
  const double *proportions;
  double *lambda, *start; /* scratch */
  const ls_trial *first;  /* the first that was tried with a finite t */
  int count;
  double t[LS_RAY_CAPACITY];
  const ls_trial *trial[LS_RAY_CAPACITY];
} ls_ray;

ls_ray *ls_new_ray(ls_record *record, const double *proportions);

/* Tries t, starting from its neighbours' fits, and returns its position. The
   caller checks that there is room. */
int ls_ray_probe(ls_ray *self, double t);
int ls_ray_probe_from(ls_ray *self, double t, const double *start);

/* The position of the lowest cost; of equals, the largest t. */
int ls_ray_best(const ls_ray *self);

static inline double ls_ray_cost(const ls_ray *self, int at) { return self->trial[at]->cost; }

#endif
