/* With U the unpenalized columns, and X the others scaled to a unit penalty:

     U A = Z_u,   X = Z_u C + R,   R V = Z_r,

   so coefficients (g_u, g_r) on Z are A (g_u - C V g_r) on U and V g_r on X.
   V has a block for each penalty's group of columns. Where a group is wide, its
   V = R' L is held through the n x rank matrix L. */
#include "solve/rotation.h"
#include "linalg/axes.h"

typedef struct {
  ls_span columns; /* of X */
  int first;       /* of its columns of Z_r */
  ls_matrix v;
  double *sizes;
  bool wide; /* `v` holds L */
} group;

struct ls_rotation {
  int p, outputs;
  size_t thresholds;    /* follow the coefficients, and are left as they are */
  int *order;           /* original columns: the unpenalized, then group by group */
  double *unit;         /* 1 / sqrt(penalty), in that order; 1 if unpenalized */
  const double *target; /* p for each output */
  ls_matrix a, c, r;
  group *groups;
  int count, rank; /* of groups, and of all their axes */
  double *scaled, *per_row, *free_part;
};

static int rotated_size(const ls_rotation *self) { return self->a.cols + self->rank; }

static bool hides_directions(const group *own) { return own->v.cols < own->columns.count; }

static ls_matrix columns_of(ls_matrix a, const group *own) {
  return ls_columns(a, own->columns.first, own->columns.count);
}

/* Whether V is one matrix, held as such. */
static bool is_plain(const ls_rotation *self) { return self->count == 1 && !self->groups->wide; }

bool ls_rotation_is_unbounded(const ls_rotation *self, const double *lambda) {
  for (int a = 0; a < self->count; a++) {
    if (lambda[a] < 0.0 && hides_directions(self->groups + a)) return true;
  }
  return false;
}

/* Moves the columns that a penalty touches to just before `end`, and scales them.
   Returns where they start. */
static int gather_columns(ls_rotation *self, ls_matrix x, const double *diagonal, int end) {
  for (int j = end - 1; j >= 0; j--) {
    const int original = self->order[j];
    if (!(diagonal[original] > 0.0)) continue;
    if (j != --end) ls_swap(ls_column(x, j), ls_column(x, end), x.rows);
    self->order[j] = self->order[end];
    self->order[end] = original;
    self->unit[end] = 1.0 / sqrt(diagonal[original]);
    if (self->unit[end] != 1.0) ls_scale(ls_column(x, end), self->unit[end], x.rows);
  }
  return end;
}

/* Puts the columns in `order`, and counts the unpenalized ones. */
static int sort_columns(ls_rotation *self, ls_matrix x, ls_penalties set) {
  int free = x.cols;
  for (int a = set.count - 1; a >= 0; a--) {
    const int first = gather_columns(self, x, set.each[a]->diagonal, free);
    self->groups[a].columns = (ls_span){first, free - first};
    free = first;
  }
  for (int a = 0; a < set.count; a++) self->groups[a].columns.first -= free;
  ls_fill(self->unit, 1.0, (size_t)free);
  return free;
}

static void weigh_rows(ls_matrix x, const double *w, double power, double *scratch) {
  bool weighted = false;
  for (int i = 0; i < x.rows; i++) {
    weighted = weighted || w[i] != 1.0;
    scratch[i] = w[i] == 1.0 ? 1.0 : pow(w[i], power);
  }
  if (weighted) ls_scale_rows(x, scratch);
}

/* Takes Z_u out of a group's part of R, and returns the sum of squares that went with it. */
static double project_out(ls_matrix r, ls_matrix z, const double *sizes, ls_matrix c) {
  double removed = 0.0;
  ls_gemm(1.0, z, LS_TRANSPOSED, r, LS_PLAIN, 0.0, c);
  for (int j = 0; j < r.cols; j++) {
    double *column = ls_column(c, j);
    for (int k = 0; k < z.cols; k++) {
      column[k] /= sizes[k];
      removed += sizes[k] * column[k] * column[k];
    }
  }
  ls_gemm(-1.0, z, LS_PLAIN, c, LS_PLAIN, 1.0, r);
  return removed;
}

