/* The one file that calls BLAS and LAPACK. Neither can be interrupted, so long
   jobs are halved until each call is short. */
#include "linalg/linalg.h"

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>
#include <math.h>

static const int ONE = 1;
static const double UNIT = 1.0;
/* In flops. The reference BLAS takes a fraction of a second over the longest call. */
static const double LONGEST_CALL = 1e9;
static const double NOTICEABLE = 1e5;

static const char *flag(ls_side side) { return side == LS_PLAIN ? "N" : "T"; }

static int inner_size(ls_matrix a, ls_side side) { return side == LS_PLAIN ? a.cols : a.rows; }

/* Whether a job is better halved. Any that takes a while can be interrupted first. */
static bool is_long(double flops) {
  if (flops > NOTICEABLE) ls_allow_interrupt();
  return flops > LONGEST_CALL;
}

static double cube(int side) { return (double)side * side * side; }

static ls_side other_side(ls_side side) { return side == LS_PLAIN ? LS_TRANSPOSED : LS_PLAIN; }

/* Half 0 or 1 of the rows of op(a), and of its columns. */
static ls_matrix half_rows(ls_matrix a, ls_side side, int half) {
  const int all = side == LS_PLAIN ? a.rows : a.cols;
  const ls_span span = half == 0 ? (ls_span){0, all / 2} : (ls_span){all / 2, all - all / 2};
  return side == LS_PLAIN ? ls_rows(a, span) : ls_columns(a, span.first, span.count);
}

static ls_matrix half_columns(ls_matrix a, ls_side side, int half) {
  return half_rows(a, other_side(side), half);
}

static ls_matrix quarter(ls_matrix a, int row, int column) {
  return half_columns(half_rows(a, LS_PLAIN, row), LS_PLAIN, column);
}

double ls_dot(const double *x, const double *y, int count) {
  return F77_CALL(ddot)(&count, x, &ONE, y, &ONE);
}

void ls_scale(double *x, double by, int count) { F77_CALL(dscal)(&count, &by, x, &ONE); }

void ls_axpy(double alpha, const double *x, double *y, int count) {
  F77_CALL(daxpy)(&count, &alpha, x, &ONE, y, &ONE);
}

void ls_swap(double *x, double *y, int count) { F77_CALL(dswap)(&count, x, &ONE, y, &ONE); }

void ls_eliminate_below(ls_matrix two_rows) {
  double top = two_rows.at[0], below = two_rows.at[1], cosine = 1.0, sine = 0.0;
  F77_CALL(drotg)(&top, &below, &cosine, &sine);
  F77_CALL(drot)
  (&two_rows.cols, two_rows.at, &two_rows.stride, two_rows.at + 1, &two_rows.stride, &cosine,
   &sine);
}

void ls_gemv(double alpha, ls_matrix a, ls_side side, const double *x, double beta, double *y) {
  /* dgemv leaves y alone when the sum is empty. */
  if (inner_size(a, side) == 0 && beta == 0.0) {
    ls_fill(y, 0.0, (size_t)(side == LS_PLAIN ? a.rows : a.cols));
    return;
  }
  if ((double)a.rows * a.cols > NOTICEABLE) ls_allow_interrupt();
  F77_CALL(dgemv)
  (flag(side), &a.rows, &a.cols, &alpha, a.at, &a.stride, x, &ONE, &beta, y, &ONE FCONE);
}

void ls_gemm(double alpha, ls_matrix a, ls_side side_a, ls_matrix b, ls_side side_b, double beta,
             ls_matrix c) {
  const int inner = inner_size(a, side_a);
  if (!is_long(2.0 * c.rows * c.cols * inner)) {
    F77_CALL(dgemm)
    (flag(side_a), flag(side_b), &c.rows, &c.cols, &inner, &alpha, a.at, &a.stride, b.at, &b.stride,
     &beta, c.at, &c.stride FCONE FCONE);
    return;
  }
  for (int h = 0; h < 2; h++) {
    if (inner > c.rows && inner > c.cols) {
      ls_gemm(alpha, half_columns(a, side_a, h), side_a, half_rows(b, side_b, h), side_b,
              h == 0 ? beta : 1.0, c);
    } else if (c.rows > c.cols) {
      ls_gemm(alpha, half_rows(a, side_a, h), side_a, b, side_b, beta, half_rows(c, LS_PLAIN, h));
    } else {
      ls_gemm(alpha, a, side_a, half_columns(b, side_b, h), side_b, beta,
              half_columns(c, LS_PLAIN, h));
    }
  }
}

void ls_add_outer(double alpha, ls_matrix a, ls_side side, ls_matrix c) {
  const int inner = inner_size(a, side);
  if (!is_long((double)c.rows * c.rows * inner)) {
    F77_CALL(dsyrk)
    ("U", flag(side), &c.rows, &inner, &alpha, a.at, &a.stride, &UNIT, c.at, &c.stride FCONE FCONE);
  } else if (inner > c.rows) {
    for (int h = 0; h < 2; h++) ls_add_outer(alpha, half_columns(a, side, h), side, c);
  } else {
    for (int h = 0; h < 2; h++) ls_add_outer(alpha, half_rows(a, side, h), side, quarter(c, h, h));
    ls_gemm(alpha, half_rows(a, side, 0), side, half_rows(a, side, 1), other_side(side), 1.0,
            quarter(c, 0, 1));
  }
}

/* How an upper triangle u acts on b: as op(u) or its inverse from the left, or
   as u or its inverse from the right. */
typedef struct {
  bool inverse, left;
  ls_side side;
} action;

