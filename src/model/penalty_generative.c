/* r = the mean of -log p(x, y), less its minimum: see model/penalty_generative.h. */
#include "model/penalty_generative.h"
#include "model/penalty_rows.h"

/* Below this, r is too small to be found as a difference. */
static const double SMALL = 1e-10;
/* Below this, a population cannot be told from one where the joint model is true. */
static const double TRUE_MODEL = 1e-18;

typedef struct {
  ls_penalty base;
  ls_row_terms terms;
  const ls_problem *problem;
  const ls_feature_plan *plans;
  ls_feature **features;
  int count;
  ls_sample sample;
  ls_feature_vectors vectors; /* for all m coordinates */
  double minimum;
  ls_matrix best_hessian; /* r2 at the minimum */
  double *gradient, *gap; /* scratch for value() */
  double flat;            /* up to this value of r, its gradient is taken for zero */
  /* At the theta that stand_at() saw last. */
  double intercept;
  ls_chance prior;
  ls_profile total; /* of all that is maximized over pi */
} generative;

/* Minus the slope in pi, as a function of logit(pi). */
static ls_tangent profile_at(void *context, double logit) {
  generative *self = context;
  const ls_chance prior = self->prior = ls_chance_at(logit);
  const double q = prior.p * prior.rest;
  ls_profile total = {self->intercept * prior.p + ls_chance_entropy(prior), self->intercept - logit,
                      -1.0 / q};
  for (int f = 0; f < self->count; f++) {
    const ls_profile part = self->features[f]->profile(self->features[f], prior);
    total =
        (ls_profile){total.value + part.value, total.slope + part.slope, total.bend + part.bend};
  }
  self->total = total;
  self->vectors.expected[0] = prior.p;
  return (ls_tangent){-total.slope, -total.bend * q};
}

static void place_features(generative *self, const double *theta) {
  self->intercept = theta[0];
  for (int f = 0; f < self->count; f++)
    self->features[f]->place(self->features[f], theta + self->plans[f].columns.first);
}

/* Returns r before its minimum is taken off; +Inf if theta is too extreme. */
static double stand_at(generative *self, const double *theta) {
  place_features(self, theta);
  if (isnan(ls_find_crossing(profile_at, self, self->sample.prior.logit))) return INFINITY;
  return self->total.value - ls_dot(theta, self->vectors.observed, self->base.m);
}

/* r, and in `gradient` r1. Near the minimum both are differences that cancel, and
   a huge strength would magnify their rounding, so the quadratic there stands in. */
static double value(ls_penalty *base, const double *theta) {
  generative *self = (generative *)base;
  const ls_feature_vectors at = self->vectors;
  const double difference = stand_at(self, theta) - self->minimum;
  if (!(difference < SMALL)) {
    for (int j = 0; j < base->m; j++) self->gradient[j] = at.expected[j] - at.observed[j];
    return difference;
  }
  for (int j = 0; j < base->m; j++) self->gap[j] = theta[j] - at.best[j];
  ls_gemv(1.0, self->best_hessian, LS_PLAIN, self->gap, 0.0, self->gradient);
  return 0.5 * ls_dot(self->gap, self->gradient, base->m);
}

static void add_gradient(ls_penalty *base, const double *theta, double strength, double *out) {
  const generative *self = (const generative *)base;
  if (value(base, theta) > self->flat) ls_axpy(strength, self->gradient, out, base->m);
}

static void add_hessian(ls_penalty *base, const double *theta, double strength, ls_matrix out) {
  generative *self = (generative *)base;
  stand_at(self, theta);
  for (int f = 0; f < self->count; f++) {
    const ls_span own = self->plans[f].columns;
    self->features[f]->add_hessian(self->features[f], strength,
                                   ls_rows(ls_columns(out, own.first, own.count), own));
  }
  ls_add_outer(-strength / self->total.bend, ls_view(self->vectors.drift, base->m, 1), LS_PLAIN,
               out);
}

