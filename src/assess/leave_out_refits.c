/* One Newton step on a fixed support can overshoot badly for a row or cluster of
   high leverage, whose real refit would drop a coefficient or swap it for another.
   So the few most influential units are left out of the lasso's quadratic model
   itself, on the working set. For squared loss that is the refit. */
#include "assess/leave_out_blocks.h"
#include "assess/leave_out_kinks.h"
#include "solve/curvature_active.h"

static const double INFLUENTIAL = 0.4;
/* A row may leave a coordinate with no curvature at all. */
static const double DAMPING = 1e-10;
/* Beside a larger support, so few rows matter little and cost much. */
enum { MOST_REFITS = 8, LARGEST_SUPPORT = 500 };

typedef struct {
  ls_leave_out base;
  ls_leave_out *inner;
  ls_units units;
} refits;

/* Each unit's leverage, averaged over the directions that it can span. */
static double *unit_leverages(ls_units units, const ls_leave_out *out) {
  double *leverage = ls_zeros((size_t)units.count);
  for (int u = 0; u < units.count; u++) {
    const ls_index rows = ls_unit_rows(units, u);
    for (int i = 0; i < rows.count; i++) leverage[u] += out->hat[rows.at[i]];
    leverage[u] /= fmax(fmin(rows.count, out->edf), 1.0);
  }
  return leverage;
}

/* The units of greatest leverage, if that is high. Those that tie for the last places
   are all passed over, so that their order does not matter. */
static ls_index choose_units(int count, const double *leverage) {
  ls_index chosen = {ls_alloc(MOST_REFITS + 2, sizeof(int)), 0};
  for (int u = 0; u < count; u++) {
    if (leverage[u] > INFLUENTIAL) ls_keep_largest(&chosen, MOST_REFITS + 1, leverage, u);
  }
  const double bar = chosen.count > MOST_REFITS ? leverage[chosen.at[MOST_REFITS]] : INFLUENTIAL;
  while (chosen.count > 0 && leverage[chosen.at[chosen.count - 1]] < bar + 1e-7) chosen.count--;
  return chosen;
}

/* Takes the loss of these rows, whose Jacobian is given, out of the model. */
static void take_out(const ls_predictor *predictor, const ls_point *point, ls_index rows,
                     ls_matrix jacobian, ls_lasso_quadratic model) {
  double *per_row = ls_doubles((size_t)rows.count);
  const ls_matrix weighted = ls_new_matrix(rows.count, jacobian.cols);
  for (int k = 0; k < predictor->outputs; k++) {
    const ls_matrix own = ls_rows(jacobian, (ls_span){k * rows.count, rows.count});
    ls_gather(point->l1 + ls_pair(predictor, k, 0), rows, per_row);
    ls_gemv(-1.0, own, LS_TRANSPOSED, per_row, 1.0, model.gradient);
    for (int l = 0; l < predictor->outputs; l++) {
      ls_gather(point->l2 + ls_pair(predictor, k, l), rows, per_row);
      ls_copy_matrix(ls_rows(jacobian, (ls_span){l * rows.count, rows.count}), weighted);
      ls_scale_rows(weighted, per_row);
      ls_gemm(-1.0, own, LS_TRANSPOSED, weighted, LS_PLAIN, 1.0, model.hessian);
    }
  }
}

/* Leaves `eta` alone where the model without the rows has no minimum. */
static void refit(const ls_active *curvature, const ls_point *point, const double *gradient,
                  ls_index rows, double *eta) {
  ls_predictor *predictor = curvature->base.problem->predictor;
  const ls_index set = curvature->covered;
  const void *mark = ls_scratch_mark();
  ls_lasso_quadratic model = ls_active_model(curvature, point, gradient, DAMPING);
  model.hessian = ls_clone_matrix(model.hessian);
  const ls_matrix jacobian = ls_new_matrix(rows.count * predictor->outputs, set.count);
  ls_read_unit(predictor, rows, set, jacobian);
  take_out(predictor, point, rows, jacobian, model);
  if (ls_minimise_quadratic(model)) {
    double *moves = ls_doubles((size_t)jacobian.rows);
    for (int at = 0; at < set.count; at++) model.x[at] -= point->theta[set.at[at]];
    ls_gemv(1.0, jacobian, LS_PLAIN, model.x, 0.0, moves);
    for (int at = 0; at < jacobian.rows; at++) {
      const size_t entry =
          ls_pair(predictor, at / rows.count, 0) + (size_t)rows.at[at % rows.count];
      eta[entry] = point->eta[entry] + moves[at];
    }
  }
  ls_scratch_release(mark);
}

/* False if no unit called for it. */
static bool correct(const ls_curvature *curvature, const ls_point *point, ls_units units,
                    ls_leave_out *out) {
  ls_predictor *predictor = curvature->problem->predictor;
  double *gradient = ls_doubles((size_t)predictor->m);
  predictor->pull(predictor, point->l1, gradient);
  bool changed = false;
  if (predictor->outputs == 1 && units.largest == 1) {
    changed = ls_let_owned_drop(curvature, point, out);
    changed |= ls_let_owned_enter(curvature->problem, point, gradient, out);
  }
  if (curvature->root == NULL || curvature->active.count > LARGEST_SUPPORT) return changed;
  const ls_index chosen = choose_units(units.count, unit_leverages(units, out));
  for (int at = 0; at < chosen.count; at++) {
    refit((const ls_active *)curvature, point, gradient, ls_unit_rows(units, chosen.at[at]),
          out->eta);
  }
  return changed || chosen.count > 0;
}

static void assess(ls_leave_out *base, ls_curvature *curvature, const ls_point *point) {
  ls_leave_out *inner = ((refits *)base)->inner;
  const ls_loss *loss = curvature->problem->loss;
  inner->assess(inner, curvature, point);
  *base = *inner;
  base->assess = assess;
  if (isinf(point->lambda[0]) || point->lambda[0] == 0.0) return;
  const void *mark = ls_scratch_mark();
  if (correct(curvature, point, ((refits *)base)->units, base))
    base->loss = loss->evaluate(loss, base->eta, (ls_derivatives){0});
  ls_scratch_release(mark);
}

ls_leave_out *ls_leave_out_with_refits(ls_leave_out *inner, ls_units units) {
  refits *self = LS_NEW(refits);
  *self = (refits){*inner, inner, units};
  self->base.assess = assess;
  return &self->base;
}
