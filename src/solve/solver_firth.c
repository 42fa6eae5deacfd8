/* A row far from the rest adds much information while its prediction is unsure, and none once it
   is sure. So the Jeffreys objective can have a minimum for each set of such rows. The search
   starts from the dips on the way to maximum likelihood, where they become sure one by one, and
   then moves single rows from one state to the other while that helps. */
#include "solve/solver_firth.h"

#include <math.h>

/* The most points tried from a further start, and rows moved from one root. */
enum { MOST_POINTS = 50, MOST_MOVES = 8 };

/* A row below this leverage cannot hold a root in place by itself. */
static const double HIGH_LEVERAGE = 0.3;

/* Nor can several together, unless they have this many times the average. */
static const double OUTLYING = 5.0;

/* Objectives closer than this are those of one root. */
static const double SAME_ROOT = 1e-6;

typedef struct {
  const ls_problem *problem;
  ls_adjustment *adjustment;
  ls_point trial;
  ls_root *root;
  double *best, lowest;
} search;

static double jeffreys(const ls_point *point, const ls_root *root) {
  return point->loss - 0.5 * root->log_det;
}

/* At the trial's theta. Leaves the information factored. */
static double objective(search *self) {
  if (!isfinite(ls_objective_value(self->problem, &self->trial))) return INFINITY;
  double *unused = ls_zeros((size_t)self->problem->predictor->m);
  const ls_status status =
      self->adjustment->take(self->adjustment, &self->trial, self->root, unused);
  return status == LS_OK ? jeffreys(&self->trial, self->root) : INFINITY;
}

/* A `share` of the adjustment, which notes the points that the solver tries until it is full. */
typedef struct {
  ls_adjustment base, *inner;
  double share;
  ls_matrix thetas;
  double values[MOST_POINTS];
  int count;
} trail;

static ls_status note_point(ls_adjustment *base, const ls_point *point, ls_root *root,
                            double *out) {
  trail *self = (trail *)base;
  if (self->count == MOST_POINTS) return LS_NOT_CONVERGED;
  const ls_status status = self->inner->take(self->inner, point, root, out);
  ls_scale(out, self->share, self->thetas.rows);
  ls_copy(point->theta, ls_column(self->thetas, self->count), (size_t)self->thetas.rows);
  self->values[self->count++] = status == LS_OK ? jeffreys(point, root) : INFINITY;
  return status;
}

static trail new_trail(const search *self, double share) {
  return (trail){.base = {note_point},
                 .inner = self->adjustment,
                 .share = share,
                 .thetas = ls_new_matrix(self->problem->predictor->m, MOST_POINTS)};
}

static ls_status follow(search *self, trail *way, const double *start) {
  ls_copy(start, self->trial.theta, (size_t)way->thetas.rows);
  return ls_solve_adjusted(self->problem, &way->base, &self->trial);
}

/* Whether this start leads to a better root. */
static bool improves(search *self, const double *start) {
  const void *mark = ls_scratch_mark();
  trail way = new_trail(self, 1.0);
  const double value = follow(self, &way, start) == LS_OK ? way.values[way.count - 1] : INFINITY;
  ls_scratch_release(mark);
  if (!(value < self->lowest - SAME_ROOT)) return false;
  self->lowest = value;
  ls_copy(self->trial.theta, self->best, (size_t)self->problem->predictor->m);
  return true;
}

static void start_from_dips(search *self) {
  trail way = new_trail(self, 0.0);
  follow(self, &way, self->problem->start);
  for (int k = 0; k < way.count; k++) {
    const bool fell = k == 0 || way.values[k] < way.values[k - 1] - SAME_ROOT;
    const bool stops = k + 1 == way.count || way.values[k + 1] >= way.values[k] - SAME_ROOT;
    if (fell && stops) improves(self, ls_column(way.thetas, k));
  }
}

/* The variance of each row's eta, after objective(). */
static double *eta_variances(search *self) {
  ls_predictor *predictor = self->problem->predictor;
  double *variances = ls_doubles((size_t)predictor->n);
  predictor->leverages(predictor, self->root, ls_all(predictor->m), variances);
  return variances;
}

/* Each row's weighted l2 where its prediction is least sure. */
static const double *unsure_curvatures(const ls_loss *loss) {
  const size_t n = (size_t)loss->n;
  const ls_derivatives unsure = {ls_zeros(n), ls_zeros(n), ls_zeros(n), NULL};
  loss->evaluate(loss, ls_zeros(n), unsure);
  return unsure.l2;
}