static double influence(ls_penalty *base, const double *theta, ls_span rows, ls_matrix out) {
  generative *self = (generative *)base;
  stand_at(self, theta);
  const void *mark = ls_scratch_mark();
  double *slopes = ls_zeros((size_t)rows.count);
  ls_fill(out.at, 0.0, (size_t)rows.count);
  for (int f = 0; f < self->count; f++) {
    const ls_span own = self->plans[f].columns;
    self->features[f]->influence(self->features[f], rows, ls_columns(out, own.first, own.count),
                                 slopes);
  }
  const double *y = self->sample.y + rows.first;
  for (int j = 0; j < base->m; j++) {
    const double *x = ls_column(self->sample.x, j) + rows.first;
    const double through_prior = -self->vectors.drift[j] / self->total.bend;
    double *to = ls_column(out, j);
    for (int i = 0; i < rows.count; i++)
      to[i] += through_prior * slopes[i] - y[i] * x[i] + self->vectors.observed[j];
  }
  ls_scratch_release(mark);
  return self->count == 1 ? self->features[0]->row_curvature : 0.0;
}

static ls_sample weigh_rows(const ls_problem *problem, const double *probability) {
  const ls_loss *loss = problem->loss;
  double *share = ls_clone(loss->w, (size_t)loss->n);
  if (probability) ls_scale_rows(ls_view(share, loss->n, 1), probability);
  ls_scale(share, 1.0 / ls_sum(share, (size_t)loss->n), loss->n);
  const double p = ls_dot(share, loss->y, loss->n);
  return (ls_sample){problem->predictor->design, loss->y, share, ls_chance_at(log(p / (1.0 - p)))};
}

static ls_feature *fit_feature(const generative *self, ls_feature_plan plan) {
  const int first = plan.columns.first;
  const ls_feature_vectors all = self->vectors;
  const ls_feature_vectors own = {all.observed + first, all.best + first, all.expected + first,
                                  all.drift + first};
  ls_sample sample = self->sample;
  sample.x = ls_columns(sample.x, first, plan.columns.count);
  return plan.level ? ls_categorical_feature(sample, plan.level, own)
                    : ls_normal_feature(sample, own);
}

static void fit_joint_model(generative *self) {
  for (int f = 0; f < self->count; f++) self->features[f] = fit_feature(self, self->plans[f]);
  self->vectors.observed[0] = self->sample.prior.p;
  self->vectors.drift[0] = 1.0;
  /* The intercept is whatever makes the sample's share of class 1 the best. */
  place_features(self, self->vectors.best);
  self->vectors.best[0] = profile_at(self, self->sample.prior.logit).value;
  self->minimum = stand_at(self, self->vectors.best);
  ls_fill_matrix(self->best_hessian, 0.0);
  add_hessian(&self->base, self->vectors.best, 1.0, self->best_hessian);
  ls_mirror_upper(self->best_hessian);
}

static ls_penalty *in_population(const ls_penalty *base, const double *probability);

static generative *new_generative(const ls_problem *problem, const ls_feature_plan *plans,
                                  int count, const double *probability) {
  const size_t m = (size_t)problem->predictor->m;
  generative *self = LS_NEW(generative);
  *self = (generative){.problem = problem,
                       .plans = plans,
                       .features = ls_alloc((size_t)count, sizeof(ls_feature *)),
                       .count = count,
                       .sample = weigh_rows(problem, probability),
                       .vectors = {ls_zeros(m), ls_zeros(m), ls_zeros(m), ls_zeros(m)},
                       .best_hessian = ls_new_matrix((int)m, (int)m),
                       .gradient = ls_doubles(m),
                       .gap = ls_doubles(m),
                       .flat = probability ? TRUE_MODEL : -INFINITY};
  self->terms = (ls_row_terms){self->sample.share, influence, in_population};
  self->base = (ls_penalty){.m = (int)m,
                            .value = value,
                            .add_gradient = add_gradient,
                            .add_hessian = add_hessian,
                            .rows = &self->terms};
  fit_joint_model(self);
  return self;
}

static ls_penalty *in_population(const ls_penalty *base, const double *probability) {
  const generative *self = (const generative *)base;
  return &new_generative(self->problem, self->plans, self->count, probability)->base;
}

ls_penalty *ls_generative_penalty(const ls_problem *problem, const ls_feature_plan *plans,
                                  int count) {
  return &new_generative(problem, plans, count, NULL)->base;
}
