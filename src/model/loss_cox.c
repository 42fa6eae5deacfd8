#include "model/loss_cox.h"

/* The largest exponent of a risk whose square is still finite, with room to add. */
static const double HEADROOM = 300.0;

static size_t event_count(const ls_cox *self) { return (size_t)self->sets.stays.failing.count; }

static void find_risks(const ls_cox *self, const double *eta, ls_risks *at) {
  double low = INFINITY;
  double high = -INFINITY;
  for (int i = 0; i < self->base.n; i++) {
    low = eta[i] < low ? eta[i] : low;
    high = eta[i] > high ? eta[i] : high;
  }
  at->shift = fmax(low, high - HEADROOM);
  for (int i = 0; i < self->base.n; i++) at->risk[i] = self->base.w[i] * exp(eta[i] - at->shift);
  ls_sum_at_risk(&self->sets, at->risk, at->inverse);
  for (size_t e = 0; e < event_count(self); e++) {
    at->inverse[e] = 1.0 / at->inverse[e];
    at->hazard[e] = self->weight[e] * at->inverse[e];
  }
}

/* The loss is 0 where those that fail together hold all the risk, in equal shares. */
static double sum_losses(const ls_cox *self, const double *eta, const ls_risks *at, double *each) {
  long double total = 0.0L;
  if (each) ls_fill(each, 0.0, (size_t)self->base.n);
  for (int t = 0; t < self->sets.stays.times; t++) {
    const ls_span tied = ls_tied_events(&self->sets, t);
    double level = 0.0;
    for (int e = tied.first; e < tied.first + tied.count; e++)
      level -= log(at->hazard[e] * tied.count * self->sets.kept[e]);
    for (int e = tied.first; e < tied.first + tied.count; e++) {
      const int i = self->sets.stays.failing.at[e];
      const double value = self->base.w[i] * (level / tied.count - (eta[i] - at->shift));
      if (each) each[i] = value;
      total += value;
    }
  }
  return isfinite(total) ? (double)total : INFINITY;
}

static double evaluate(const ls_loss *base, const double *eta, ls_derivatives out) {
  ls_cox *self = (ls_cox *)base;
  ls_risks *at = out.l2 ? &self->at : &self->elsewhere;
  const size_t n = (size_t)base->n;
  find_risks(self, eta, at);
  if (out.l1 || out.l2) {
    ls_sum_over_stays(&self->sets, at->hazard, false, at->l2);
    for (size_t i = 0; i < n; i++) at->l2[i] *= at->risk[i];
  }
  if (out.l2) ls_copy(at->l2, out.l2, n);
  if (out.l1) {
    const int *failing = self->sets.stays.failing.at;
    ls_copy(at->l2, out.l1, n);
    for (size_t e = 0; e < event_count(self); e++) out.l1[failing[e]] -= base->w[failing[e]];
  }
  return sum_losses(self, eta, at, out.value);
}

void ls_cox_expect(const ls_cox *self, const double *per_event, double *out) {
  for (size_t e = 0; e < event_count(self); e++)
    self->per_event[e] = self->at.hazard[e] * per_event[e];
  ls_sum_over_stays(&self->sets, self->per_event, false, out);
  for (int i = 0; i < self->base.n; i++) out[i] *= self->at.risk[i];
}

/* Each event's mean of a column that has been multiplied by the risks. */
static void find_means(const ls_cox *self, const double *weighed, double *means) {
  ls_sum_at_risk(&self->sets, weighed, means);
  for (size_t e = 0; e < event_count(self); e++) means[e] *= self->at.inverse[e];
}

void ls_cox_times(const ls_cox *self, const double *x, double *means, double *out) {
  for (int i = 0; i < self->base.n; i++) out[i] = self->at.risk[i] * x[i];
  find_means(self, out, means);
  ls_cox_expect(self, means, out);
  for (int i = 0; i < self->base.n; i++) out[i] = self->at.l2[i] * x[i] - out[i];
}

