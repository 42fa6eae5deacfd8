/* The moments of a population at its unpenalized optimum (Murata's Lemma 1). */
#ifndef LS_MOMENTS_H
#define LS_MOMENTS_H

#include "model/objective.h"

typedef struct ls_moments ls_moments;
struct ls_moments {
  int m;
  ls_penalties penalties;
  double *theta;
  /* Q, G, Q^-1 and V = Q^-1 G Q^-1, in both triangles. They have no entries
     for normal means, where Q = I and V = variance * I. */
  ls_matrix q, g, q_inverse, v;
  double variance;
  /* Columns r with Q^-1 = sum r r' and V = sum variance r r'; and V = v_root v_root'. */
  ls_matrix axes, v_root;
  double *variances;
  double noise;   /* the relative error in Q^-1 */
  double *bias;   /* b, which is n times the estimator's bias */
  double *shared; /* tr(Q^-1 C) for each penalty; 0 unless it depends on the data */
  /* C' Q^-1 for each penalty. NULL, or a matrix with no entries, where C = 0. */
  ls_matrix *coupling;
  /* Takes the moments again, with each row's probability times
     1 + epsilon * gradient' u and theta at the optimum that this gives. */
  ls_status (*tilt)(const ls_moments *self, const double *u, double epsilon, ls_moments **out);
};

/* For a loss that sums over rows, and for Cox's: see theory/moments_bias.h. */
typedef struct ls_row_moments ls_row_moments;
extern const ls_row_moments ls_summed_moments, ls_cox_moments;

/* The rows of the problem, with these probabilities, are the population. */
ls_status ls_population_moments(const ls_problem *problem, const ls_row_moments *find,
                                const double *theta, const double *probability, ls_moments **out);

/* Fills in what follows from Q and G alone, and leaves Q factored in `root`. */
ls_status ls_invert_moments(ls_moments *self, ls_root *root);

/* The theta of a `tilt`, as a new vector. */
double *ls_tilted_optimum(const ls_moments *self, const double *u, double epsilon);

ls_moments *ls_normal_means_moments(int m, const double *theta, double variance,
                                    ls_penalties penalties);

/* out = Q^-1 x and out = V x, for each column. */
void ls_moments_solve(const ls_moments *self, ls_matrix x, ls_matrix out);
void ls_moments_covary(const ls_moments *self, ls_matrix x, ls_matrix out);
/* tr(r2 V) */
double ls_moments_trace(const ls_moments *self, ls_penalty *penalty);

#endif
