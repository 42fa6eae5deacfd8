#include "linalg/root.h"

#include <float.h>
#include <math.h>

ls_root *ls_new_root(int capacity) {
  ls_root *root = LS_NEW(ls_root);
  root->factor = ls_new_matrix(capacity, capacity);
  root->diagonal = ls_doubles((size_t)capacity);
  root->work = ls_doubles((size_t)capacity);
  root->negligible = 1e-13;
  return root;
}

ls_matrix ls_root_reset(ls_root *root, int size) {
  root->factor = ls_view(root->factor.at, size, size);
  return root->factor;
}

static bool factor_by_cholesky(ls_root *root) {
  const ls_matrix u = root->factor;
  if (!ls_cholesky(u)) return false;
  /* Each column adds its rounding to the later pivots. In doubt, the eigenvalues decide. */
  const double least = root->negligible + 100.0 * DBL_EPSILON * u.cols;
  root->log_det = root->noise = 0.0;
  for (int j = 0; j < u.cols; j++) {
    const double pivot = ls_column(u, j)[j] * ls_column(u, j)[j];
    if (!(pivot > least * root->diagonal[j])) return false;
    root->noise = fmax(root->noise, DBL_EPSILON * root->diagonal[j] / pivot);
    root->log_det += log(pivot);
  }
  root->form = LS_CHOLESKY;
  root->rank = u.cols;
  return true;
}

/* Rebuilds H from its spare lower triangle, scaled to a unit diagonal so that
   the rank does not depend on units. Leaves the scaling in `diagonal`. */
static bool restore_scaled(ls_root *root) {
  const ls_matrix a = root->factor;
  double *scaling = root->diagonal;
  bool finite = true;
  root->log_det = 0.0;
  for (int j = 0; j < a.cols; j++) {
    double *column = ls_column(a, j);
    column[j] = scaling[j];
    scaling[j] = column[j] == 0.0 ? 1.0 : 1.0 / sqrt(fabs(column[j]));
    root->log_det -= 2.0 * log(scaling[j]);
    for (int i = 0; i <= j; i++) {
      column[i] = ls_column(a, i)[j] * scaling[i] * scaling[j];
      finite = finite && isfinite(column[i]);
    }
  }
  return finite;
}

static ls_status factor_by_eigen(ls_root *root) {
  const ls_matrix a = root->factor;
  double *values = root->work;
  if (!restore_scaled(root) || !ls_eigen(a, values)) return LS_NOT_FINITE;
  const double floor = root->negligible * ls_max_abs(values, (size_t)a.cols);
  root->form = LS_FULL_ROOT;
  root->rank = 0;
  root->noise = 0.0;
  for (int j = 0; j < a.cols; j++) {
    const double size = fabs(values[j]);
    const bool kept = size > floor;
    ls_scale(ls_column(a, j), kept ? 1.0 / sqrt(size) : 0.0, a.rows);
    root->log_det += kept ? log(size) : 0.0;
    root->rank += kept;
    if (kept) root->noise = fmax(root->noise, DBL_EPSILON / size);
  }
  ls_scale_rows(a, root->diagonal);
  if (values[0] < -floor) return LS_INDEFINITE;
  return root->rank < a.cols ? LS_SINGULAR : LS_OK;
}

ls_status ls_root_factor(ls_root *root) {
  const ls_matrix a = root->factor;
  ls_mirror_upper(a);
  for (int j = 0; j < a.cols; j++) root->diagonal[j] = ls_column(a, j)[j];
  return factor_by_cholesky(root) ? LS_OK : factor_by_eigen(root);
}

void ls_root_solve(const ls_root *root, double *v) {
  const ls_matrix a = root->factor;
  if (root->form == LS_CHOLESKY) {
    ls_triangular_solve(a, LS_TRANSPOSED, v);
    ls_triangular_solve(a, LS_PLAIN, v);
  } else {
    ls_gemv(1.0, a, LS_TRANSPOSED, v, 0.0, root->work);
    ls_gemv(1.0, a, LS_PLAIN, root->work, 0.0, v);
  }
}

/* Multiplying by U^-1 is faster than solving with U, once there are many rows. */
static void make_explicit(ls_root *root) {
  const ls_matrix a = root->factor;
  if (root->form != LS_CHOLESKY) return;
  ls_triangular_invert(a);
  for (int j = 0; j < a.cols; j++) ls_fill(ls_column(a, j) + j + 1, 0.0, (size_t)(a.rows - j - 1));
  root->form = LS_INVERSE_CHOLESKY;
}

void ls_root_whiten(ls_root *root, ls_matrix rows) {
  make_explicit(root);
  if (root->form == LS_INVERSE_CHOLESKY) {
    ls_times_triangular(rows, root->factor);
    return;
  }
  const void *mark = ls_scratch_mark();
  ls_gemm(1.0, ls_clone_matrix(rows), LS_PLAIN, root->factor, LS_PLAIN, 0.0, rows);
  ls_scratch_release(mark);
}

void ls_root_whiten_form(ls_root *root, ls_matrix a) {
  ls_root_whiten(root, a);
  ls_transpose(a);
  ls_root_whiten(root, a);
}

ls_matrix ls_root_matrix(ls_root *root) {
  make_explicit(root);
  return root->factor;
}

void ls_root_color(ls_root *root, ls_matrix columns) {
  make_explicit(root);
  if (root->form == LS_INVERSE_CHOLESKY) {
    ls_triangular_times(root->factor, columns);
    return;
  }
  for (int j = 0; j < columns.cols; j++) {
    ls_copy(ls_column(columns, j), root->work, (size_t)columns.rows);
    ls_gemv(1.0, root->factor, LS_PLAIN, root->work, 0.0, ls_column(columns, j));
  }
}

void ls_root_inverse(ls_root *root, ls_matrix out) {
  make_explicit(root);
  if (root->form == LS_INVERSE_CHOLESKY) {
    ls_triangular_outer(root->factor, out);
  } else {
    ls_fill_matrix(out, 0.0);
    ls_add_long_outer(1.0, root->factor, LS_PLAIN, out);
  }
  ls_mirror_upper(out);
}
