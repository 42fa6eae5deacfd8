#include "model/objective.h"

ls_point ls_new_point(const ls_problem *problem) {
  const size_t size = ls_eta_size(problem);
  return (ls_point){.theta = ls_clone(problem->start, (size_t)problem->predictor->m),
                    .lambda = ls_zeros((size_t)problem->penalties.count),
                    .eta = ls_doubles(size),
                    .l1 = ls_doubles(size),
                    .l2 = ls_doubles(size * (size_t)problem->predictor->outputs)};
}

double ls_objective_value(const ls_problem *problem, ls_point *point) {
  ls_allow_interrupt();
  problem->predictor->eta(problem->predictor, point->theta, point->eta);
  if (problem->offset) ls_axpy(1.0, problem->offset, point->eta, (int)ls_eta_size(problem));
  point->loss = problem->loss->evaluate(problem->loss, point->eta,
                                        (ls_derivatives){.l1 = point->l1, .l2 = point->l2});
  point->penalty = ls_penalties_value(problem->penalties, point->lambda, point->theta);
  const double value = point->loss + point->penalty;
  return isfinite(value) ? value : INFINITY;
}

double ls_loss_size(const ls_problem *problem, const ls_point *point) {
  const size_t size = ls_eta_size(problem);
  const double eta = ls_max_abs(point->eta, size);
  return fabs(point->loss) + 1e-16 * (double)size * ls_max_abs(point->l2, size) * eta * eta;
}

bool ls_fits_exactly(const ls_problem *problem, const ls_point *point) {
  const size_t size = ls_eta_size(problem);
  return ls_max_abs(point->l1, size) <=
         1e-13 * ls_max_abs(point->eta, size) *
             ls_max_abs(point->l2, size * (size_t)problem->predictor->outputs);
}

double ls_summed_curvature(const ls_problem *problem, const ls_point *point) {
  const ls_predictor *predictor = problem->predictor;
  double sum = 0.0;
  for (int k = 0; k < predictor->outputs; k++)
    sum += ls_sum(point->l2 + ls_pair(predictor, k, k), (size_t)predictor->n);
  return fabs(sum) / predictor->outputs;
}

void ls_objective_gradient(const ls_problem *problem, const ls_point *point, double *out) {
  problem->predictor->pull(problem->predictor, point->l1, out);
  ls_penalties_add_gradient(problem->penalties, point->lambda, point->theta, out);
}

void ls_loss_hessian(const ls_problem *problem, const ls_point *point, ls_index active,
                     ls_matrix out) {
  ls_predictor *predictor = problem->predictor;
  ls_fill_matrix(out, 0.0);
  if (problem->summed && problem->summed->hessian.at) {
    ls_add_chosen(problem->summed->hessian, active, out);
    return;
  }
  predictor->add_gram(predictor, point->l2, active, out);
  if (predictor->add_curvature) predictor->add_curvature(predictor, point->l1, active, out);
  if (problem->loss->add_coupling)
    problem->loss->add_coupling(problem->loss, predictor, active, out);
}
