/* Proximal steps on one group at a time always descend, and find which groups are zero, but crawl.
   Between them come Newton steps, each of which is a plain lasso on the straightened problem. */
#include "linalg/lasso_groups.h"

enum { MOST_ROUNDS = 50, SWEEPS = 3, HALVINGS = 12 };
/* A round that adds less than this share to the fall so far is the last. */
static const double LAST_GAIN = 1e-3;

ls_groups ls_find_groups(const int *label, ls_index chosen) {
  int most = 0;
  for (int at = 0; at < chosen.count; at++)
    if (label[chosen.at[at]] > most) most = label[chosen.at[at]];
  int *number = ls_alloc((size_t)most + 1, sizeof(int)); /* of each label's group, from 1 */
  int *group = ls_all(chosen.count).at;
  ls_groups self = {0, ls_alloc((size_t)chosen.count + 2, sizeof(int)), ls_all(chosen.count).at};
  for (int at = 0; at < chosen.count; at++) {
    const int own = label[chosen.at[at]];
    if (own == 0 || number[own] == 0) number[own] = ++self.count;
    group[at] = number[own];
    self.first[group[at] + 1]++;
  }
  for (int g = 1; g <= self.count; g++) self.first[g + 1] += self.first[g];
  for (int at = 0; at < chosen.count; at++) self.member[self.first[group[at]]++] = at;
  return self;
}

double ls_group_length(const double *x, ls_index members) {
  double squares = 0.0;
  for (int i = 0; i < members.count; i++) squares += x[members.at[i]] * x[members.at[i]];
  return sqrt(squares);
}

double ls_length_change(const double *from, const double *to, ls_index members) {
  double change = 0.0;
  for (int i = 0; i < members.count; i++) {
    const int j = members.at[i];
    change += (to[j] - from[j]) * (to[j] + from[j]);
  }
  return change == 0.0 ? 0.0
                       : change / (ls_group_length(from, members) + ls_group_length(to, members));
}

void ls_reflect_rows(ls_frame frame, ls_matrix rows) {
  const void *mark = ls_scratch_mark();
  double *along = ls_doubles((size_t)rows.rows);
  for (int g = 0; g < frame.groups.count; g++) {
    const ls_index own = ls_members(frame.groups, g);
    ls_fill(along, 0.0, (size_t)rows.rows);
    for (int i = 0; i < own.count; i++)
      ls_axpy(frame.normal[own.at[i]], ls_column(rows, own.at[i]), along, rows.rows);
    for (int i = 0; i < own.count; i++)
      ls_axpy(-2.0 * frame.normal[own.at[i]], along, ls_column(rows, own.at[i]), rows.rows);
  }
  ls_scratch_release(mark);
}

/* The unit normal of the reflection that takes `lead` to the group's first axis. Returns where
   on that axis it lands. */
static double find_normal(const double *lead, ls_index own, double *normal) {
  const double landing = -copysign(ls_group_length(lead, own), lead[own.at[0]]);
  for (int i = 0; i < own.count; i++) normal[own.at[i]] = lead[own.at[i]];
  normal[own.at[0]] -= landing;
  const double length = ls_group_length(normal, own);
  for (int i = 0; length > 0.0 && i < own.count; i++) normal[own.at[i]] /= length;
  return landing;
}

static void straighten_group(const ls_lasso_quadratic *q, ls_index own, double *normal) {
  const bool is_zero = ls_group_length(q->x, own) == 0.0;
  const double landing = find_normal(is_zero ? q->gradient : q->x, own, normal);
  q->x[own.at[0]] = is_zero ? 0.0 : landing;
  for (int i = 1; i < own.count; i++) {
    const int j = own.at[i];
    q->x[j] = 0.0;
    q->ridge[j] = is_zero ? 0.0 : q->kink[j].weight / fabs(landing);
    q->kink[j] = is_zero ? (ls_kink){0.0, 0.0, 0.0} : (ls_kink){0.0, -INFINITY, INFINITY};
  }
}

ls_frame ls_straighten(ls_lasso_quadratic problem, ls_groups groups) {
  const int size = problem.hessian.cols;
  const ls_frame frame = {groups, ls_doubles((size_t)size)};
  if (groups.count == 0) return frame;
  for (int j = 0; j < size; j++) {
    ls_column(problem.hessian, j)[j] += problem.ridge[j] + problem.damping[j];
    problem.gradient[j] += problem.ridge[j] * problem.x[j];
    problem.ridge[j] = problem.damping[j] = 0.0;
  }
  for (int g = 0; g < groups.count; g++)
    straighten_group(&problem, ls_members(groups, g), frame.normal);
  ls_reflect_rows(frame, ls_view(problem.gradient, 1, size));
  ls_reflect_rows(frame, problem.hessian);
  ls_transpose(problem.hessian);
  ls_reflect_rows(frame, problem.hessian);
  return frame;
}

