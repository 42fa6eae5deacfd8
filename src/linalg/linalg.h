/* Vectors, column-major matrices, and the only door to BLAS and LAPACK.
   Symmetric matrices are held in their upper triangle unless said otherwise. */
#ifndef LS_LINALG_H
#define LS_LINALG_H

#include "linalg/runtime.h"

/* A view: it owns nothing, and `stride` separates its columns. */
typedef struct {
  double *at;
  int rows, cols, stride;
} ls_matrix;

/* Consecutive rows or columns. */
typedef struct {
  int first, count;
} ls_span;

/* Chosen coordinates, in increasing order. */
typedef struct {
  int *at;
  int count;
} ls_index;

/* Vectors that are worked on side by side: entry j of vector b is at j * LS_LANES + b. */
enum { LS_LANES = 8 };

/* Written out, so that the compiler keeps a local `to` in vector registers. */
static inline void ls_add_lanes(double by, const double *restrict from, double *restrict to) {
  to[0] += by * from[0];
  to[1] += by * from[1];
  to[2] += by * from[2];
  to[3] += by * from[3];
  to[4] += by * from[4];
  to[5] += by * from[5];
  to[6] += by * from[6];
  to[7] += by * from[7];
}

typedef enum { LS_PLAIN, LS_TRANSPOSED } ls_side;

static inline ls_matrix ls_view(double *at, int rows, int cols) {
  return (ls_matrix){at, rows, cols, rows > 0 ? rows : 1};
}

static inline ls_matrix ls_new_matrix(int rows, int cols) {
  return ls_view(ls_doubles((size_t)rows * (size_t)cols), rows, cols);
}

static inline ls_matrix ls_zero_matrix(int rows, int cols) {
  return ls_view(ls_zeros((size_t)rows * (size_t)cols), rows, cols);
}
static inline double *ls_column(ls_matrix a, int j) { return a.at + (size_t)j * (size_t)a.stride; }

static inline ls_matrix ls_columns(ls_matrix a, int first, int count) {
  return (ls_matrix){ls_column(a, first), a.rows, count, a.stride};
}

static inline ls_matrix ls_rows(ls_matrix a, ls_span rows) {
  return (ls_matrix){a.at + rows.first, rows.count, a.cols, a.stride};
}

/* for (int i = 0; i < count; i++) statement; split so that GCC vectorizes it at
   -O2, which it does only for a count that it knows to be even, and for arrays
   that are `restrict` parameters. */
#define LS_VECTOR_LOOP(i, count, ...)                                                              \
  do {                                                                                             \
    const int whole_ = (count) & ~3;                                                               \
    for (int(i) = 0; (i) < whole_; (i)++) __VA_ARGS__;                                             \
    for (int(i) = whole_; (i) < (count); (i)++) __VA_ARGS__;                                       \
  } while (0)

ls_index ls_all(int count);
bool ls_same_index(ls_index a, ls_index b);
/* packed = from[chosen], and to[chosen] = packed */
void ls_gather(const double *from, ls_index chosen, double *packed);
void ls_scatter(const double *packed, ls_index chosen, double *to);
/* Puts `at` among the `most` positions with the largest `sizes`, which `best` holds in falling
   order of size. It needs room for one more. */
void ls_keep_largest(ls_index *best, int most, const double *sizes, int at);
/* out += a[chosen, chosen], in the upper triangle */
void ls_add_chosen(ls_matrix a, ls_index chosen, ls_matrix out);

/* Rows of this width to take at a time, and the block that starts at `first`.
   Taking a block is where long work can be interrupted. */
int ls_block_rows(int width);
ls_span ls_block(int first, int size, int total);

ls_matrix ls_new_identity(int size);
ls_matrix ls_clone_matrix(ls_matrix a);

void ls_copy(const double *from, double *to, size_t count);
void ls_fill(double *to, double value, size_t count);
void ls_copy_matrix(ls_matrix from, ls_matrix to);
void ls_fill_matrix(ls_matrix a, double value);
/* out += alpha * a, in the upper triangle */
void ls_add_upper(double alpha, ls_matrix a, ls_matrix out);
void ls_mirror_upper(ls_matrix a);
void ls_transpose(ls_matrix square);
void ls_scale_rows(ls_matrix a, const double *by);
double ls_sum(const double *x, size_t count);
double ls_max_abs(const double *x, size_t count);
double ls_max_gap(const double *x, const double *y, size_t count);
/* sum_i w[i] (x[i] - about)^2 */
double ls_weighted_squares(const double *x, const double *w, int count, double about);
/* out[i] = x[i] * y[i], and out[i] = (x[i] - shift) * unit */
void ls_multiply(const double *restrict x, const double *restrict y, int count,
                 double *restrict out);
void ls_rescale(const double *restrict x, double shift, double unit, int count,
                double *restrict out);
/* out[i] = sum_j a[i, j] * b[i, j] */
void ls_row_dots(ls_matrix a, ls_matrix b, double *restrict out);

double ls_dot(const double *x, const double *y, int count);
void ls_scale(double *x, double by, int count);
void ls_swap(double *x, double *y, int count);
/* The Givens rotation of two rows that makes the second start with 0. */
void ls_eliminate_below(ls_matrix two_rows);
/* y += alpha * x */
void ls_axpy(double alpha, const double *x, double *y, int count);
/* y = alpha * op(a) x + beta * y */
void ls_gemv(double alpha, ls_matrix a, ls_side side, const double *x, double beta, double *y);
/* c = alpha * op(a) op(b) + beta * c */
void ls_gemm(double alpha, ls_matrix a, ls_side side_a, ls_matrix b, ls_side side_b, double beta,
             ls_matrix c);
/* c += alpha * op(a) op(a)' */
void ls_add_outer(double alpha, ls_matrix a, ls_side side, ls_matrix c);

/* The same for an `a` as long as the data, in blocks that suit the cache. */
void ls_add_long_outer(double alpha, ls_matrix a, ls_side side, ls_matrix c);

/* In place, a = U'U. False if a is not positive definite. */
bool ls_cholesky(ls_matrix a);
/* x = op(u)^-1 x */
void ls_triangular_solve(ls_matrix u, ls_side side, double *x);
void ls_triangular_invert(ls_matrix u);
/* out = u u', for a u with zeros below its diagonal. */
void ls_triangular_outer(ls_matrix u, ls_matrix out);
/* b = b u, b = u b, and b = u' b */
void ls_times_triangular(ls_matrix b, ls_matrix u);
void ls_triangular_times(ls_matrix u, ls_matrix b);
void ls_transposed_triangular_times(ls_matrix u, ls_matrix b);
/* Overwrites a with its eigenvectors; values ascend. On failure both are NaN. */
bool ls_eigen(ls_matrix a, double *values);
/* b = a^-1 b for any square a, which is overwritten. False if singular. */
bool ls_lu_solve(ls_matrix a, ls_matrix b);

#endif
