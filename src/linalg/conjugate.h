/* Preconditioned conjugate gradients: minimises x'Hx / 2 - b'x from products with H, for one
   or several right-hand sides. Within a trust region H may be indefinite (Steihaug, 1983). */
#ifndef LS_CONJUGATE_H
#define LS_CONJUGATE_H

#include "linalg/linalg.h"

typedef struct ls_system ls_system;
struct ls_system {
  int m, lanes;    /* up to LS_LANES vectors, side by side */
  ls_index active; /* the other coordinates stay zero */
  /* out = H v, and out = M^-1 v for a positive M that is near H. */
  void (*multiply)(const ls_system *self, const double *v, double *out);
  void (*precondition)(const ls_system *self, const double *v, double *out);
  void *context;
  int most_products;
  /* The bound on x'Mx, or Inf. A finite one needs one lane, and x = 0 at the start. */
  double squared_radius;
};

typedef struct {
  bool converged, on_edge;
  double fall;           /* in the quadratic, summed over the lanes */
  double squared_length; /* x'Mx, within a trust region */
} ls_solution;

/* Improves x until its error in x'Hx is about `tolerance` of that. */
ls_solution ls_conjugate_gradients(ls_system system, const double *b, double *x, double tolerance);

#endif
