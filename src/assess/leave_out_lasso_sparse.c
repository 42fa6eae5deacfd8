/* Leaving a row out of a lasso on a large sparse design, by the cavity method (Mezard, Parisi and
   Virasoro, 1987). Without the row, its few columns have little to do with each other. So each
   takes its own proximal step, and may enter or leave, as a rare word does. The curvature for that
   step is what the column's other rows lend it, after their own other columns have given way. That
   is exact for a design with no cycles, as long as those keep to their pieces. */
#include "assess/leave_out.h"
#include "design/sparse.h"
#include "solve/curvature_active.h"

enum { ROUNDS = 4 };
/* A column's curvature without a row is a difference, with no digits below this share. */
static const double CANCELLED = 1e-10;

typedef struct {
  ls_leave_out base;
  double *lent;  /* by each entry's row to its column */
  double *total; /* lent to each column */
  double *give;  /* for one row's entries, the move in eta over the row's slope */
} by_cavity;

/* How far column j moves eta, over the slope of the row that has left with this entry. */
static double find_give(const ls_active *active, const ls_point *point, int j, double entry,
                        double slope, double curvature) {
  const ls_penalty *penalty = ls_active_penalty(active);
  const ls_kink kink = ls_kink_at(penalty, point->lambda[0], j);
  const double theta = point->theta[j];
  const double ridge = ls_finite_strength(point) * penalty->diagonal[j];
  const bool is_held = ls_is_corner(kink, theta);
  const double gradient =
      is_held ? active->gradient[j] : -ls_piece_at(kink, theta, 0.0).slope - ridge * theta;
  const double moved =
      ls_shrink(kink, curvature * theta - gradient + entry * slope, curvature + ridge);
  if (moved == theta || slope == 0.0) return is_held ? 0.0 : entry * entry / (curvature + ridge);
  return fmax(entry * (moved - theta) / slope, 0.0);
}

/* Returns the row's give in all, and updates what it lends. */
static double visit_row(const by_cavity *self, const ls_active *active, const ls_point *point,
                        int i) {
  const ls_lines rows = active->base.problem->predictor->sparse->rows;
  const double share = active->base.problem->units.share[i], l2 = point->l2[i];
  const size_t first = rows.first[i], end = rows.first[i + 1];
  double sum = 0.0;
  for (size_t at = first; at < end; at++) {
    const int j = rows.place[at];
    const double entry = rows.value[at];
    const double curvature =
        fmax(self->total[j] - share * self->lent[at], CANCELLED * l2 * entry * entry);
    self->give[at - first] =
        curvature > 0.0 ? find_give(active, point, j, entry, share * point->l1[i], curvature) : 0.0;
    sum += self->give[at - first];
  }
  for (size_t at = first; at < end; at++) {
    const double others = share * (sum - self->give[at - first]);
    const double lent = l2 * rows.value[at] * rows.value[at] / (1.0 + l2 * others);
    self->total[rows.place[at]] += lent - self->lent[at];
    self->lent[at] = lent;
  }
  return share * sum;
}

/* Begins as if every row had the mean leverage. */
static void lend_evenly(const by_cavity *self, const ls_curvature *curvature,
                        const ls_point *point) {
  const ls_predictor *predictor = curvature->problem->predictor;
  const ls_lines rows = predictor->sparse->rows;
  const double slack = fmax(1.0 - curvature->active.count / (double)predictor->n, 0.25);
  ls_fill(self->total, 0.0, (size_t)predictor->m);
  for (int i = 0; i < predictor->n; i++) {
    for (size_t at = rows.first[i]; at < rows.first[i + 1]; at++) {
      self->lent[at] = slack * point->l2[i] * rows.value[at] * rows.value[at];
      self->total[rows.place[at]] += self->lent[at];
    }
  }
}

static void assess(ls_leave_out *base, ls_curvature *curvature, const ls_point *point) {
  const by_cavity *self = (const by_cavity *)base;
  const ls_active *active = (const ls_active *)curvature;
  const ls_problem *problem = curvature->problem;
  const int n = problem->predictor->n;
  problem->predictor->pull(problem->predictor, point->l1, active->gradient);
  lend_evenly(self, curvature, point);
  for (int round = 0; round < ROUNDS; round++) {
    ls_allow_interrupt();
    base->trace = 0.0;
    for (int i = 0; i < n; i++) {
      const double give = visit_row(self, active, point, i);
      const double slack = 1.0 / (1.0 + point->l2[i] * give);
      base->eta[i] = point->eta[i] + point->l1[i] * give;
      base->hat[i] = (1.0 - slack) / problem->units.share[i];
      base->trace += point->l1[i] * point->l1[i] * give * slack;
    }
  }
  base->edf = ls_sum(base->hat, (size_t)n);
}

ls_leave_out *ls_leave_out_sparse_lasso(const ls_problem *problem) {
  const ls_predictor *predictor = problem->predictor;
  by_cavity *self = LS_NEW(by_cavity);
  *self = (by_cavity){ls_new_leave_out(problem, assess),
                      ls_doubles(predictor->sparse->rows.first[predictor->n]),
                      ls_doubles((size_t)predictor->m), ls_doubles((size_t)predictor->m)};
  return &self->base;
}
