/* The objective, sum_i w_i loss(eta_i(theta)) + sum_a lambda_a r_a(theta):
   all that a solver sees. */
#ifndef LS_OBJECTIVE_H
#define LS_OBJECTIVE_H

#include "model/loss.h"
#include "model/penalty.h"
#include "model/units.h"

/* What a problem knows of all the rows, where it has only some of them or none: see
   assess/sums.h. */
typedef struct {
  double rows, entries, weight;
  ls_matrix hessian;               /* the loss's, in both triangles; or none, to use its own rows */
  const double *baseline_gradient; /* the loss's, at the fully penalized fit */
  double largest_optimism;
} ls_summed;

typedef struct {
  ls_predictor *predictor;
  ls_loss *loss;
  ls_penalties penalties;
  const double *offset; /* shaped like eta, or NULL */
  const double *start;  /* a theta at which the loss is finite */
  ls_units units;
  ls_summed *summed;   /* NULL if these are all the rows */
  double observations; /* the rows, less any copies, and with all that they count */
  bool is_fitted_once; /* so nothing is worth preparing for other strengths */
  double tolerance;    /* on the Newton decrement, over the loss of a row */
  int max_steps;
} ls_problem;

/* A value of theta and lambda, with what ls_objective_value() found there. */
typedef struct {
  double *theta, *lambda;
  double *eta, *l1, *l2;
  double loss, penalty;
} ls_point;

static inline size_t ls_eta_size(const ls_problem *problem) {
  return (size_t)problem->predictor->n * (size_t)problem->predictor->outputs;
}

/* The rows, the entries of eta, and the weight that the problem stands for. */
static inline double ls_row_count(const ls_problem *problem) {
  return problem->summed ? problem->summed->rows : problem->predictor->n;
}

static inline double ls_entry_count(const ls_problem *problem) {
  return problem->summed ? problem->summed->entries : (double)ls_eta_size(problem);
}

static inline double ls_total_weight(const ls_problem *problem) {
  const ls_loss *loss = problem->loss;
  return problem->summed ? problem->summed->weight : ls_sum(loss->w, (size_t)loss->n);
}

/* At the problem's start, with zero strengths; not yet evaluated. */
ls_point ls_new_point(const ls_problem *problem);

/* Fills in the point from its theta and lambda. +Inf outside the domain. */
double ls_objective_value(const ls_problem *problem, ls_point *point);

/* The size of the loss at the point, kept above what rounding in eta alone would give. */
double ls_loss_size(const ls_problem *problem, const ls_point *point);

/* Whether the rows' slopes are all rounding, as with a constant response. */
bool ls_fits_exactly(const ls_problem *problem, const ls_point *point);

/* l2 summed over the rows, for an average output: the scale of a network's strengths. */
double ls_summed_curvature(const ls_problem *problem, const ls_point *point);

/* The next two need the point that was evaluated last. */
void ls_objective_gradient(const ls_problem *problem, const ls_point *point, double *out);
/* out = the Hessian of the summed loss in the active coordinates. */
void ls_loss_hessian(const ls_problem *problem, const ls_point *point, ls_index active,
                     ls_matrix out);

#endif
