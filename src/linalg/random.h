/* Numbers that pass for random, and are the same on every run. */
#ifndef LS_RANDOM_H
#define LS_RANDOM_H

#include "linalg/runtime.h"

#include <stdint.h>

/* Vigna's SplitMix64 hash. */
static inline uint64_t ls_scramble(uint64_t key) {
  uint64_t bits = key * UINT64_C(0x9E3779B97F4A7C15);
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
  return bits ^ (bits >> 31);
}

/* Number `at` of one endless sequence, uniform strictly between 0 and 1. */
double ls_fixed_uniform(uint64_t at);

/* Standard normal numbers, from the start of that sequence. */
double *ls_fixed_normals(size_t count);

#endif