void ls_cox_scores(const ls_cox *self, const double *x, const double *means, double *out) {
  for (int t = 0; t < self->sets.stays.times; t++) {
    const ls_span tied = ls_tied_events(&self->sets, t);
    const double mean = tied.count == 1
                            ? means[tied.first]
                            : ls_sum(means + tied.first, (size_t)tied.count) / tied.count;
    for (int e = tied.first; e < tied.first + tied.count; e++) {
      const int i = self->sets.stays.failing.at[e];
      out[i] -= self->base.w[i] * (x[i] - mean);
    }
  }
}

void ls_cox_diagonal(const ls_cox *self, double *out) {
  const ls_risks *at = &self->at;
  for (size_t e = 0; e < event_count(self); e++)
    self->per_event[e] = at->hazard[e] * at->inverse[e];
  ls_sum_over_stays(&self->sets, self->per_event, true, out);
  for (int i = 0; i < self->base.n; i++) out[i] = at->l2[i] - at->risk[i] * at->risk[i] * out[i];
}

/* The cross product of the events' means, which are as large as a dense design. */
static void couple_by_events(const ls_cox *self, ls_predictor *predictor, ls_index active,
                             ls_matrix out) {
  const ls_loss *base = &self->base;
  const ls_matrix means = ls_new_matrix((int)event_count(self), active.count);
  const ls_matrix column = ls_new_matrix(base->n, 1);
  double *scale = ls_doubles(event_count(self));
  for (int j = 0; j < active.count; j++) {
    predictor->rows(predictor, ls_block(0, base->n, base->n), 0, (ls_index){active.at + j, 1},
                    self->at.risk, column);
    ls_sum_at_risk(&self->sets, column.at, ls_column(means, j));
  }
  for (int e = 0; e < means.rows; e++) scale[e] = sqrt(self->weight[e]) * self->at.inverse[e];
  ls_scale_rows(means, scale);
  ls_add_long_outer(-1.0, means, LS_TRANSPOSED, out);
}

/* One product with J' for each column, which suits a sparse design. */
static void couple_by_columns(const ls_cox *self, ls_predictor *predictor, ls_index active,
                              ls_matrix out) {
  const int n = self->base.n;
  const ls_matrix column = ls_new_matrix(n, 1);
  double *means = ls_doubles(event_count(self));
  double *pulled = ls_doubles((size_t)predictor->m);
  for (int j = 0; j < active.count; j++) {
    predictor->rows(predictor, ls_block(0, n, n), 0, (ls_index){active.at + j, 1}, self->at.risk,
                    column);
    find_means(self, column.at, means);
    ls_cox_expect(self, means, column.at);
    predictor->pull(predictor, column.at, pulled);
    for (int i = 0; i <= j; i++) ls_column(out, j)[i] -= pulled[active.at[i]];
  }
}

static void add_coupling(const ls_loss *base, ls_predictor *predictor, ls_index active,
                         ls_matrix out) {
  const void *mark = ls_scratch_mark();
  (predictor->sparse ? couple_by_columns : couple_by_events)((const ls_cox *)base, predictor,
                                                             active, out);
  ls_scratch_release(mark);
}

static ls_risks new_risks(size_t n, size_t events) {
  return (ls_risks){0.0, ls_doubles(n), ls_doubles(events), ls_doubles(events), ls_doubles(n)};
}

ls_loss *ls_cox_loss(ls_loss base, ls_stays stays) {
  const size_t n = (size_t)base.n;
  const size_t events = (size_t)stays.failing.count;
  ls_cox *self = LS_NEW(ls_cox);
  *self = (ls_cox){.base = base,
                   .sets = ls_new_risk_sets(stays),
                   .weight = ls_doubles(events),
                   .at = new_risks(n, events),
                   .elsewhere = new_risks(n, events),
                   .per_event = ls_doubles(events)};
  self->base.evaluate = evaluate;
  self->base.add_coupling = add_coupling;
  self->base.cox = self;
  for (size_t e = 0; e < events; e++) self->weight[e] = base.w[stays.failing.at[e]];
  for (int t = 0; t < stays.times; t++) {
    double *tied = self->weight + self->sets.first_event[t];
    const size_t count = (size_t)ls_tied_events(&self->sets, t).count;
    ls_fill(tied, ls_sum(tied, count) / (double)count, count);
  }
  self->base.events = ls_sum(self->weight, events);
  self->base.categorical = true;
  return &self->base;
}