static void find_axes(ls_rotation *self, group *own, ls_matrix free, const double *sizes) {
  const ls_matrix r = columns_of(self->r, own);
  const double removed = project_out(r, free, sizes, columns_of(self->c, own));
  own->wide = r.cols > r.rows;
  const ls_axes axes = ls_principal_axes(r, own->wide ? LS_PLAIN : LS_TRANSPOSED, removed);
  own->v = axes.vectors;
  own->sizes = axes.values;
  own->first = self->rank;
  self->rank += own->v.cols;
}

/* Writes a group's columns of Z_r. */
static void rotate_group(const ls_rotation *self, const group *own, ls_matrix z) {
  if (!own->wide) {
    ls_gemm(1.0, columns_of(self->r, own), LS_PLAIN, own->v, LS_PLAIN, 0.0, z);
    return;
  }
  ls_copy_matrix(own->v, z);
  for (int j = 0; j < z.cols; j++) {
    ls_scale(ls_column(z, j), sqrt(own->sizes[j]), z.rows);
    ls_scale(ls_column(own->v, j), 1.0 / sqrt(own->sizes[j]), z.rows);
  }
}

static ls_matrix rotate_apart(const ls_rotation *self, ls_matrix free) {
  const ls_matrix z = ls_new_matrix(free.rows, rotated_size(self));
  ls_copy_matrix(free, z);
  for (const group *own = self->groups; own < self->groups + self->count; own++)
    rotate_group(self, own, ls_columns(z, free.cols + own->first, own->v.cols));
  return z;
}

static ls_matrix rotate_in_place(const ls_rotation *self, ls_matrix free) {
  const ls_matrix turned = ls_rotate_in_place(self->r, self->groups->v);
  ls_matrix z = free;
  z.cols = rotated_size(self);
  /* Collinear unpenalized columns leave a gap to close. */
  if (free.cols < self->a.rows) ls_copy_matrix(turned, ls_columns(z, free.cols, turned.cols));
  return z;
}

static ls_matrix rotate_design(ls_rotation *self, ls_matrix x, ls_penalties set, const double *w) {
  const int free_count = sort_columns(self, x, set);
  weigh_rows(x, w, 0.5, self->per_row);
  const ls_axes free_axes = ls_principal_axes(ls_columns(x, 0, free_count), LS_TRANSPOSED, 0.0);
  self->a = free_axes.vectors;
  const ls_matrix free = ls_rotate_in_place(ls_columns(x, 0, free_count), self->a);
  self->r = ls_columns(x, free_count, x.cols - free_count);
  self->c = ls_new_matrix(free.cols, self->r.cols);
  for (int a = 0; a < self->count; a++) find_axes(self, self->groups + a, free, free_axes.values);
  const ls_matrix z = is_plain(self) ? rotate_in_place(self, free) : rotate_apart(self, free);
  weigh_rows(z, w, -0.5, self->per_row);
  return z;
}

/* out = V g, or V' g */
static void turn(const ls_rotation *self, ls_side side, const double *g, double *out) {
  const bool plain = side == LS_PLAIN;
  for (const group *own = self->groups; own < self->groups + self->count; own++) {
    const double *from = g + (plain ? own->first : own->columns.first);
    double *to = out + (plain ? own->columns.first : own->first);
    if (own->wide) {
      const ls_matrix r = columns_of(self->r, own);
      ls_gemv(1.0, plain ? own->v : r, LS_PLAIN, from, 0.0, self->per_row);
      ls_gemv(1.0, plain ? r : own->v, LS_TRANSPOSED, self->per_row, 0.0, to);
    } else {
      ls_gemv(1.0, own->v, side, from, 0.0, to);
    }
  }
}

/* Finishes one output's coefficients, given those on X in `scaled`. */
static void unscale(const ls_rotation *self, const double *on_free, double *theta) {
  ls_copy(on_free, self->free_part, (size_t)self->a.cols);
  ls_gemv(-1.0, self->c, LS_PLAIN, self->scaled + self->a.rows, 1.0, self->free_part);
  ls_gemv(1.0, self->a, LS_PLAIN, self->free_part, 0.0, self->scaled);
  for (int j = 0; j < self->p; j++) theta[self->order[j]] = self->unit[j] * self->scaled[j];
}

