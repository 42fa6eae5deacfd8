/* Each table gives one piece of the machinery. Its first row serves whose `needs` are all facts
   of the problem, and whose `unless` are none. */
#include "tune/plan.h"
#include "assess/leave_out_blocks.h"
#include "assess/leave_out_folds.h"
#include "assess/relaxation.h"
#include "design/sparse.h"
#include "solve/curvature_active.h"
#include "solve/curvature_levels.h"
#include "solve/curvature_tasks.h"

enum {
  /* The predictor. */
  DENSE = 1U << 0,
  SPARSE = 1U << 1,
  LARGE = 1U << 2, /* too large to factor, and the loss and the criterion can do without */
  WIDE = 1U << 3,  /* a form with a side for each row is the cheaper to factor */
  TASKS = 1U << 4,
  NETWORK = 1U << 5,
  CURVED = 1U << 6,
  OWN_LOSS = 1U << 7,
  LEVELS = 1U << 8, /* it holds a factor as codes, whose levels are shrunk alike */
  /* The loss and the units. */
  SQUARED = 1U << 9,
  CONVEX = 1U << 10,
  COX = 1U << 11,
  BLOCKS = 1U << 12, /* a unit has several entries of eta */
  MANY_ROWS = 1U << 13,
  SUMMED = 1U << 14, /* the rows are in parts, so H must be held as it is summed */
  /* Some penalty. */
  SEVERAL = 1U << 15,
  CORNERS = 1U << 16,
  COUPLED = 1U << 17, /* its Hessian is not a constant diagonal */
  NOT_QUADRATIC = 1U << 18,
  NOT_CONVEX = 1U << 19,
  SHARES_ROWS = 1U << 20,
  SELECTS = 1U << 21, /* it has corners at zero, and not only bounds */
  GROUPED = 1U << 22,
  RELAXED = 1U << 23,
  /* The request. */
  BFGS = 1U << 24,
  IDLE = 1U << 25,
  APPROXIMATE = 1U << 26, /* the exact minimum of a criterion is not asked for */
  BIAS = 1U << 27,
  /* The multinomial loss, whose several outputs are its classes' contrasts. */
  CLASSES = 1U << 28,
  /* Any of these keeps H from being J' W J plus a diagonal, with single rows to leave out. */
  NO_ROW_FORM = COX | BLOCKS | COUPLED,
  /* A lasso that needs no factor to leave a row out. */
  CAVITY = SELECTS | SPARSE | CONVEX | LARGE,
  NO_CAVITY = NO_ROW_FORM | SUMMED | GROUPED | RELAXED
};

/* Below this, a criterion is too rough to forecast, and its trials are cheap. */
enum { FORECAST_ROWS = 500 };
/* Beyond this side, conjugate gradients on a sparse design are quicker than a factor. */
enum { QUICK_SIDE = 300 };
/* A forecast costs the cube of the coefficients. In that unit, the trials that it saves cost this
   much for each entry of a sparse design. */
static const double TRIAL_PER_ENTRY = 200.0;

static unsigned fact(bool holds, unsigned bit) { return holds ? bit : 0U; }

static unsigned penalty_facts(ls_penalties set) {
  unsigned facts =
      fact(set.count > 1, SEVERAL) | fact(ls_selection_of(set).relaxations > 0, RELAXED);
  for (int a = 0; a < set.count; a++) {
    const ls_penalty *penalty = set.each[a];
    facts |= fact(penalty->corners, CORNERS) |
             fact(penalty->corners && penalty->corners->group, GROUPED) |
             fact(penalty->corners && penalty->corners->selects, SELECTS) |
             fact(!penalty->diagonal, COUPLED) | fact(!penalty->quadratic, NOT_QUADRATIC) |
             fact(penalty->not_convex, NOT_CONVEX) | fact(penalty->rows, SHARES_ROWS);
  }
  return facts;
}

/* The side of one matrix that takes as long to factor as a form by rows does. */
static double side_by_rows(const ls_predictor *x) {
  return x->outputs > 1 ? x->n * cbrt(2.0 * x->outputs + 1.0) : x->n;
}

