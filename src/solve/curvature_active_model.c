/* The quadratic model of an objective with corners, and the coordinates that are worth having in
   it. */
#include "solve/curvature_active.h"

#include <stdlib.h>

ls_lasso_quadratic ls_lasso_model(const ls_active *self, const ls_point *point, ls_index set,
                                  ls_matrix hessian, double damping) {
  const ls_penalty *penalty = ls_active_penalty(self);
  const ls_lasso_quadratic model = ls_new_lasso_quadratic(hessian);
  for (int at = 0; at < set.count; at++) {
    model.kink[at] = ls_kink_at(penalty, point->lambda[0], set.at[at]);
    model.ridge[at] = ls_finite_strength(point) * penalty->diagonal[set.at[at]];
    model.damping[at] = damping * fabs(ls_column(hessian, at)[at]);
  }
  ls_gather(point->theta, set, model.x);
  ls_gather(self->gradient, set, model.gradient);
  return model;
}

typedef struct {
  double violation;
  int group, coordinate;
} candidate;

static int by_violation(const void *a, const void *b) {
  const candidate *left = a, *right = b;
  if (left->violation != right->violation) return left->violation < right->violation ? 1 : -1;
  if (left->group != right->group) return left->group - right->group;
  return left->coordinate - right->coordinate;
}

static int by_number(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

/* Lowering the bar in stages leaves few to sort. What is pinned never passes it. */
static int find_candidates(const ls_active *self, int size, candidate *out) {
  const ls_corners *corners = ls_active_penalty(self)->corners;
  int count = 0;
  for (int stage = 0; count < size && stage <= 5; stage++) {
    const double bar = stage < 5 ? -0.2 * stage : -INFINITY;
    count = 0;
    for (int j = 0; j < corners->m; j++) {
      if (self->violation[j] > bar)
        out[count++] = (candidate){self->violation[j], corners->group ? corners->group[j] : 0, j};
    }
  }
  return count;
}

void ls_nearest_to_support(const ls_active *self, int size, ls_index *out) {
  const void *mark = ls_scratch_mark();
  candidate *sorted = ls_alloc((size_t)self->base.problem->predictor->m, sizeof(candidate));
  const int count = find_candidates(self, size, sorted);
  qsort(sorted, (size_t)count, sizeof(candidate), by_violation);
  int taken = count < size ? count : size;
  while (taken < count && sorted[taken].group > 0 && sorted[taken].group == sorted[taken - 1].group)
    taken++;
  for (int at = 0; at < taken; at++) out->at[at] = sorted[at].coordinate;
  out->count = taken;
  qsort(out->at, (size_t)taken, sizeof(int), by_number);
  ls_scratch_release(mark);
}
