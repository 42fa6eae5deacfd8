#include "theory/task_posterior.h"

/* Fewer degrees of freedom than this are rounding. */
static const double LEAST_USED = 1e-8;

void ls_add_projected_moment(ls_task_moment moment, ls_matrix v, ls_matrix out) {
  const void *mark = ls_scratch_mark();
  const ls_matrix weighted = ls_clone_matrix(v);
  ls_scale_rows(weighted, moment.diagonal);
  ls_gemm(1.0, v, LS_TRANSPOSED, weighted, LS_PLAIN, 1.0, out);
  for (int part = 0; part < 2; part++) {
    const ls_matrix loads = ls_zero_matrix(v.cols, moment.loads[part].cols);
    ls_gemm(1.0, v, LS_TRANSPOSED, moment.loads[part], LS_PLAIN, 1.0, loads);
    ls_add_outer(1.0, loads, LS_PLAIN, out);
  }
  ls_scratch_release(mark);
}

double ls_summed_squares(ls_matrix a) {
  double sum = 0.0;
  for (int j = 0; j < a.cols; j++) sum += ls_dot(ls_column(a, j), ls_column(a, j), a.rows);
  return sum;
}

double ls_intercept_squares(const ls_tasks *tasks, const double *theta) {
  return ls_summed_squares(
      (ls_matrix){(double *)theta, 1, tasks->count, (int)ls_task_start(tasks, 1)});
}

double ls_moment_trace(ls_task_moment moment) {
  return ls_sum(moment.diagonal, (size_t)moment.loads[0].rows) +
         ls_summed_squares(moment.loads[0]) + ls_summed_squares(moment.loads[1]);
}

/* The intercepts of the learner's own start, with no slopes. */
static double *start_for(const ls_problem *given, const ls_tasks *tasks) {
  const ls_tasks *from = given->predictor->tasks;
  const double level = from->has_level ? given->start[ls_task_level(from)] : 0.0;
  double *start = ls_zeros((size_t)tasks->base.m);
  for (int k = 0; tasks->intercept && k < tasks->count; k++) {
    start[ls_task_start(tasks, k)] =
        given->start[ls_task_start(from, k)] + (tasks->has_level ? 0.0 : level);
  }
  if (tasks->has_level) start[ls_task_level(tasks)] = level;
  return start;
}

ls_engine *ls_task_engine(ls_task_learner *self, ls_task_shape shape, ls_plan *plan) {
  ls_tasks tasks = *self->problem.predictor->tasks;
  const ls_task_layout layout =
      ls_lay_out_tasks(shape, tasks.x.cols, tasks.intercept, tasks.same_rows);
  tasks.own = layout.own;
  tasks.has_level = layout.has_level;
  tasks.axes = layout.axes;
  ls_problem *problem = LS_NEW(ls_problem);
  *problem = self->problem;
  problem->predictor = ls_tasks_predictor(tasks);
  problem->start = start_for(&self->problem, problem->predictor->tasks);
  problem->penalties = (ls_penalties){LS_NEW(ls_penalty *), 1};
  problem->penalties.each[0] = ls_ridge_penalty(layout.m, layout.diagonal, NULL);
  *plan = ls_make_plan(problem, self->request);
  if (plan->side > self->side) self->side = plan->side;
  if (self->side > self->request.largest_side) return NULL;
  if (self->report) self->report(self->listener, ++self->steps);
  const ls_rotation *rotation = NULL;
  return ls_build_engine(plan, problem, &rotation);
}

/* The moment along each vector, and then what is left of its trace. */
static double *split_trace(ls_task_moment moment, ls_matrix vectors) {
  double *parts = ls_doubles((size_t)vectors.cols + 1);
  const ls_matrix projected = ls_zero_matrix(vectors.cols, vectors.cols);
  ls_add_projected_moment(moment, vectors, projected);
  for (int c = 0; c < vectors.cols; c++) parts[c] = ls_column(projected, c)[c];
  parts[vectors.cols] = ls_moment_trace(moment) - ls_sum(parts, (size_t)vectors.cols);
  return parts;
}

/* A slope uses what the data take from its prior variance. */
static double *used_freedom(ls_task_moment spread, ls_task_shape shape, int d) {
  const int count = shape.vectors.rows, known = shape.vectors.cols;
  double *used = split_trace(spread, shape.vectors);
  for (int c = 0; c <= known; c++) {
    const double slopes = (double)d * (c < known ? 1 : count - known);
    const bool varies = c < count && shape.values[c] > 0.0;
    used[c] = varies ? fmax(slopes - used[c] / shape.values[c], LEAST_USED) : 0.0;
  }
  return used;
}

/* The intercepts use the degrees of freedom that the level and the slopes do not. */
static double intercept_variance(ls_engine *engine, double slopes_use, double dispersion) {
  const ls_tasks *tasks = engine->problem->predictor->tasks;
  if (!tasks->has_level) return INFINITY;
  double *h = engine->leave_out->hat;
  engine->curvature->leverages(engine->curvature, &engine->point, h);
  const double used = ls_dot(engine->point.l2, h, tasks->base.n) - 1.0 - slopes_use;
  return ls_intercept_squares(tasks, engine->point.theta) / dispersion / fmax(used, LEAST_USED);
}

/* Counted in observations, so that copies of the rows are no more evidence. */
ls_task_noise ls_find_task_noise(const ls_task_learner *self, double objective, int free) {
  const ls_loss *loss = self->problem.loss;
  if (loss->dispersion == LS_FIXED) {
    const double dispersion = loss->known_dispersion * self->unit_weight;
    return (ls_task_noise){dispersion, objective / dispersion};
  }
  const double df = self->problem.observations - free;
  return (ls_task_noise){2.0 * objective / df, 0.5 * df * log(objective)};
}

bool ls_find_task_posterior(ls_task_learner *self, ls_task_shape shape, ls_task_posterior *out) {
  static const double strength = 1.0;
  ls_plan plan;
  ls_engine *engine = ls_task_engine(self, shape, &plan);
  if (engine == NULL || ls_engine_fit(engine, &strength, NULL) != LS_OK) return false;
  const ls_tasks *tasks = engine->problem->predictor->tasks;
  const ls_prior prior = ls_find_prior(engine);
  const ls_task_noise noise =
      ls_find_task_noise(self, engine->point.loss + engine->point.penalty, prior.free);
  const double dispersion = noise.dispersion;
  if (!(dispersion > 0.0) || ls_fits_exactly(engine->problem, &engine->point)) return false;
  const ls_matrix slopes = ls_task_loads(tasks, engine->point.theta, 1.0 / sqrt(dispersion));
  out->squares =
      (ls_task_moment){ls_zeros((size_t)tasks->count), {slopes, ls_columns(slopes, 0, 0)}};
  out->spread = ls_task_spread(engine->curvature);
  out->squared = split_trace(out->squares, shape.vectors);
  out->used = used_freedom(out->spread, shape, tasks->x.cols);
  const double slopes_use = ls_sum(out->used, (size_t)shape.vectors.cols + 1);
  out->intercepts = intercept_variance(engine, slopes_use, dispersion);
  out->evidence = -noise.misfit - prior.occam;
  return isnormal(ls_moment_trace(out->squares)) && isfinite(ls_moment_trace(out->spread));
}