static bool is_large(const ls_problem *problem, ls_request request) {
  const ls_predictor *x = problem->predictor;
  const ls_loss *loss = problem->loss;
  return (loss->convex || loss->cox || loss->classes > 0) &&
         fmin(side_by_rows(x), x->m - x->outputs) > request.factor_limit &&
         request.criterion != LS_REML && request.criterion != LS_BIAS;
}

static bool has_many_rows(const ls_problem *problem) {
  ls_predictor *x = problem->predictor;
  const ls_sparse *sparse = ls_one_output(x)->sparse;
  const double entries = sparse ? (double)sparse->rows.first[x->n] * x->outputs : INFINITY;
  return ls_row_count(problem) >= FORECAST_ROWS && TRIAL_PER_ENTRY * entries > pow(x->m, 3.0);
}

static unsigned find_facts(const ls_problem *problem, ls_request request) {
  const ls_predictor *x = problem->predictor;
  const ls_loss *loss = problem->loss;
  return fact(x->design.at, DENSE) | fact(ls_one_output(problem->predictor)->sparse, SPARSE) |
         fact(!problem->summed && x->m > side_by_rows(x), WIDE) |
         fact(is_large(problem, request), LARGE) |
         fact(x->outputs > 1 && x->outputs == loss->classes - 1, CLASSES) | fact(x->tasks, TASKS) |
         fact(x->hessian_times, NETWORK) | fact(x->add_curvature, CURVED) |
         fact(x->is_loss, OWN_LOSS) | fact(loss->quadratic, SQUARED) |
         fact(loss->convex && x->outputs == 1, CONVEX) | fact(loss->cox, COX) |
         fact(x->outputs > 1 || problem->units.largest > 1, BLOCKS) |
         fact(has_many_rows(problem), MANY_ROWS) | fact(problem->summed, SUMMED) |
         fact(ls_has_levels_form(problem), LEVELS) | penalty_facts(problem->penalties) |
         fact(request.bfgs, BFGS) | fact(request.idle, IDLE) |
         fact(request.rule == LS_STABLE, APPROXIMATE) | fact(request.criterion == LS_BIAS, BIAS);
}

typedef struct {
  unsigned needs, unless;
} condition;

static bool holds(unsigned facts, unsigned needs, unsigned unless) {
  return (facts & needs) == needs && (facts & unless) == 0;
}

static const void *first_row(const void *table, size_t row_size, unsigned facts) {
  for (const char *row = table;; row += row_size) {
    const condition *when = (const condition *)(const void *)row;
    if (holds(facts, when->needs, when->unless)) return row;
  }
}

#define LOOK_UP(table, facts) first_row(table, sizeof *(table), facts)

static int free_count(const ls_problem *problem) {
  int count = 0;
  for (int j = 0; j < problem->predictor->m; j++) {
    bool free = true;
    for (int a = 0; free && a < problem->penalties.count; a++) {
      const ls_penalty *penalty = problem->penalties.each[a];
      free = !ls_is_penalized(penalty, j);
    }
    count += free;
  }
  return count;
}

/* Each further output adds two matrices to the five that a limit on the side allows for. */
static int wide_side(const ls_problem *problem) {
  return (int)fmax(problem->predictor->n * sqrt(0.6 + 0.4 * problem->predictor->outputs),
                   free_count(problem));
}

static int full_side(const ls_problem *problem) { return problem->predictor->m; }

static int no_side(const ls_problem *problem) {
  (void)problem;
  return 0;
}

typedef struct {
  condition when;
  ls_curvature_maker make; /* NULL for a lasso's support */
  int (*side)(const ls_problem *problem);
  enum { AS_GIVEN, IF_NARROWER, ALWAYS } rotates;
} form;

typedef struct {
  condition when;
  ls_solver *(*make)(const ls_problem *problem);
} solver;

typedef struct {
  condition when;
  ls_leave_out *(*make)(const ls_problem *problem);
} leave_out;

typedef struct {
  condition when;
  ls_walk settings;
} walk;

