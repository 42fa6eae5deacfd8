/* The routines that R/native.R calls; it says what each takes and returns. */
#ifndef LS_R_ENTRY_H
#define LS_R_ENTRY_H

#include <Rinternals.h>

SEXP ls_entry_fit(SEXP spec, SEXP job);
SEXP ls_entry_profile(SEXP spec, SEXP job);
SEXP ls_entry_solve(SEXP spec, SEXP job);
SEXP ls_entry_covariance(SEXP spec, SEXP job);
SEXP ls_entry_intervals(SEXP spec, SEXP job);
SEXP ls_entry_scores(SEXP spec, SEXP job);
SEXP ls_entry_theory(SEXP spec, SEXP job);
SEXP ls_entry_debias(SEXP spec, SEXP job);
SEXP ls_entry_predictor(SEXP spec, SEXP job);
SEXP ls_entry_task_layout(SEXP shape, SEXP job);
SEXP ls_entry_task_shape(SEXP spec, SEXP job);
SEXP ls_entry_median(SEXP x, SEXP w);
SEXP ls_entry_scale(SEXP spec, SEXP job);
SEXP ls_entry_loss(SEXP spec, SEXP job);
SEXP ls_entry_shapes(SEXP x, SEXP unused);
SEXP ls_entry_additive(SEXP x, SEXP job);
SEXP ls_entry_kernel(SEXP x, SEXP job);
SEXP ls_entry_relevance(SEXP spec, SEXP job);
SEXP ls_entry_unlearn(SEXP spec, SEXP job);
SEXP ls_entry_blend(SEXP loss, SEXP job);
SEXP ls_entry_cox(SEXP spec, SEXP job);
SEXP ls_entry_pairs(SEXP spec, SEXP job);
SEXP ls_entry_columns(SEXP x, SEXP w);
SEXP ls_entry_patterns(SEXP x, SEXP unused);
SEXP ls_entry_ranges(SEXP x, SEXP unused);
SEXP ls_entry_choose(SEXP rule, SEXP trials);
SEXP ls_entry_dispersion(SEXP spec, SEXP job);
SEXP ls_entry_size(SEXP spec, SEXP job);
SEXP ls_entry_uniforms(SEXP first, SEXP count);
SEXP ls_entry_part_sums(SEXP spec, SEXP job);
SEXP ls_entry_part_moments(SEXP spec, SEXP job);
SEXP ls_entry_tallies(SEXP x, SEXP w);
SEXP ls_entry_checksum(SEXP columns, SEXP count);
SEXP ls_entry_weak(SEXP key, SEXP value);

#endif