static bool has_far_rows(search *self) {
  const int n = self->problem->predictor->n;
  const double *variances = eta_variances(self);
  const double *unsure = unsure_curvatures(self->problem->loss);
  const double limit = fmin(HIGH_LEVERAGE, OUTLYING * self->problem->predictor->m / n);
  for (int i = 0; i < n; i++) {
    if (fmax(unsure[i], self->trial.l2[i]) * variances[i] > limit) return true;
  }
  return false;
}

/* For each row, the `shift` in its eta that changes its state, and the `gain` that a quadratic
   model of the other rows foresees. */
static void foresee_moves(const search *self, const double *variances, double *shift,
                          double *gain) {
  const ls_loss *loss = self->problem->loss;
  const size_t n = (size_t)loss->n;
  const ls_derivatives now = {ls_zeros(n), ls_zeros(n), ls_zeros(n), ls_zeros(n)};
  const double *unsure = unsure_curvatures(loss);
  loss->evaluate(loss, self->trial.eta, now);
  for (size_t i = 0; i < n; i++) {
    const double leverage = now.l2[i] * variances[i];
    const double odds = unsure[i] * variances[i]; /* of its leverage at eta = 0 */
    gain[i] = -INFINITY;
    if (leverage > HIGH_LEVERAGE) { /* towards the fit without it */
      const double score = now.l1[i] - 0.5 * variances[i] * now.l3[i];
      shift[i] = score * variances[i] / (1.0 - leverage);
      gain[i] = 0.5 * (score * shift[i] + log1p(-leverage));
    } else if (odds > HIGH_LEVERAGE * (1.0 + odds)) {
      shift[i] = -self->trial.eta[i];
      gain[i] = 0.5 * (log1p(odds) - shift[i] * shift[i] / variances[i]);
    }
  }
}

/* Fills columns with the best root after each of the most promising moves. Returns their count. */
static int find_moves(search *self, ls_matrix starts) {
  ls_predictor *predictor = self->problem->predictor;
  const size_t n = (size_t)predictor->n;
  double *shift = ls_doubles(n);
  double *gain = ls_doubles(n);
  double *pull = ls_zeros(n);
  ls_copy(self->best, self->trial.theta, (size_t)predictor->m);
  objective(self);
  const double *variances = eta_variances(self);
  foresee_moves(self, variances, shift, gain);
  ls_index rows = {ls_alloc((size_t)starts.cols + 1, sizeof(int)), 0};
  for (int i = 0; i < predictor->n; i++) {
    if (isfinite(gain[i])) ls_keep_largest(&rows, starts.cols, gain, i);
  }
  for (int k = 0; k < rows.count; k++) {
    const int row = rows.at[k];
    double *start = ls_column(starts, k);
    pull[row] = shift[row] / variances[row];
    predictor->pull(predictor, pull, start);
    ls_root_solve(self->root, start);
    ls_axpy(1.0, self->best, start, predictor->m);
    pull[row] = 0.0;
  }
  return rows.count;
}

static bool move_a_row(search *self) {
  const void *mark = ls_scratch_mark();
  const ls_matrix starts = ls_new_matrix(self->problem->predictor->m, MOST_MOVES);
  const int count = find_moves(self, starts);
  bool moved = false;
  for (int k = 0; k < count && !moved; k++) moved = improves(self, ls_column(starts, k));
  ls_scratch_release(mark);
  return moved;
}

ls_status ls_solve_firth(const ls_problem *problem, ls_adjustment *adjustment, ls_point *point) {
  const int m = problem->predictor->m;
  const bool one_output = problem->predictor->outputs == 1;
  const ls_status first = ls_solve_adjusted(problem, adjustment, point);
  search self = {problem,        adjustment,   ls_new_point(problem),
                 ls_new_root(m), point->theta, INFINITY};
  ls_copy(point->theta, self.trial.theta, (size_t)m);
  if (first == LS_OK) self.lowest = objective(&self);
  if (isfinite(self.lowest) && one_output && !has_far_rows(&self)) return LS_OK;
  start_from_dips(&self);
  if (!isfinite(self.lowest)) return first;
  bool moving = one_output;
  while (moving) moving = move_a_row(&self);
  return LS_OK;
}
