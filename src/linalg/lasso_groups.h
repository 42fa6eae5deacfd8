/* The quadratic of linalg/lasso.h, with a kink in the length of each group of coordinates in place
   of one in each coordinate. A group's kinks are all alike, and have no bounds. */
#ifndef LS_LINALG_LASSO_GROUPS_H
#define LS_LINALG_LASSO_GROUPS_H

#include "linalg/lasso.h"

/* Group g has the coordinates member[first[g]] to member[first[g + 1] - 1]. */
typedef struct {
  int count;
  int *first, *member;
} ls_groups;

/* The groups among the `chosen` coordinates, by their positions there. Coordinates with the same
   positive label form one, and any with the label 0 is alone. */
ls_groups ls_find_groups(const int *label, ls_index chosen);

static inline ls_index ls_members(ls_groups groups, int g) {
  return (ls_index){groups.member + groups.first[g], groups.first[g + 1] - groups.first[g]};
}

double ls_group_length(const double *x, ls_index members);
/* The length of `to` less that of `from`, without cancellation. */
double ls_length_change(const double *from, const double *to, ls_index members);

/* A Householder reflection for each group. With no groups it is the identity. */
typedef struct {
  ls_groups groups;
  double *normal;
} ls_frame;

/* Turns the problem, in place, into a plain lasso that agrees with it to second order at x. Each
   group gets one axis along itself, which has the kink. Its other axes have the curvature of the
   length. A group at zero gets the axis down which it would enter, and the others are held. */
ls_frame ls_straighten(ls_lasso_quadratic problem, ls_groups groups);

/* Takes each row to the frame's axes, or back from them. */
void ls_reflect_rows(ls_frame frame, ls_matrix rows);

/* As ls_minimise_quadratic(). */
bool ls_minimise_grouped(ls_lasso_quadratic problem, ls_groups groups);

#endif
