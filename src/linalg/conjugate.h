/* Solves H x = b from products with H, for one or several right-hand sides. */
#ifndef LS_LINALG_CONJUGATE_H
#define LS_LINALG_CONJUGATE_H

#include "linalg/linalg.h"

typedef struct {
  int m, lanes;           /* up to LS_LANES vectors, side by side */
  ls_index active;        /* the other coordinates stay zero */
  const double *diagonal; /* of H, which preconditions it */
  void (*multiply)(const void *context, const double *v, double *out);
  const void *context;
} ls_system;

/* Improves x until its error in x'Hx is about `tolerance` of that. False if it never is. */
bool ls_conjugate_gradients(ls_system system, const double *b, double *x, double tolerance);

#endif
