/* A rare column can be out of the support only because one row opposes the others.
   Without that row its coefficient would enter. Each such coefficient is moved on
   its own, with the other rows resisting as far as they are not fitted already. */
#include "assess/leave_out_kinks.h"
#include "design/sparse.h"

/* A row that is fitted whole would still resist, by dropping what it owns. */
static const double LEAST_SLACK = 0.1;

/* The entries of a column: `value` less `shift`, in the rows `place` or else in all. */
typedef struct {
  int count;
  const int *place;
  const double *value;
  double shift;
} column;

static column read_column(const ls_predictor *predictor, int j) {
  const ls_sparse *sparse = predictor->sparse;
  if (sparse == NULL) return (column){predictor->n, NULL, ls_column(predictor->design, j), 0.0};
  const size_t *first = sparse->columns.first + j;
  return (column){(int)(first[1] - first[0]), sparse->columns.place + *first,
                  sparse->columns.value + *first, sparse->shift[j]};
}

static int row_of(const column *x, int at) { return x->place ? x->place[at] : at; }

/* Whether most rows share one value. Any other column may be nearly spanned by the
   support, and then cannot be moved on its own. The majority is found by pairing off. */
static bool is_rare(const column *x, int n) {
  if (x->count < n) return true;
  double common = 0.0;
  for (int at = 0, lead = 0; at < n; at++) {
    if (lead == 0) common = x->value[at];
    lead += x->value[at] == common ? 1 : -1;
  }
  int count = 0;
  for (int at = 0; at < n; at++) count += x->value[at] == common;
  return count > n / 2;
}

/* Weights for each row, and their sum. */
typedef struct {
  const double *each;
  double total;
} weights;

static double squares(const column *x, weights w) {
  double sum = x->shift * x->shift * w.total;
  for (int at = 0; at < x->count; at++)
    sum += w.each[row_of(x, at)] * x->value[at] * (x->value[at] - 2.0 * x->shift);
  return sum;
}

typedef struct {
  int n;
  const ls_point *point;
  weights l2, resistance;
  double *eta;
} scan;

static bool enter(const scan *self, const column *x, double slope, double threshold, double ridge) {
  const double *l1 = self->point->l1;
  double curvature = NAN; /* found when it is first needed */
  bool entered = false;
  for (int at = 0; at < x->count; at++) {
    const int i = row_of(x, at);
    const double value = x->value[at] - x->shift;
    const double without = slope - l1[i] * value;
    if (!(fabs(without) > threshold)) continue;
    if (isnan(curvature) && !is_rare(x, self->n)) return false;
    if (isnan(curvature)) curvature = squares(x, self->l2) + ridge;
    if (!(self->l2.each[i] * value * value > LS_OWNED * curvature)) continue;
    const double others =
        squares(x, self->resistance) + ridge - self->resistance.each[i] * value * value;
    if (!(others > LS_CANCELLED * curvature)) continue;
    self->eta[i] -= value * copysign(fabs(without) - threshold, without) / others;
    entered = true;
  }
  return entered;
}

bool ls_let_owned_enter(const ls_problem *problem, const ls_point *point, const double *gradient,
                        ls_leave_out *out) {
  const ls_predictor *predictor = problem->predictor;
  /* Tasks hold no matrix whose columns are those of theta. */
  if (predictor->sparse == NULL && predictor->design.at == NULL) return false;
  const ls_penalty *penalty = problem->penalties.each[0];
  const size_t n = (size_t)predictor->n;
  const double lambda = point->lambda[0];
  const void *mark = ls_scratch_mark();
  double *resistance = ls_doubles(n);
  for (size_t i = 0; i < n; i++)
    resistance[i] = point->l2[i] * fmax(1.0 - out->hat[i], LEAST_SLACK);
  const scan self = {predictor->n,
                     point,
                     {point->l2, ls_sum(point->l2, n)},
                     {resistance, ls_sum(resistance, n)},
                     out->eta};
  bool entered = false;
  for (int j = 0; j < predictor->m; j++) {
    if (point->theta[j] != 0.0 || penalty->kink[j] == 0.0) continue;
    const column x = read_column(predictor, j);
    entered |=
        enter(&self, &x, gradient[j], lambda * penalty->kink[j], lambda * penalty->diagonal[j]);
  }
  ls_scratch_release(mark);
  return entered;
}
