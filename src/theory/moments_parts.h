/* The moments of rows that lie in parts. Q and G are sums over the parts, and once those are
   known, so is the bias. */
#ifndef LS_MOMENTS_PARTS_H
#define LS_MOMENTS_PARTS_H

#include "theory/moments.h"

/* Fills `out` with Q, G and b side by side, at theta, with each row's probability times
   1 + gradient' tilt. Its gradient is taken at the population's own optimum. */
typedef struct {
  void (*take)(void *context, const double *theta, const double *tilt, ls_matrix out);
  void *context;
} ls_moment_source;

ls_status ls_moments_of_parts(ls_moment_source source, ls_penalties penalties, int m,
                              const double *theta, const double *tilt, ls_moments **out);

/* One part's share, in the same layout: of Q and G or, given the `whole` of those, of b. The
   problem starts at the population's optimum. */
void ls_part_moments(const ls_problem *problem, const double *theta, const double *tilt,
                     const double *probability, ls_matrix whole, ls_matrix out);

#endif
