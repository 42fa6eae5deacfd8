/* Learning the tasks' shape, where they are too small to be fitted alone. Only its proportions
   matter, since a criterion then sets the strength. */
#ifndef LS_THEORY_TASK_LEARNING_H
#define LS_THEORY_TASK_LEARNING_H

#include "theory/task_posterior.h"

/* In the order of `shares` in R/native.R: what is learned, beside the intercepts' variance. */
typedef enum { LS_SHARE_KNOWN, LS_SHARE_UNIFORM, LS_SHARE_WHOLE } ls_task_share;

/* `known` is read only for LS_SHARE_KNOWN. The intercepts are shrunk if the learner's tasks have
   a level. Where a fit fails, the answer is the shape reached so far. */
ls_task_shape ls_learn_task_shape(ls_task_learner *self, ls_task_share share, ls_task_shape known);

/* LS_SHARE_WHOLE for squared loss on the same rows, whose noise may be correlated. */
ls_task_shape ls_learn_despite_noise(ls_task_learner *self);

/* Of a covariance in its upper triangle, which is overwritten. Eigenvalues that are negative, or
   lost in rounding, become 0. The intercepts are free. */
ls_task_shape ls_covariance_shape(ls_matrix covariance);

#endif
