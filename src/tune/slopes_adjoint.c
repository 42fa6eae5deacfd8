/* The cost's exact gradient in all the strengths at once.

   Write it as C = sum_i c(eta_i, h_i). With Gamma = H^-1 X' diag(dc/dh) X H^-1
   and a_i = dc/deta_i - l3_i x_i' Gamma x_i,

     dC/dlambda = -(H^-1 X'a)' r1 - tr(Gamma r2).

   The first term is the rise from moving theta, and the second the gain from a
   stiffer H. For log|H| / 2 the same holds with Gamma = -H^-1 / 2. */
#include "tune/slopes.h"

typedef struct {
  ls_engine *engine;
  int n, k;
  double *h, *l3;
  const double *slack; /* 1 - l2 h, or NULL if that is as good as subtraction */
  double *by_eta;      /* dc/deta, and then a */
  double *by_h;        /* dc/dh */
  double *rise, *gain; /* the two terms, for each strength */
} adjoint;

/* The cost takes the left-out loss, and with it the divergence, the misfit and the edf. */
static void differentiate_loo(const adjoint *self, ls_cost_slopes by) {
  const ls_engine *engine = self->engine;
  const ls_point *point = &engine->point;
  const ls_loss *loss = engine->problem->loss;
  const double *left_out = engine->leave_out->eta;
  loss->evaluate(loss, left_out, (ls_derivatives){.l1 = self->by_eta});
  for (int i = 0; i < self->n; i++) {
    const double h = self->h[i];
    const double share = engine->problem->units.share[i];
    double slope = by.value * self->by_eta[i];
    if (loss->events > 0.0) slope += by.divergence * (self->by_eta[i] - engine->baseline.l1[i]);
    self->by_h[i] = 0.0;
    if (left_out[i] != point->eta[i]) { /* or else a row that nothing predicts */
      const double slack =
          1.0 - share + share * (self->slack ? self->slack[i] : 1.0 - point->l2[i] * h);
      self->by_h[i] = slope * share * point->l1[i] / (slack * slack);
      slope = slope / slack + self->by_h[i] * share * self->l3[i] * h * h;
    }
    self->by_eta[i] = slope + by.misfit * point->l1[i] + by.edf * self->l3[i] * h;
    self->by_h[i] += by.edf * point->l2[i];
  }
}

static void differentiate_nic(const adjoint *self, double multiple) {
  const ls_point *point = &self->engine->point;
  for (int i = 0; i < self->n; i++) {
    const double share = multiple * self->engine->problem->units.share[i];
    self->by_eta[i] = point->l1[i] * (1.0 + 2.0 * share * point->l2[i] * self->h[i]);
    self->by_h[i] = share * point->l1[i] * point->l1[i];
  }
}

static ls_matrix sandwich(ls_curvature *curvature, const double *u) {
  ls_predictor *predictor = curvature->problem->predictor;
  const int m = predictor->m;
  const ls_matrix inverse = ls_new_matrix(m, m);
  ls_root_inverse(curvature->root, inverse);
  if (u == NULL) return inverse;
  const ls_matrix middle = ls_zero_matrix(m, m);
  const ls_matrix half = ls_new_matrix(m, m);
  predictor->add_gram(predictor, u, curvature->active, middle);
  ls_mirror_upper(middle);
  ls_gemm(1.0, middle, LS_PLAIN, inverse, LS_PLAIN, 0.0, half);
  ls_gemm(1.0, inverse, LS_PLAIN, half, LS_PLAIN, 0.0, middle);
  return middle;
}

