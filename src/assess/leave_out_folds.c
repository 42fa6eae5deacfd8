#include "assess/leave_out_folds.h"
#include "linalg/random.h"
#include "solve/curvature_iterative.h"

/* Folds add one over their number to the variance of the criterion, and take as much of the data.
 */
enum { FOLDS = 3 * LS_LANES };

struct ls_folds {
  const ls_problem *problem;
  int batches;       /* of LS_LANES folds */
  int *fold;         /* of each row */
  double *solutions; /* per batch, kept to start the next solve */
};

/* Folds as even as can be, in an order that no pattern in the rows can follow. */
static int *deal(int count) {
  int *fold = ls_all(count).at;
  for (int u = 0; u < count; u++) {
    const int other = (int)(ls_fixed_uniform((uint64_t)u) * (u + 1.0));
    fold[u] = fold[other];
    fold[other] = u % FOLDS;
  }
  return fold;
}

/* Copies must leave together, so their fold follows from their predictors. */
static void gather_copies(const ls_folds *self) {
  ls_predictor *x = ls_one_output(self->problem->predictor);
  const double *share = self->problem->units.share;
  if (ls_max_abs(share, (size_t)x->n) <= 1.0) return;
  double *key = ls_doubles((size_t)x->n);
  x->push(x, ls_fixed_normals((size_t)x->m), key);
  for (int i = 0; i < x->n; i++) {
    int exponent = 0;
    const uint64_t bits = (uint64_t)ldexp(fabs(frexp(key[i], &exponent)), 53);
    if (share[i] > 1.0)
      self->fold[i] = (int)(ls_scramble(bits) % ((uint64_t)self->batches * LS_LANES));
  }
}

ls_folds *ls_new_folds(const ls_problem *problem) {
  const ls_units units = problem->units;
  const int batches = ((units.count < FOLDS ? units.count : FOLDS) + LS_LANES - 1) / LS_LANES;
  ls_folds *self = LS_NEW(ls_folds);
  *self = (ls_folds){problem, batches, ls_all(problem->predictor->n).at,
                     ls_zeros((size_t)batches * (size_t)problem->predictor->m * LS_LANES)};
  const int *dealt = deal(units.count);
  for (int u = 0; u < units.count; u++) {
    for (int at = units.first[u]; at < units.first[u + 1]; at++)
      self->fold[units.member[at]] = dealt[u];
  }
  gather_copies(self);
  return self;
}

/* The share of each row's weight that stays in each lane. */
static double *find_kept(const ls_folds *self, int batch) {
  const size_t n = (size_t)self->problem->predictor->n;
  double *kept = ls_doubles(n * LS_LANES);
  ls_fill(kept, 1.0, n * LS_LANES);
  for (size_t i = 0; i < n; i++) {
    if (self->fold[i] / LS_LANES != batch) continue;
    kept[i * LS_LANES + (size_t)(self->fold[i] % LS_LANES)] =
        fmax(1.0 - self->problem->units.share[i], LS_LOOSENED);
  }
  return kept;
}

/* A fold leaves the risk sets too, so each lane has a loss of its own. */
static void drop_risks(const ls_loss *loss, const ls_point *point, ls_weights *weights,
                       double *slopes) {
  const size_t n = (size_t)loss->n;
  double *l1 = ls_doubles(n), *l2 = ls_doubles(n);
  for (size_t b = 0; b < LS_LANES; b++) {
    ls_loss rest = *loss;
    double *w = ls_doubles(n);
    for (size_t i = 0; i < n; i++) w[i] = loss->w[i] * weights->kept[i * LS_LANES + b];
    rest.w = w;
    const ls_loss *own = ls_cox_loss(rest, loss->cox->sets.stays);
    own->evaluate(own, point->eta, (ls_derivatives){.l1 = l1, .l2 = l2});
    weights->cox[b] = own->cox;
    for (size_t i = 0; i < n; i++) slopes[i * LS_LANES + b] = point->l1[i] - l1[i];
  }
}