// clang-format off
static const form forms[] = {
    {{IDLE, 0},                                            ls_dense_curvature,     full_side,       AS_GIVEN},
    {{CORNERS, 0},                                         NULL,                   free_count,      AS_GIVEN},
    {{SUMMED, 0},                                          ls_dense_curvature,     full_side,       AS_GIVEN},
    {{TASKS, NO_ROW_FORM | SEVERAL},                       ls_tasks_curvature,     ls_tasks_side,   AS_GIVEN},
    {{LEVELS, COX | COUPLED},                              ls_levels_curvature,    ls_levels_side,  AS_GIVEN},
    {{DENSE | SQUARED, NO_ROW_FORM | SEVERAL},             ls_spectral_curvature,  ls_rotated_side, ALWAYS},
    {{SPARSE | LARGE, COUPLED},                            ls_iterative_curvature, no_side,         AS_GIVEN},
    {{SPARSE | CLASSES | WIDE, COUPLED},                   ls_classes_curvature,   wide_side,       AS_GIVEN},
    {{DENSE | CLASSES | WIDE, COUPLED | BFGS},             ls_classes_curvature,   wide_side,       IF_NARROWER},
    {{SPARSE | COX | WIDE, COUPLED},                       ls_reduced_curvature,   wide_side,       AS_GIVEN},
    {{DENSE | COX | WIDE | SEVERAL, COUPLED},              ls_reduced_curvature,   wide_side,       IF_NARROWER},
    {{SPARSE | CONVEX | WIDE, COUPLED},                    ls_wide_curvature,      wide_side,       AS_GIVEN},
    {{DENSE | CONVEX | WIDE | SEVERAL, COUPLED | CLASSES}, ls_wide_curvature,      wide_side,       AS_GIVEN},
    {{BFGS, NETWORK | NOT_CONVEX},                         ls_bfgs_curvature,      ls_rotated_side, IF_NARROWER},
    {{0, 0},                                               ls_dense_curvature,     ls_rotated_side, IF_NARROWER},
};

static const solver solvers[] = {
    {{IDLE, 0},                                ls_idle_solver},
    {{CORNERS, 0},                             ls_proximal_solver},
    {{SUMMED, 0},                              ls_newton_solver},
    {{DENSE | SQUARED, NO_ROW_FORM | SEVERAL}, ls_spectral_solver},
    {{NETWORK, 0},                             ls_trust_solver},
    {{NOT_CONVEX, 0},                          ls_anchored_solver},
    {{CURVED, 0},                              ls_two_starts_solver},
    {{0, 0},                                   ls_newton_solver},
};

static const leave_out leave_outs[] = {
    {{COX, 0},                                  ls_leave_out_cox},
    {{CAVITY, NO_CAVITY},                       ls_leave_out_sparse_lasso},
    {{CORNERS, 0},                              ls_leave_out_lasso},
    {{SHARES_ROWS, 0},                          ls_leave_out_shared_rows},
    {{OWN_LOSS, 0},                             ls_leave_out_newton},
    {{BLOCKS | SPARSE | LARGE, COUPLED | IDLE}, ls_leave_out_folds},
    {{BLOCKS, 0},                               ls_leave_out_blocks},
    {{0, 0},                                    ls_leave_out_rows},
};

/* A lasso's fits are cheap only in short steps, and far down its solver's damping would pass for a
   ridge. A network's neighbouring fits can be different
   minima, so a fine resolution would mean nothing. Estimated leverages cost the more, the weaker
   the penalty is. */
static const walk walks[] = {
    /*                                        first                   stride       resolution    patience  depth */
    {{SELECTS, 0},                           {ls_entry_strength,      {0.3, 0.6},  {0.1, 0.1},   0.3,      1e-5,  false}},
    {{CORNERS, 0},                           {ls_typical_strength,    {0.75, 1.5}, {0.1, 0.1},   INFINITY, 1e-10, false}},
    {{NETWORK, 0},                           {ls_collapsing_strength, {0.7, 0.7},  {0.15, 0.15}, 2.5,      1e-10, false}},
    {{CURVED, 0},                            {ls_stein_strength,      {0.75, 2.0}, {1e-4, 2e-3}, INFINITY, 1e-10, false}},
    {{SPARSE | LARGE, COUPLED},                       {ls_typical_strength,    {0.75, 2.0}, {0.05, 0.05}, 0.5,      1e-10, false}},
    {{0, 0},                                 {ls_typical_strength,    {0.75, 2.0}, {1e-4, 2e-3}, INFINITY, 1e-10, false}},
};
// clang-format on