/* As a curvature's `contract`, with the traces left in `gain`. */
static void contract(const adjoint *self, const double *u, double *forms) {
  ls_curvature *curvature = self->engine->curvature;
  const ls_problem *problem = self->engine->problem;
  if (curvature->contract) {
    curvature->contract(curvature, u, forms, self->gain);
    return;
  }
  const ls_matrix gamma = sandwich(curvature, u);
  ls_predictor *x = problem->predictor;
  if (forms) (x->forms ? x->forms : ls_forms_by_rows)(x, gamma, curvature->active, forms);
  for (int a = 0; a < self->k; a++)
    self->gain[a] = ls_penalty_trace(problem->penalties.each[a], self->engine->point.theta, gamma);
}

static void weigh_rows(const adjoint *self, const ls_record *record) {
  if (record->criterion == LS_LOO) {
    differentiate_loo(self, ls_differentiate_cost(&record->rule, record->last));
  } else {
    differentiate_nic(self, record->criterion == LS_NIC ? 1.0 : 0.5);
  }
  double *forms = ls_max_abs(self->l3, (size_t)self->n) > 0.0 ? ls_doubles((size_t)self->n) : NULL;
  contract(self, self->by_h, forms);
  for (int i = 0; forms && i < self->n; i++) self->by_eta[i] -= self->l3[i] * forms[i];
}

static double evidence_slope(const ls_engine *engine) {
  const ls_loss *loss = engine->problem->loss;
  const ls_point *point = &engine->point;
  const double objective = point->loss + point->penalty;
  const int free = ls_find_prior(engine).free;
  const double step = 1e-5 * objective;
  return (ls_evidence(loss, objective + step, free) - ls_evidence(loss, objective - step, free)) /
         (2.0 * step);
}

static void weigh_evidence(const adjoint *self) {
  const ls_point *point = &self->engine->point;
  const ls_penalties set = self->engine->problem->penalties;
  const double slope = evidence_slope(self->engine);
  double *prior = ls_doubles((size_t)self->k);
  ls_penalties_log_det_gradient(set, point->lambda, point->theta, prior);
  contract(self, NULL, NULL);
  for (int a = 0; a < self->k; a++) {
    self->rise[a] = slope * set.each[a]->value(set.each[a], point->theta);
    self->gain[a] = 0.5 * (prior[a] - self->gain[a]);
  }
  for (int i = 0; i < self->n; i++) self->by_eta[i] = 0.5 * self->l3[i] * self->h[i];
}

static void combine(const adjoint *self, ls_slopes out) {
  const ls_problem *problem = self->engine->problem;
  const int m = problem->predictor->m;
  double *pulled = ls_doubles((size_t)m);
  double *shift = ls_doubles((size_t)m);
  problem->predictor->pull(problem->predictor, self->by_eta, pulled);
  for (int a = 0; a < self->k; a++) {
    const double lambda = self->engine->point.lambda[a];
    const double kept = ls_find_shift(self->engine, a, shift);
    const double rise = lambda * self->rise[a] - ls_dot(pulled, shift, m);
    ls_set_slopes(out, a, rise, lambda * self->gain[a], kept);
  }
}

void ls_slopes_by_adjoint(ls_record *record, double resolution, ls_slopes out) {
  (void)resolution;
  ls_engine *engine = record->engine;
  const ls_loss *loss = engine->problem->loss;
  const size_t n = (size_t)loss->n;
  const size_t k = (size_t)engine->problem->penalties.count;
  const void *mark = ls_scratch_mark();
  adjoint self = {.engine = engine,
                  .n = (int)n,
                  .k = (int)k,
                  .h = ls_doubles(n),
                  .l3 = ls_doubles(n),
                  .by_eta = ls_doubles(n),
                  .by_h = ls_doubles(n),
                  .rise = ls_zeros(k),
                  .gain = ls_doubles(k)};
  loss->evaluate(loss, engine->point.eta, (ls_derivatives){.l3 = self.l3});
  self.slack = engine->curvature->leverages(engine->curvature, &engine->point, self.h);
  if (record->criterion == LS_REML) {
    weigh_evidence(&self);
  } else {
    weigh_rows(&self, record);
  }
  combine(&self, out);
  ls_scratch_release(mark);
}
