#include "theory/unshift.h"

#include "model/loss_cox.h"
#include "solve/solver_adjusted.h"

/* A decrement this far below a row's loss is a step of a thousandth of a standard error. */
static const double TOLERANCE = 1e-6;

/* In eta, for the central differences of l2. */
static const double STEP = 1e-4;

typedef struct {
  ls_adjustment base;
  const ls_problem *problem;
  double strength;
  int rank; /* of the Hessian that was factored last */
} jeffreys;

/* out = the gradient of log det Q in eta: each row's third derivative, contracted with its
   J Q^-1 J'. A loss of several outputs has no l3, so l2 is differenced. */
static void slopes_by_rows(const ls_problem *problem, const ls_point *point, ls_root *root,
                           double *out) {
  ls_predictor *predictor = problem->predictor;
  const size_t n = (size_t)predictor->n;
  const size_t size = ls_eta_size(problem);
  const size_t pairs = size * (size_t)predictor->outputs;
  double *h = ls_doubles(pairs);
  double *l2 = ls_doubles(pairs);
  double *eta = ls_doubles(size);
  predictor->leverages(predictor, root, ls_all(predictor->m), h);
  for (size_t first = 0; first < size; first += n) {
    for (int side = -1; side <= 1; side += 2) {
      ls_copy(point->eta, eta, size);
      for (size_t i = first; i < first + n; i++) eta[i] += side * STEP;
      if (problem->loss->expect_curvature) {
        problem->loss->expect_curvature(problem->loss, eta, l2);
      } else {
        problem->loss->evaluate(problem->loss, eta, (ls_derivatives){.l2 = l2});
      }
      for (size_t at = 0; at < pairs; at++)
        out[first + at % n] += side * h[at] * l2[at] / (2.0 * STEP);
    }
  }
}

/* The same for Cox's model, where Q sums the covariances of the risk sets. With z the whitened
   rows, a row's slope sums its expected failures times |z - mean|^2, less that set's average. */
static void slopes_by_risk_sets(const ls_problem *problem, ls_root *root, double *out) {
  const ls_cox *cox = problem->loss->cox;
  ls_predictor *predictor = problem->predictor;
  const ls_matrix axes = ls_root_matrix(root);
  const int n = predictor->n;
  const int events = cox->sets.stays.failing.count;
  double *z = ls_doubles((size_t)n);
  double *product = ls_doubles((size_t)n);
  double *lengths = ls_zeros((size_t)n);
  double *means = ls_doubles((size_t)events);
  double *mean_lengths = ls_zeros((size_t)events);
  for (int j = 0; j < axes.cols; j++) {
    ls_allow_interrupt();
    predictor->push(predictor, ls_column(axes, j), z);
    ls_cox_times(cox, z, means, product);
    for (int e = 0; e < events; e++) mean_lengths[e] += means[e] * means[e];
    for (int i = 0; i < n; i++) {
      lengths[i] += z[i] * z[i];
      out[i] += 2.0 * z[i] * (product[i] - cox->at.l2[i] * z[i]);
    }
  }
  ls_cox_expect(cox, mean_lengths, product);
  ls_axpy(2.0, product, out, n);
  ls_cox_times(cox, lengths, means, product);
  ls_axpy(1.0, product, out, n);
}

/* A singular or indefinite Hessian still gives a step downhill. */
static ls_status take(ls_adjustment *base, const ls_point *point, ls_root *root, double *out) {
  jeffreys *self = (jeffreys *)base;
  const ls_problem *problem = self->problem;
  ls_predictor *predictor = problem->predictor;
  ls_point informed = *point;
  if (problem->loss->expect_curvature) {
    informed.l2 = ls_doubles(ls_eta_size(problem) * (size_t)predictor->outputs);
    problem->loss->expect_curvature(problem->loss, point->eta, informed.l2);
  }
  ls_loss_hessian(problem, &informed, ls_all(predictor->m), ls_root_reset(root, predictor->m));
  if (ls_root_factor(root) == LS_NOT_FINITE) return LS_NOT_FINITE;
  self->rank = root->rank;
  if (self->strength == 0.0) return LS_OK;
  double *slopes = ls_zeros(ls_eta_size(problem));
  if (problem->loss->cox) {
    slopes_by_risk_sets(problem, root, slopes);
  } else {
    slopes_by_rows(problem, point, root, slopes);
  }
  predictor->pull(predictor, slopes, out);
  ls_scale(out, -0.5 * self->strength, predictor->m);
  return LS_OK;
}

/* The penalty adds half an event for each coefficient, so it shrinks with weights, or units of
   the response, that make an event less than 1. */
static double jeffreys_strength(const ls_problem *problem, double dispersion) {
  const ls_loss *loss = problem->loss;
  if (loss->events == 0.0 || !(loss->convex || loss->cox) || problem->predictor->add_curvature)
    return 0.0;
  return fmin(fmin(1.0, dispersion), ls_sum(loss->w, (size_t)loss->n) / loss->n);
}

ls_status ls_unshift(const ls_problem *problem, ls_point *point, double dispersion) {
  ls_problem rough = *problem;
  rough.tolerance = TOLERANCE;
  jeffreys adjustment = {{take}, problem, jeffreys_strength(problem, dispersion), 0};
  const ls_status status = ls_solve_adjusted(&rough, &adjustment.base, point);
  if (problem->loss->cox) {
    const double residual_share = 1.0 - (double)adjustment.rank / problem->loss->n;
    ls_scale(point->theta, sqrt(residual_share), problem->predictor->m);
  }
  return status;
}