static void act(action how, ls_matrix u, ls_matrix b) {
  if (!is_long((double)u.rows * b.rows * b.cols) || u.rows == 1) {
    (how.inverse ? F77_NAME(dtrsm) : F77_NAME(dtrmm))(how.left ? "L" : "R", "U", flag(how.side),
                                                      "N", &b.rows, &b.cols, &UNIT, u.at, &u.stride,
                                                      b.at, &b.stride FCONE FCONE FCONE FCONE);
    return;
  }
  /* The corner of u carries one half of b over to the other. */
  const int from = how.left && how.side == LS_PLAIN;
  const ls_matrix corner = quarter(u, 0, 1);
  const ls_matrix halves[2] = {half_rows(b, how.left ? LS_PLAIN : LS_TRANSPOSED, 0),
                               half_rows(b, how.left ? LS_PLAIN : LS_TRANSPOSED, 1)};
  const int first = how.inverse ? from : 1 - from;
  const double sign = how.inverse ? -1.0 : 1.0;
  act(how, quarter(u, first, first), halves[first]);
  if (how.left) {
    ls_gemm(sign, corner, how.side, halves[from], LS_PLAIN, 1.0, halves[1 - from]);
  } else {
    ls_gemm(sign, halves[from], LS_PLAIN, corner, LS_PLAIN, 1.0, halves[1 - from]);
  }
  act(how, quarter(u, 1 - first, 1 - first), halves[1 - first]);
}

void ls_times_triangular(ls_matrix b, ls_matrix u) { act((action){.left = false}, u, b); }

void ls_transposed_triangular_times(ls_matrix u, ls_matrix b) {
  act((action){false, true, LS_TRANSPOSED}, u, b);
}

void ls_triangular_times(ls_matrix u, ls_matrix b) { act((action){.left = true}, u, b); }

bool ls_cholesky(ls_matrix a) {
  if (!is_long(cube(a.rows) / 3.0)) {
    int info = 0;
    F77_CALL(dpotrf)("U", &a.rows, a.at, &a.stride, &info FCONE);
    return info == 0;
  }
  if (!ls_cholesky(quarter(a, 0, 0))) return false;
  act((action){.inverse = true, .left = true, .side = LS_TRANSPOSED}, quarter(a, 0, 0),
      quarter(a, 0, 1));
  ls_add_outer(-1.0, quarter(a, 0, 1), LS_TRANSPOSED, quarter(a, 1, 1));
  return ls_cholesky(quarter(a, 1, 1));
}

void ls_triangular_solve(ls_matrix u, ls_side side, double *x) {
  if ((double)u.rows * u.rows > NOTICEABLE) ls_allow_interrupt();
  F77_CALL(dtrsv)("U", flag(side), "N", &u.rows, u.at, &u.stride, x, &ONE FCONE FCONE FCONE);
}

/* Halved further than other jobs, since OpenBLAS inverts a few hundred rows unblocked. */
void ls_triangular_invert(ls_matrix u) {
  if (u.rows <= 32) {
    int info = 0;
    F77_CALL(dtrtri)("U", "N", &u.rows, u.at, &u.stride, &info FCONE FCONE);
    return;
  }
  const ls_matrix corner = quarter(u, 0, 1);
  ls_triangular_invert(quarter(u, 0, 0));
  ls_triangular_times(quarter(u, 0, 0), corner);
  act((action){.inverse = true}, quarter(u, 1, 1), corner);
  for (int j = 0; j < corner.cols; j++) ls_scale(ls_column(corner, j), -1.0, corner.rows);
  ls_triangular_invert(quarter(u, 1, 1));
}

void ls_triangular_outer(ls_matrix u, ls_matrix out) {
  if (u.rows <= 64) {
    ls_fill_matrix(out, 0.0);
    ls_add_outer(1.0, u, LS_PLAIN, out);
    return;
  }
  for (int h = 0; h < 2; h++) ls_triangular_outer(quarter(u, h, h), quarter(out, h, h));
  ls_add_outer(1.0, quarter(u, 0, 1), LS_PLAIN, quarter(out, 0, 0));
  ls_gemm(1.0, quarter(u, 0, 1), LS_PLAIN, quarter(u, 1, 1), LS_TRANSPOSED, 0.0,
          quarter(out, 0, 1));
}

/* The one long job that cannot be divided. */
bool ls_eigen(ls_matrix a, double *values) {
  const int n = a.rows;
  if (n == 0) return true;
  ls_allow_interrupt();
  const void *mark = ls_scratch_mark();
  /* dsyevd's least workspace, and room for its blocked steps. */
  const int doubles = 2 * n * n + 70 * n + 65 * 64, ints = 5 * n + 3;
  double *work = ls_doubles((size_t)doubles);
  int *int_work = ls_alloc((size_t)ints, sizeof(int));
  int info = 0;
  F77_CALL(dsyevd)
  ("V", "U", &n, a.at, &a.stride, values, work, &doubles, int_work, &ints, &info FCONE FCONE);
  if (info != 0) {
    ls_fill(values, NAN, (size_t)n);
    ls_fill_matrix(a, NAN);
  }
  ls_scratch_release(mark);
  return info == 0;
}

bool ls_lu_solve(ls_matrix a, ls_matrix b) {
  const void *mark = ls_scratch_mark();
  int info = 0;
  int *pivots = ls_alloc((size_t)a.rows, sizeof(int));
  F77_CALL(dgesv)(&a.rows, &b.cols, a.at, &a.stride, pivots, b.at, &b.stride, &info);
  ls_scratch_release(mark);
  return info == 0;
}
