/* A part leaves its units out as any problem does, but against the Hessian of all the rows. */
#include "assess/sums.h"
#include "assess/leave_out_blocks.h"
#include "solve/curvature_active.h"

static void add_row_outer(const ls_problem *problem, const double *l1, ls_matrix out) {
  ls_predictor *predictor = problem->predictor;
  const int n = predictor->n, k = predictor->outputs;
  double *products = ls_doubles(ls_eta_size(problem) * (size_t)k);
  for (int a = 0; a < k; a++) {
    for (int b = 0; b < k; b++) {
      const double *left = l1 + ls_pair(predictor, a, 0), *right = l1 + ls_pair(predictor, b, 0);
      double *to = products + ls_pair(predictor, a, b);
      for (int i = 0; i < n; i++) to[i] = problem->units.share[i] * left[i] * right[i];
    }
  }
  predictor->add_gram(predictor, products, ls_all(predictor->m), out);
}

static void add_cluster_outer(const ls_problem *problem, const double *l1, ls_matrix out) {
  ls_predictor *predictor = problem->predictor;
  const int k = predictor->outputs, m = predictor->m;
  const ls_index all = ls_all(m);
  double *room = ls_new_matrix(problem->units.largest * k, m).at;
  double *slopes = ls_doubles((size_t)problem->units.largest * (size_t)k);
  const ls_matrix gradient = ls_new_matrix(m, 1);
  for (int u = 0; u < problem->units.count; u++) {
    const ls_index rows = ls_unit_rows(problem->units, u);
    const ls_matrix jacobian = ls_view(room, rows.count * k, m);
    if (u % 1024 == 0) ls_allow_interrupt();
    ls_read_unit(predictor, rows, all, jacobian);
    for (int a = 0; a < k; a++)
      ls_gather(l1 + ls_pair(predictor, a, 0), rows, ls_column(ls_view(slopes, rows.count, k), a));
    ls_gemv(1.0, jacobian, LS_TRANSPOSED, slopes, 0.0, gradient.at);
    ls_add_outer(problem->units.share[rows.at[0]], gradient, LS_PLAIN, out);
  }
}

static void sum_derivatives(const ls_engine *engine, bool with_outer, ls_sums out) {
  const ls_problem *problem = engine->problem;
  const ls_point *point = &engine->point;
  ls_predictor *predictor = problem->predictor;
  const void *mark = ls_scratch_mark();
  predictor->pull(predictor, point->l1, out.gradient);
  predictor->add_gram(predictor, point->l2, ls_all(predictor->m), out.hessian);
  if (with_outer)
    (problem->units.largest > 1 ? add_cluster_outer : add_row_outer)(problem, point->l1, out.outer);
  ls_mirror_upper(out.hessian);
  ls_mirror_upper(out.outer);
  ls_scratch_release(mark);
}

static void assess(ls_engine *engine, const double *gradient, double *totals) {
  ls_curvature *curvature = engine->curvature;
  if (engine->problem->penalties.each[0]->corners) {
    ls_copy(gradient, ((ls_active *)curvature)->gradient, (size_t)engine->problem->predictor->m);
    ls_find_violations((ls_active *)curvature, &engine->point);
  }
  curvature->factor(curvature, &engine->point, engine->point.lambda, true);
  const ls_score score = ls_criterion_score(LS_LOO, engine);
  totals[LS_LARGEST_OPTIMISM] = ls_largest_optimism(engine);
  totals[LS_SUM_LEFT_OUT] = engine->leave_out->loss;
  totals[LS_SUM_TRACE] = engine->leave_out->trace;
  totals[LS_SUM_DIVERGENCE] = score.divergence;
  totals[LS_SUM_WEIGHT] = engine->total_weight;
  totals[LS_SUM_UNITS] = engine->problem->units.size;
  ls_sum_spread(engine, 0.0, totals + LS_SUM_SPREAD);
}

/* The fully penalized fit shows which units no strength can predict. */
static void find_stranded(ls_engine *engine, const double *baseline) {
  ls_point *point = &engine->point;
  ls_fill(point->lambda, INFINITY, (size_t)engine->problem->penalties.count);
  ls_copy(baseline, point->theta, (size_t)engine->problem->predictor->m);
  ls_objective_value(engine->problem, point);
  engine->curvature->factor(engine->curvature, point, point->lambda, true);
  engine->leave_out->assess(engine->leave_out, engine->curvature, point);
}

void ls_sum_part(ls_engine *engine, ls_summed *whole, const ls_pass *pass, ls_matrix out) {
  whole->hessian = pass->baseline_hessian;
  if (pass->assesses) find_stranded(engine, pass->baseline);
  whole->hessian = pass->hessian;
  for (int probe = 0; probe < out.cols; probe++) {
    const ls_sums sums = ls_view_sums(ls_column(out, probe), pass->thetas.rows);
    ls_copy(ls_column(pass->lambdas, probe), engine->point.lambda, (size_t)pass->lambdas.rows);
    ls_copy(ls_column(pass->thetas, probe), engine->point.theta, (size_t)pass->thetas.rows);
    ls_objective_value(engine->problem, &engine->point);
    sums.totals[LS_SUM_LOSS] = engine->point.loss;
    if (!isfinite(engine->point.loss)) continue;
    /* A pass with no strengths is the first, whose surrogate has to forecast. */
    sum_derivatives(engine, pass->assesses || pass->lambdas.rows == 0, sums);
    if (pass->assesses) assess(engine, ls_column(pass->gradients, probe), sums.totals);
  }
}
