#include "solve/solver_descent.h"
#include "linalg/line_search.h"

ls_descent ls_new_descent(const ls_problem *problem) {
  const size_t m = (size_t)problem->predictor->m;
  const size_t size = ls_eta_size(problem);
  return (ls_descent){.problem = problem,
                      .direction = ls_doubles(m),
                      .old_theta = ls_doubles(m),
                      .old_eta = ls_doubles(size),
                      .spare_l2 = ls_doubles(size * (size_t)problem->predictor->outputs)};
}

static double change_along(void *context, double length) {
  const ls_descent *self = context;
  const int m = self->problem->predictor->m;
  ls_copy(self->old_theta, self->point->theta, (size_t)m);
  if (length > 0.0) ls_axpy(length, self->direction, self->point->theta, m);
  if (length == 1.0 && self->end) ls_copy(self->end, self->point->theta, (size_t)m);
  return ls_objective_value(self->problem, self->point) - self->value;
}

/* The objective may end `slack` above what the fall asks for. */
static double backtrack(ls_descent *self, double fall, double slack) {
  ls_copy(self->point->theta, self->old_theta, (size_t)self->problem->predictor->m);
  const double least_fall = fmin(1e-3 * fmin(slack, fall), fall);
  const double length = ls_backtrack((ls_line){change_along, self, fall, 1e-4, slack, least_fall});
  if (length == 0.0) change_along(self, 0.0);
  self->value = self->point->loss + self->point->penalty;
  return length;
}

double ls_descend(ls_descent *self, double fall) {
  return backtrack(self, fall, LS_NOISE * fabs(self->value));
}

/* Whether eta has hardly moved, beside its size and the noise that a row's loss implies. */
static bool is_settled(const ls_descent *self) {
  const ls_loss *loss = self->problem->loss;
  const size_t size = ls_eta_size(self->problem);
  const double noise = sqrt(ls_descent_unit(self) / ls_max_abs(loss->w, (size_t)loss->n));
  return ls_max_gap(self->point->eta, self->old_eta, size) <=
         1e-4 * (ls_max_abs(self->old_eta, size) + noise);
}

bool ls_settle(ls_descent *self, double fall) {
  const size_t size = ls_eta_size(self->problem);
  ls_point *point = self->point;
  double *l2 = point->l2;
  ls_copy(point->eta, self->old_eta, size);
  point->l2 = self->spare_l2;
  backtrack(self, fall, ls_descent_unit(self));
  point->l2 = l2;
  return is_settled(self);
}
