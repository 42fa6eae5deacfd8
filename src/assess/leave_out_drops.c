/* A rare column's coefficient rests on a few rows. Without one of them it would
   stop at zero, where a Newton step carries it far beyond. So each row's step is
   taken again with the coefficients that it owns held at zero once they get there. */
#include "assess/leave_out_kinks.h"
#include "design/sparse.h"

enum { MOST_OWNED = 12 };

/* One row in the support's coordinates, less the shift of a sparse design. */
typedef struct {
  const ls_curvature *curvature;
  const ls_point *point;
  int *position;        /* of each coordinate in the support, from 1; 0 if it is not there */
  double *diagonal;     /* of H, for every coordinate */
  ls_matrix inverse;    /* H^-1; with no root it is taken as diagonal */
  double *solved_shift; /* H^-1 shift */
  int count;
  int *place;
  double *value;
  double *share; /* of each entry's coefficient that the row owns */
} reader;

/* A force f on the row moves its eta by base + f h, and theta to theta + f d. */
typedef struct {
  int count;
  double base, h;
  double theta[MOST_OWNED], d[MOST_OWNED], inverse[MOST_OWNED][MOST_OWNED];
} response;

static reader open_reader(const ls_curvature *curvature, const ls_point *point) {
  ls_predictor *predictor = curvature->problem->predictor;
  const ls_index support = curvature->active;
  const int side = curvature->root ? support.count : 0;
  const reader in = {.curvature = curvature,
                     .point = point,
                     .position = ls_alloc((size_t)predictor->m, sizeof(int)),
                     .diagonal = ls_doubles((size_t)predictor->m),
                     .inverse = ls_new_matrix(side, side),
                     .solved_shift = ls_zeros((size_t)support.count),
                     .place = ls_all(support.count).at,
                     .value = ls_doubles((size_t)support.count),
                     .share = ls_doubles((size_t)support.count)};
  predictor->squares(predictor, point->l2, in.diagonal);
  ls_axpy(point->lambda[0], curvature->problem->penalties.each[0]->diagonal, in.diagonal,
          predictor->m);
  for (int at = 0; at < support.count; at++) in.position[support.at[at]] = at + 1;
  if (predictor->sparse) ls_gather(predictor->sparse->shift, support, in.solved_shift);
  if (curvature->root) {
    ls_root_inverse(curvature->root, in.inverse);
    ls_root_solve(curvature->root, in.solved_shift);
  }
  return in;
}

static void read_row(reader *in, int i) {
  ls_predictor *predictor = in->curvature->problem->predictor;
  if (predictor->sparse) {
    in->count = ls_sparse_row(predictor->sparse, i, in->position, in->place, in->value);
    return;
  }
  in->count = in->curvature->active.count;
  predictor->rows(predictor, (ls_span){i, 1}, 0, in->curvature->active, NULL,
                  ls_view(in->value, 1, in->count));
}

static double solved_row(const reader *in, int at) {
  const double *column = ls_column(in->inverse, at);
  double sum = -in->solved_shift[at];
  for (int entry = 0; entry < in->count; entry++)
    sum += column[in->place[entry]] * in->value[entry];
  return sum;
}

static int coordinate(const reader *in, int entry) {
  return in->curvature->active.at[in->place[entry]];
}

static double centred_value(const reader *in, int entry) {
  const ls_sparse *sparse = in->curvature->problem->predictor->sparse;
  return in->value[entry] - (sparse ? sparse->shift[coordinate(in, entry)] : 0.0);
}

/* The entries whose coefficients the row owns most of. */
static void find_owned(const reader *in, double l2, ls_index *owned) {
  const double *kink = in->curvature->problem->penalties.each[0]->kink;
  for (int entry = 0; entry < in->count; entry++) {
    const int j = coordinate(in, entry);
    const double x = centred_value(in, entry);
    if (!(l2 * x * x > LS_OWNED * in->diagonal[j]) || kink[j] == 0.0) continue;
    in->share[entry] = l2 * x * x / in->diagonal[j];
    ls_keep_largest(owned, MOST_OWNED, in->share, entry);
  }
}

static void find_response(const reader *in, double l2, response *out) {
  const bool exact = in->curvature->root != NULL;
  int entries[MOST_OWNED + 1];
  ls_index owned = {entries, 0};
  find_owned(in, l2, &owned);
  out->count = owned.count;
  for (int k = 0; k < owned.count; k++) {
    const int at = in->place[entries[k]];
    const int j = coordinate(in, entries[k]);
    out->theta[k] = in->point->theta[j];
    out->d[k] = exact ? solved_row(in, at) : centred_value(in, entries[k]) / in->diagonal[j];
    for (int l = 0; l <= k; l++) {
      out->inverse[k][l] = out->inverse[l][k] =
          exact ? ls_column(in->inverse, at)[in->place[entries[l]]] : (l == k) / in->diagonal[j];
    }
  }
}

/* The response with coefficient k held at zero. */
static void hold(response *self, int k) {
  const double pivot = self->inverse[k][k];
  self->base -= self->theta[k] * self->d[k] / pivot;
  self->h = fmax(0.0, self->h - self->d[k] * self->d[k] / pivot);
  for (int l = 0; l < self->count; l++) {
    if (l == k) continue;
    const double share = self->inverse[l][k] / pivot;
    /* A twin of k has come to zero with it, and what is left of it is rounding. */
    const bool twin = share * self->inverse[k][l] > (1.0 - 1e-9) * self->inverse[l][l];
    self->theta[l] -= share * self->theta[k];
    self->d[l] = twin || self->d[l] == 0.0 ? 0.0 : self->d[l] - share * self->d[k];
    for (int c = 0; c < self->count; c++) self->inverse[l][c] -= share * self->inverse[k][c];
  }
  self->d[k] = 0.0;
}

/* The force that stands for leaving the row out: l1 + l2 times the move in eta. */
static double force(const response *self, double l1, double l2) {
  return (l1 + l2 * self->base) / fmax(1.0 - l2 * self->h, LS_CANCELLED);
}

/* The coefficient that reaches zero first as the force grows to this, or -1. */
static int first_to_drop(const response *self, double force) {
  int first = -1;
  double share = 1.0;
  for (int k = 0; k < self->count; k++) {
    const double move = force * self->d[k];
    if (move * self->theta[k] < 0.0 && fabs(self->theta[k]) < share * fabs(move)) {
      share = fabs(self->theta[k] / move);
      first = k;
    }
  }
  return first;
}

bool ls_let_owned_drop(const ls_curvature *curvature, const ls_point *point, ls_leave_out *out) {
  const int n = curvature->problem->predictor->n;
  if (!(ls_max_abs(out->hat, (size_t)n) > LS_OWNED)) return false;
  const void *mark = ls_scratch_mark();
  reader in = open_reader(curvature, point);
  for (int i = 0; i < n; i++) {
    if (i % 256 == 0) ls_allow_interrupt();
    if (!(out->hat[i] > LS_OWNED)) continue;
    const double l1 = point->l1[i], l2 = point->l2[i];
    response row;
    row.base = 0.0;
    row.h = out->hat[i] / l2;
    read_row(&in, i);
    find_response(&in, l2, &row);
    for (int k; (k = first_to_drop(&row, force(&row, l1, l2))) >= 0;) {
      hold(&row, k);
      out->eta[i] = point->eta[i] + row.base + force(&row, l1, l2) * row.h;
    }
  }
  ls_scratch_release(mark);
  return true;
}
