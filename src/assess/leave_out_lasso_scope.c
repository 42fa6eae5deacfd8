/* Which units may change a lasso's support enough to matter, and which coordinates to watch. */
#include "assess/leave_out_lasso.h"
#include "solve/curvature_active.h"

/* The Newton step serves a unit whose leverage would be below this with every column free. The
   coordinates that it wrongly keeps and wrongly holds out then balance. */
static const double INFLUENTIAL = 0.1;
/* It serves every unit while the usual column's information is spread over more rows than this.
   Steps are then short beside a coefficient's standard error, and so the two balance again. */
static const double MANY_ROWS = 200.0;
/* Coordinates outside the support that may enter: these, and some for each one inside. */
static const double SPARE_CANDIDATES = 60.0;
static const double CANDIDATES_PER_MEMBER = 1.5;

/* The mean over the working set of sum_u a_u^2, for the units' shares a_u in a column's curvature:
   1 / k for k equal entries, and 3 / n for a normal column. */
static double concentration(const ls_active *curvature, const ls_point *point) {
  ls_predictor *predictor = curvature->base.problem->predictor;
  const ls_units units = curvature->base.problem->units;
  const ls_index set = curvature->covered;
  const int p = predictor->m / ls_blocks(predictor);
  double *x = ls_doubles((size_t)predictor->n);
  double sum = 0.0;
  for (int at = 0; at < set.count; at++) {
    const int k = set.at[at] / p;
    const double *l2 = point->l2 + ls_pair(predictor, k, k);
    predictor->rows(predictor, (ls_span){0, predictor->n}, k, (ls_index){set.at + at, 1}, NULL,
                    ls_view(x, predictor->n, 1));
    double total = 0.0, squares = 0.0;
    for (int u = 0; u < units.count; u++) {
      const ls_index rows = ls_unit_rows(units, u);
      double own = 0.0;
      for (int i = 0; i < rows.count; i++)
        own += fabs(l2[rows.at[i]]) * x[rows.at[i]] * x[rows.at[i]];
      total += own;
      squares += own * own * units.share[rows.at[0]];
    }
    sum += total > 0.0 ? squares / total / total : 0.0;
  }
  return sum / set.count;
}

/* Near interpolation every error is magnified, as if the rows were fewer. */
static bool is_spread_out(const ls_active *curvature, const ls_point *point) {
  const double left = 1.0 - curvature->base.active.count / ls_entry_count(curvature->base.problem);
  return MANY_ROWS * concentration(curvature, point) < left;
}

static ls_index influential_units(const ls_curvature *curvature, const double *hat) {
  const ls_problem *problem = curvature->problem;
  const ls_units units = problem->units;
  const double *w = problem->loss->w;
  const double held_out =
      (problem->predictor->m - curvature->active.count) / ls_total_weight(problem);
  if (hat == NULL) return ls_all(units.count);
  ls_index chosen = {ls_all(units.count).at, 0};
  for (int u = 0; u < units.count; u++) {
    const ls_index rows = ls_unit_rows(units, u);
    double leverage = 0.0;
    for (int i = 0; i < rows.count; i++)
      leverage += units.share[rows.at[i]] * (hat[rows.at[i]] + held_out * w[rows.at[i]]);
    if (!(leverage < INFLUENTIAL)) chosen.at[chosen.count++] = u;
  }
  return chosen;
}

static ls_lasso_scope find_scope(const ls_curvature *curvature, const ls_point *point,
                                 const double *hat) {
  const ls_problem *problem = curvature->problem;
  const ls_corners *corners = problem->penalties.each[0]->corners;
  ls_lasso_scope scope = {{NULL, 0}, {NULL, 0}};
  if (!corners || !curvature->root) return scope;
  if (!corners->has_bounds && !isnormal(point->lambda[0])) return scope;
  scope.units = influential_units(curvature, hat);
  if (scope.units.count == 0) return scope;
  const ls_active *active = (const ls_active *)curvature;
  if (hat && is_spread_out(active, point)) return (ls_lasso_scope){{NULL, 0}, {NULL, 0}};
  const double wanted = SPARE_CANDIDATES + (1.0 + CANDIDATES_PER_MEMBER) * curvature->active.count;
  scope.candidates = ls_all(problem->predictor->m);
  ls_nearest_to_support(active, (int)fmin(wanted, problem->predictor->m), &scope.candidates);
  return scope;
}

ls_support_changes ls_new_support_changes(const ls_curvature *curvature, const ls_point *point) {
  const ls_lasso_scope scope = find_scope(curvature, point, NULL);
  const size_t entries = (size_t)scope.units.count * (size_t)scope.candidates.count;
  return (ls_support_changes){scope, ls_alloc(entries, sizeof(bool))};
}

ls_lasso_scope ls_find_lasso_scope(const ls_curvature *curvature, const ls_point *point,
                                   const ls_leave_out *newton) {
  return newton->changes ? newton->changes->scope : find_scope(curvature, point, newton->hat);
}