typedef struct {
  ls_lasso_quadratic q; /* its gradient follows x, and includes the ridge */
  ls_groups groups;
  double *bound; /* on each group's curvature */
  double *last_x, *last_gradient, *target;
} descent;

/* Gershgorin's. */
static double curvature_bound(const ls_lasso_quadratic *q, ls_index own) {
  double bound = 0.0;
  for (int i = 0; i < own.count; i++) {
    double sum = q->ridge[own.at[i]] + q->damping[own.at[i]];
    for (int k = 0; k < own.count; k++) sum += fabs(ls_column(q->hessian, own.at[i])[own.at[k]]);
    bound = fmax(bound, sum);
  }
  return bound;
}

static void sweep(const descent *self) {
  const ls_lasso_quadratic *q = &self->q;
  double *pull = self->target;
  for (int g = 0; g < self->groups.count; g++) {
    const ls_index own = ls_members(self->groups, g);
    for (int i = 0; i < own.count; i++)
      pull[own.at[i]] = self->bound[g] * q->x[own.at[i]] - q->gradient[own.at[i]];
    const double length = ls_group_length(pull, own);
    const double kept = ls_shrink(q->kink[own.at[0]], length, self->bound[g]);
    for (int i = 0; i < own.count; i++)
      ls_move_coordinate(q, own.at[i], kept > 0.0 ? pull[own.at[i]] / length * kept : 0.0);
  }
}

/* The fall since the last call to remember(). */
static double fall(const descent *self) {
  const ls_lasso_quadratic *q = &self->q;
  double rise = 0.0;
  for (int j = 0; j < q->hessian.cols; j++)
    rise += 0.5 * (q->gradient[j] + self->last_gradient[j]) * (q->x[j] - self->last_x[j]);
  for (int g = 0; g < self->groups.count; g++) {
    const ls_index own = ls_members(self->groups, g);
    rise += q->kink[own.at[0]].weight * ls_length_change(self->last_x, q->x, own);
  }
  return -rise;
}

static void remember(const descent *self) {
  ls_copy(self->q.x, self->last_x, (size_t)self->q.hessian.cols);
  ls_copy(self->q.gradient, self->last_gradient, (size_t)self->q.hessian.cols);
}

/* A group that the step takes to zero, or across it, loses its other axes too. */
static bool aim(const descent *self) {
  const int size = self->q.hessian.cols;
  const void *mark = ls_scratch_mark();
  const ls_lasso_quadratic plain = ls_reorder_quadratic(self->q, ls_all(size));
  for (int j = 0; j < size; j++) plain.gradient[j] -= plain.ridge[j] * plain.x[j];
  const ls_frame frame = ls_straighten(plain, self->groups);
  const double *before = ls_clone(plain.x, (size_t)size);
  const bool solved = ls_minimise_quadratic(plain);
  for (int g = 0; g < self->groups.count; g++) {
    const ls_index own = ls_members(self->groups, g);
    if (plain.x[own.at[0]] * before[own.at[0]] > 0.0) continue;
    for (int i = 1; i < own.count; i++) plain.x[own.at[i]] = 0.0;
  }
  ls_reflect_rows(frame, ls_view(plain.x, 1, size));
  ls_copy(plain.x, self->target, (size_t)size);
  ls_scratch_release(mark);
  return solved;
}

/* Backtracks from the target, and returns the fall. */
static double step(const descent *self) {
  remember(self);
  for (int halving = 0; halving <= HALVINGS; halving++) {
    const double length = halving < HALVINGS ? ldexp(1.0, -halving) : 0.0;
    for (int j = 0; j < self->q.hessian.cols; j++)
      ls_move_coordinate(&self->q, j, length * self->target[j] + (1.0 - length) * self->last_x[j]);
    const double gain = fall(self);
    if (gain > 0.0) return gain;
  }
  return 0.0;
}

bool ls_minimise_grouped(ls_lasso_quadratic problem, ls_groups groups) {
  const size_t size = (size_t)problem.hessian.cols;
  const descent self = {problem,          groups,           ls_doubles((size_t)groups.count),
                        ls_doubles(size), ls_doubles(size), ls_doubles(size)};
  for (size_t j = 0; j < size; j++) problem.gradient[j] += problem.ridge[j] * problem.x[j];
  for (int g = 0; g < groups.count; g++)
    self.bound[g] = curvature_bound(&problem, ls_members(groups, g));
  double total = 0.0;
  for (int round = 0; round < MOST_ROUNDS; round++) {
    ls_allow_interrupt();
    remember(&self);
    for (int count = 0; count < SWEEPS; count++) sweep(&self);
    double gain = fall(&self);
    if (!aim(&self)) return false;
    gain += step(&self);
    total += gain;
    if (!(gain > LAST_GAIN * total)) break;
  }
  return true;
}
