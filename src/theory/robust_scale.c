#include "theory/robust_scale.h"
#include "linalg/scalar.h"

#include <stdlib.h>

static const double NORMAL_QUARTILE = 0.6744897501960817;
/* Where most rows are fitted exactly the scale would fall for ever. */
static const double LEAST_SHARE = 1e-7;
/* A share of the weight that is a half but for rounding. */
static const double TIED = 1e-12;
/* For given strengths, and for tuned ones, whose rounds are dear and rough. */
static const double TOLERANCE[2] = {1e-4, 0.05};
static const int MOST_ROUNDS[2] = {40, 8};

typedef struct {
  double value, weight;
} weighted;

static int by_value(const void *a, const void *b) {
  const double x = ((const weighted *)a)->value, y = ((const weighted *)b)->value;
  return (x > y) - (x < y);
}

double ls_weighted_median(const double *x, const double *w, int n) {
  const void *mark = ls_scratch_mark();
  weighted *sorted = ls_alloc((size_t)n, sizeof(weighted));
  long double total = 0.0L;
  for (int i = 0; i < n; i++) {
    sorted[i] = (weighted){x[i], w[i]};
    total += w[i];
  }
  qsort(sorted, (size_t)n, sizeof(weighted), by_value);
  int at = 0;
  long double below = sorted[0].weight;
  while (at < n - 1 && below <= (0.5 - TIED) * total) below += sorted[++at].weight;
  const double lower = sorted[at].value;
  while (at < n - 1 && below <= (0.5 + TIED) * total) below += sorted[++at].weight;
  const double median = 0.5 * lower + 0.5 * sorted[at].value;
  ls_scratch_release(mark);
  return median;
}

double ls_robust_spread(double *residuals, const double *w, int n) {
  for (int i = 0; i < n; i++) residuals[i] = fabs(residuals[i]);
  const double median = ls_weighted_median(residuals, w, n);
  if (median > 0.0) return median / NORMAL_QUARTILE;
  return sqrt(0.5 * LS_PI) * ls_dot(residuals, w, n) / ls_sum(w, (size_t)n);
}

/* The spread that a fit with this scale leaves; NaN if there is none. */
static double next_scale(const ls_scale_job *job, double scale) {
  ls_problem *problem = job->read(job->source);
  ls_set_huber_scale(problem->loss, scale);
  const ls_plan plan = ls_make_plan(problem, job->request);
  const ls_rotation *rotation = NULL;
  ls_engine *engine = ls_build_engine(&plan, problem, &rotation);
  ls_record record = ls_new_record(&plan, engine);
  const ls_choice choice = ls_search(&record, &plan, job->scope, job->strengths);
  if (ls_revisit(&record, choice.trial) != LS_OK) return NAN;
  const ls_loss *loss = problem->loss;
  double *residuals = job->scope == LS_TUNE_NONE ? engine->point.eta : engine->leave_out->eta;
  ls_axpy(-1.0, loss->y, residuals, loss->n);
  if (isnan(ls_sum(residuals, (size_t)loss->n))) return NAN;
  return ls_robust_spread(residuals, loss->w, loss->n);
}

double ls_settle_scale(const ls_scale_job *job) {
  const bool is_tuned = job->scope != LS_TUNE_NONE;
  const double least = LEAST_SHARE * job->scale;
  double scale = job->scale;
  for (int round = 0; round < MOST_ROUNDS[is_tuned]; round++) {
    ls_allow_interrupt();
    const void *mark = ls_scratch_mark();
    const double next = next_scale(job, scale);
    ls_scratch_release(mark);
    if (isnan(next)) break;
    if (next <= least) return least;
    if (fabs(next / scale - 1.0) < TOLERANCE[is_tuned]) return next;
    scale = next;
  }
  return scale;
}