static ls_slope_finder choose_slopes(unsigned facts, const form *curvature) {
  const bool is_exact =
      curvature->make != ls_bfgs_curvature && curvature->make != ls_iterative_curvature;
  if (!is_exact || !(facts & (DENSE | LEVELS | SPARSE)) || facts & (NOT_QUADRATIC | BIAS | SUMMED))
    return ls_slopes_by_differences;
  return facts & (COX | BLOCKS) ? ls_slopes_by_tangents : ls_slopes_by_adjoint;
}

ls_plan ls_make_plan(const ls_problem *problem, ls_request request) {
  const unsigned facts = find_facts(problem, request);
  const form *curvature = LOOK_UP(forms, facts);
  ls_plan plan = {.request = request,
                  .facts = facts,
                  .side = curvature->side(problem),

                  .walk = ((const walk *)LOOK_UP(walks, facts))->settings};
  /* Rows in parts take the walk that they would take together. */
  plan.walk.forecasts =
      ((const form *)LOOK_UP(forms, facts & ~(unsigned)SUMMED))->make == ls_dense_curvature &&
      holds(facts, APPROXIMATE | MANY_ROWS | CONVEX, NETWORK | CURVED | NOT_QUADRATIC);
  plan.find_slopes = choose_slopes(facts, curvature);
  return plan;
}

/* A lasso's matrices grow with its support. Where another form serves a large one, it takes over:
   products alone for many sparse rows, and n x n matrices once an elastic net passes the rows. */
static ls_curvature *support_curvature(const ls_plan *plan, const ls_problem *problem) {
  const int n = problem->predictor->n;
  const ls_request request = plan->request;
  const bool has_row_form =
      holds(plan->facts, CONVEX, NO_ROW_FORM | TASKS | SUMMED | GROUPED | RELAXED);
  const bool is_elastic =
      ls_max_abs(problem->penalties.each[0]->diagonal, (size_t)problem->predictor->m) > 0.0;
  if (holds(plan->facts, CAVITY, NO_CAVITY))
    return ls_active_curvature(problem, (int)fmin(request.factor_limit, QUICK_SIDE),
                               ls_iterative_curvature);
  if (has_row_form && holds(plan->facts, SPARSE, 0) && n > request.factor_limit)
    return ls_active_curvature(problem, request.factor_limit, ls_iterative_curvature);
  if (has_row_form && is_elastic && n < request.largest_side / 2 - 10)
    return ls_active_curvature(problem, 2 * n + 20, ls_wide_curvature);
  return ls_active_curvature(problem, request.largest_side, NULL);
}

static ls_engine *assemble(const ls_plan *plan, ls_problem *problem, const ls_rotation **rotation) {
  const form *chosen = LOOK_UP(forms, plan->facts);
  const bool narrows =
      chosen->rotates == IF_NARROWER && ls_rotated_side(problem) < problem->predictor->m;
  *rotation = narrows || chosen->rotates == ALWAYS ? ls_rotate(problem) : NULL;
  ls_curvature *curvature = chosen->make ? chosen->make(problem) : support_curvature(plan, problem);
  /* Tasks on the same rows leave a row together. */
  const bool by_task_rows = chosen->make == ls_tasks_curvature && ls_has_kronecker_form(problem);
  return ls_new_engine(
      problem, curvature, ((const solver *)LOOK_UP(solvers, plan->facts))->make(problem),
      by_task_rows ? ls_leave_out_task_rows(problem)
                   : ((const leave_out *)LOOK_UP(leave_outs, plan->facts))->make(problem));
}

ls_engine *ls_build_engine(const ls_plan *plan, ls_problem *problem, const ls_rotation **rotation) {
  ls_engine *engine = assemble(plan, problem, rotation);
  if (ls_selection_of(problem->penalties).relaxations == 0) return engine;
  return ls_relaxed_engine(engine, assemble(plan, ls_refit_problem(problem), rotation));
}