void ls_rotation_expand(const ls_rotation *self, const double *rotated, double *theta) {
  for (int k = 0; k < self->outputs; k++) {
    const double *g = rotated + (size_t)k * (size_t)rotated_size(self);
    turn(self, LS_PLAIN, g + self->a.cols, self->scaled + self->a.rows);
    unscale(self, g, theta + (size_t)k * (size_t)self->p);
  }
  ls_axpy(1.0, self->target, theta, self->p * self->outputs);
  ls_copy(rotated + rotated_size(self), theta + self->p, self->thresholds);
}

void ls_rotation_reduce(const ls_rotation *self, const double *theta, double *rotated) {
  const double *on_x = self->scaled + self->a.rows;
  for (int k = 0; k < self->outputs; k++) {
    const size_t first = (size_t)k * (size_t)self->p;
    double *g = rotated + (size_t)k * (size_t)rotated_size(self);
    for (int j = 0; j < self->p; j++) {
      const size_t at = first + (size_t)self->order[j];
      self->scaled[j] = (theta[at] - self->target[at]) / self->unit[j];
    }
    ls_gemv(1.0, self->a, LS_TRANSPOSED, self->scaled, 0.0, g);
    ls_gemv(1.0, self->c, LS_PLAIN, on_x, 1.0, g);
    turn(self, LS_TRANSPOSED, on_x, g + self->a.cols);
  }
  ls_copy(theta + self->p, rotated + rotated_size(self), self->thresholds);
}

/* Carries one output's gradient to the rotated problem. Leaves its part on X in
   the tail of v. */
static void reduce_gradient(const ls_rotation *self, double *v, double *g) {
  double *on_x = self->scaled + self->a.rows;
  for (int j = 0; j < self->p; j++) self->scaled[j] = self->unit[j] * v[self->order[j]];
  ls_gemv(1.0, self->a, LS_TRANSPOSED, self->scaled, 0.0, g);
  ls_gemv(-1.0, self->c, LS_TRANSPOSED, g, 1.0, on_x);
  turn(self, LS_TRANSPOSED, on_x, g + self->a.cols);
  ls_copy(self->scaled, v, (size_t)self->p);
}

/* Off the span of V only the penalty has curvature, which adds (I - V V') v / lambda. */
static double unseen(const group *own, double strength) {
  return hides_directions(own) && strength > 0.0 ? 1.0 / strength : 0.0;
}

void ls_rotation_solve(const ls_rotation *self, ls_curvature *curvature, const double *lambda,
                       double *v) {
  const void *mark = ls_scratch_mark();
  const size_t size = (size_t)rotated_size(self);
  const ls_matrix original = ls_view(v, self->p, self->outputs);
  const ls_matrix g = ls_new_matrix((int)size, self->outputs);
  for (int k = 0; k < self->outputs; k++)
    reduce_gradient(self, ls_column(original, k), ls_column(g, k));
  const size_t count = size * (size_t)self->outputs;
  const ls_matrix solved = ls_view(ls_doubles(count + self->thresholds), g.rows, g.cols);
  ls_copy(g.at, solved.at, count);
  ls_copy(v + self->p, solved.at + count, self->thresholds);
  curvature->solve(curvature, solved.at);
  ls_copy(solved.at + count, v + self->p, self->thresholds);
  double *on_x = self->scaled + self->a.rows;
  for (int k = 0; k < self->outputs; k++) {
    double *on_v = ls_column(solved, k) + self->a.cols;
    for (int a = 0; a < self->count; a++) {
      const group *own = self->groups + a;
      ls_axpy(-unseen(own, lambda[a]), ls_column(g, k) + self->a.cols + own->first,
              on_v + own->first, own->v.cols);
    }
    turn(self, LS_PLAIN, on_v, on_x);
    for (int a = 0; a < self->count; a++) {
      const ls_span span = self->groups[a].columns;
      ls_axpy(unseen(self->groups + a, lambda[a]),
              ls_column(original, k) + self->a.rows + span.first, on_x + span.first, span.count);
    }
    unscale(self, ls_column(solved, k), ls_column(original, k));
  }
  ls_scratch_release(mark);
}

