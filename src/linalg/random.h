/* Numbers that pass for random, and are the same on every run. */
#ifndef LS_RANDOM_H
#define LS_RANDOM_H

#include "linalg/runtime.h"

#include <stdint.h>

/* Number `at` of one endless sequence, uniform strictly between 0 and 1. */
double ls_fixed_uniform(uint64_t at);

/* Standard normal numbers, from the start of that sequence. */
double *ls_fixed_normals(size_t count);

#endif
