/* What a penalty with corners supplies, beside its diagonal. It is then the problem's only penalty,
   and solve/solver_proximal.c needs to know nothing more of it. */
#ifndef LS_CORNERS_H
#define LS_CORNERS_H

#include "linalg/lasso_groups.h"
#include "model/penalty.h"

/* What a search is to vary besides the strength, and where it must stop. */
typedef struct {
  const int *variable; /* that each coordinate belongs to, from 1; or 0. NULL if none is counted */
  int max_size;        /* the most variables that may be kept; 0 for no limit */
  const double *relax; /* shares to try: see assess/relaxation.h */
  int relaxations;
  ls_penalty *alternative; /* the next to try in this one's place, or NULL */
} ls_selection;

/* Empty for a smooth penalty. */
ls_selection ls_selection_of(ls_penalties set);

/* The number of variables with a coordinate that is not zero. */
int ls_count_variables(ls_penalties set, const double *theta);

typedef struct ls_corners ls_corners;
struct ls_corners {
  int m;
  ls_kink *kink;    /* of each coordinate, or of the length of its group, at a strength of 1 */
  const int *group; /* labels for ls_find_groups(); NULL if each coordinate is alone */
  bool selects;     /* some kink has a weight */
  bool has_bounds;
  bool is_given; /* the active set is fixed by the bounds, and no unit can change it */
  ls_selection selection;
  /* The corners' part of r at `to`, less that at `from`, without cancellation. */
  double (*rise)(const ls_corners *self, const double *from, const double *to);
  /* The active set. out = +Inf for a coordinate that no corner holds. For the others, their slope
     beyond what the corner can hold, as a share of that: above 0 is a KKT violation. */
  void (*violations)(const ls_penalty *penalty, double strength, const double *theta,
                     const double *gradient, double *out);
  /* out += strength * the Hessian on the active set, in both triangles. NULL if that is zero. */
  void (*add_hessian)(const ls_corners *self, double strength, const double *theta, ls_index active,
                      ls_matrix out);
  /* The proximal map in the metric of a quadratic model on these coordinates. */
  bool (*proximal_map)(const ls_corners *self, ls_index set, ls_lasso_quadratic model);
};

/* r = sum_j (weight_j |theta_j| + diagonal_j theta_j^2 / 2) */
ls_penalty *ls_lasso_penalty(int m, const double *weight, const double *diagonal);

/* The same with the length of each group in place of |theta_j|. A group has one weight. */
ls_penalty *ls_group_penalty(int m, const double *weight, const double *diagonal, const int *group);

/* Confines a lasso, or a ridge with no target, to bounds that hold 0. */
void ls_bound_penalty(ls_penalty *self, const double *lower, const double *upper);

/* An infinite strength pins whatever is penalized. */
static inline ls_kink ls_kink_at(const ls_penalty *penalty, double strength, int j) {
  const ls_kink kink = penalty->corners->kink[j];
  if (isfinite(strength)) return (ls_kink){strength * kink.weight, kink.lower, kink.upper};
  return ls_is_penalized(penalty, j) ? (ls_kink){0.0, 0.0, 0.0} : kink;
}

/* The groups in a set of coordinates: none, if each is alone. */
static inline ls_groups ls_corner_groups(const ls_corners *self, ls_index set) {
  return self->group ? ls_find_groups(self->group, set) : (ls_groups){0, NULL, NULL};
}

#endif