/* The rotated penalty is centred on zero, so the target joins the offset. */
static void absorb_target(ls_problem *problem, const double *target) {
  if (ls_max_abs(target, (size_t)problem->predictor->m) == 0.0) return;
  double *offset = ls_doubles(ls_eta_size(problem));
  problem->predictor->push(problem->predictor, target, offset);
  if (problem->offset) ls_axpy(1.0, problem->offset, offset, (int)ls_eta_size(problem));
  problem->offset = offset;
}

static ls_penalties unit_penalties(const ls_rotation *self) {
  const ls_penalties set = {ls_alloc((size_t)self->count, sizeof(ls_penalty *)), self->count};
  for (int a = 0; a < self->count; a++) {
    const ls_matrix diagonal =
        ls_zero_matrix(rotated_size(self) + (int)self->thresholds, self->outputs);
    const ls_span own = {self->a.cols + self->groups[a].first, self->groups[a].v.cols};
    ls_fill_matrix(ls_rows(diagonal, own), 1.0);
    set.each[a] = ls_ridge_penalty(diagonal.rows * diagonal.cols, diagonal.at, NULL);
  }
  return set;
}

ls_rotation *ls_rotate(ls_problem *problem) {
  const ls_matrix x = problem->predictor->design;
  const ls_penalties set = problem->penalties;
  const size_t p = (size_t)x.cols;
  ls_rotation *self = LS_NEW(ls_rotation);
  *self = (ls_rotation){.p = x.cols,
                        .outputs = ls_blocks(problem->predictor),
                        .thresholds = (size_t)problem->predictor->thresholds,
                        .order = ls_all(x.cols).at,
                        .unit = ls_doubles(p),
                        .target = set.each[0]->target,
                        .groups = ls_alloc((size_t)set.count, sizeof(group)),
                        .count = set.count,
                        .scaled = ls_doubles(p),
                        .per_row = ls_doubles((size_t)x.rows),
                        .free_part = ls_doubles(p)};
  absorb_target(problem, self->target);
  problem->predictor = problem->predictor->on_design(problem->predictor,
                                                     rotate_design(self, x, set, problem->loss->w));
  problem->penalties = unit_penalties(self);
  double *start = ls_doubles((size_t)problem->predictor->m);
  ls_rotation_reduce(self, problem->start, start);
  problem->start = start;
  return self;
}

static bool can_rotate(const ls_problem *problem) {
  const ls_penalties set = problem->penalties;
  const size_t m = (size_t)problem->predictor->m;
  bool can = problem->predictor->design.at != NULL;
  for (int a = 0; can && a < set.count; a++) {
    const ls_penalty *penalty = set.each[a];
    can = penalty->quadratic && penalty->diagonal &&
          ls_max_gap(penalty->target, set.each[0]->target, m) == 0.0;
  }
  return can;
}

int ls_rotated_side(const ls_problem *problem) {
  const ls_predictor *predictor = problem->predictor;
  const ls_penalties set = problem->penalties;
  if (!can_rotate(problem)) return predictor->m;
  const int p = predictor->design.cols;
  bool *taken = ls_alloc((size_t)p, sizeof(bool));
  int side = 0, free = p;
  for (int a = 0; a < set.count; a++) {
    int columns = 0;
    for (int j = 0; j < p; j++) {
      if (!(set.each[a]->diagonal[j] > 0.0)) continue;
      if (taken[j]) return predictor->m;
      taken[j] = true;
      columns++;
    }
    side += columns < predictor->n ? columns : predictor->n;
    free -= columns;
  }
  return predictor->thresholds +
         ls_blocks(predictor) *
             (set.count == 1 ? (int)fmax(fmin(p, predictor->n), free) : side + free);
}
