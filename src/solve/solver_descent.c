#include "solve/solver_descent.h"

enum { HALVINGS = 60 };

ls_descent ls_new_descent(const ls_problem *problem) {
  const size_t m = (size_t)problem->predictor->m;
  const size_t size = ls_eta_size(problem);
  return (ls_descent){.problem = problem,
                      .direction = ls_doubles(m),
                      .old_theta = ls_doubles(m),
                      .old_eta = ls_doubles(size),
                      .spare_l2 = ls_doubles(size * (size_t)problem->predictor->outputs)};
}

/* The objective may end `slack` above what the fall asks for. */
static double backtrack(ls_descent *self, double fall, double slack) {
  const int m = self->problem->predictor->m;
  double *theta = self->point->theta;
  double length = 1.0;
  ls_copy(theta, self->old_theta, (size_t)m);
  for (int attempt = 0; attempt < HALVINGS; attempt++) {
    ls_axpy(length, self->direction, theta, m);
    const double value = ls_objective_value(self->problem, self->point);
    if (value <= self->value - 1e-4 * length * fall + slack) {
      self->value = value;
      return length;
    }
    ls_copy(self->old_theta, theta, (size_t)m);
    const double parabola = 0.5 * length * fall / (value - self->value + length * fall);
    length *= isfinite(value) ? fmax(0.1, fmin(0.5, parabola)) : 0.5;
    if (length * fall < 1e-3 * fmin(slack, fall)) break;
  }
  ls_objective_value(self->problem, self->point);
  return 0.0;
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