/* What each lane's fold adds to the loss's slopes in eta. */
static double *drop_slopes(const ls_problem *problem, const ls_point *point, ls_weights *weights) {
  const size_t size = ls_eta_size(problem) * LS_LANES;
  const size_t per_output = (size_t)problem->predictor->n * LS_LANES;
  double *slopes = ls_doubles(size);
  if (problem->loss->cox) {
    drop_risks(problem->loss, point, weights, slopes);
    return slopes;
  }
  for (size_t at = 0; at < size; at++)
    slopes[at] = (1.0 - weights->kept[at % per_output]) * point->l1[at / LS_LANES];
  return slopes;
}

void ls_step_folds(ls_folds *self, ls_curvature *curvature, const ls_point *point, double *eta) {
  const ls_problem *problem = self->problem;
  const size_t n = (size_t)problem->predictor->n, m = (size_t)problem->predictor->m;
  for (int batch = 0; batch < self->batches; batch++) {
    const void *mark = ls_scratch_mark();
    ls_weights weights = ls_whole_weights(problem, point->l2);
    weights.kept = find_kept(self, batch);
    double *moves = drop_slopes(problem, point, &weights);
    ls_iterative_respond(curvature, &weights, self->solutions + (size_t)batch * m * LS_LANES,
                         moves);
    for (size_t at = 0; at < ls_eta_size(problem); at++) {
      const int fold = self->fold[at % n];
      if (fold / LS_LANES == batch)
        eta[at] = point->eta[at] + moves[at * LS_LANES + (size_t)(fold % LS_LANES)];
    }
    ls_scratch_release(mark);
  }
}

typedef struct {
  ls_leave_out base;
  ls_folds *folds;
} by_folds;

/* Adds one draw's share of the hat values and the trace. */
static void add_draw(const ls_problem *problem, const ls_point *point, const double *z,
                     double *weighted, ls_leave_out *out) {
  const ls_units units = problem->units;
  const ls_weights weights = ls_whole_weights(problem, point->l2);
  const size_t size = ls_eta_size(problem), n = (size_t)problem->predictor->n;
  ls_copy(z, weighted, size);
  ls_weigh(&weights, 1, weighted);
  for (int u = 0; u < units.count; u++) {
    const ls_index rows = ls_unit_rows(units, u);
    double slope = 0.0;
    for (int i = 0; i < rows.count; i++) {
      for (size_t at = (size_t)rows.at[i]; at < size; at += n) {
        out->hat[rows.at[i]] += z[at] * weighted[at];
        slope += z[at] * point->l1[at];
      }
    }
    out->trace += units.share[rows.at[0]] * slope * slope;
  }
}

static void assess(ls_leave_out *base, ls_curvature *curvature, const ls_point *point) {
  const ls_problem *problem = curvature->problem;
  const int n = problem->predictor->n;
  const void *mark = ls_scratch_mark();
  const ls_matrix draws = ls_iterative_draws(curvature);
  double *work = ls_doubles((size_t)draws.rows);
  ls_fill(base->hat, 0.0, (size_t)n);
  base->trace = 0.0;
  for (int j = 0; j < draws.cols; j++) add_draw(problem, point, ls_column(draws, j), work, base);
  if (problem->predictor->outputs == 1) { /* whose leverages have less noise */
    curvature->leverages(curvature, point, work);
    ls_multiply(work, point->l2, n, base->hat);
  }
  base->edf = ls_sum(base->hat, (size_t)n);
  ls_scratch_release(mark);
  ls_step_folds(((by_folds *)base)->folds, curvature, point, base->eta);
}

ls_leave_out *ls_leave_out_folds(const ls_problem *problem) {
  by_folds *self = LS_NEW(by_folds);
  *self = (by_folds){ls_new_leave_out(problem, assess), ls_new_folds(problem)};
  return &self->base;
}
