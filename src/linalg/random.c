#include "linalg/random.h"
#include "linalg/linalg.h"
#include "linalg/scalar.h"

/* Vigna's SplitMix64 hash of the position. */
double ls_fixed_uniform(uint64_t at) {
  uint64_t bits = (at + 1) * UINT64_C(0x9E3779B97F4A7C15);
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
  return ldexp((double)((bits ^ (bits >> 31)) >> 12) + 0.5, -52);
}

double *ls_fixed_normals(size_t count) {
  double *normals = ls_doubles(count);
  for (size_t i = 0; i < count; i++)
    normals[i] =
        sqrt(-2.0 * log(ls_fixed_uniform(2 * i))) * cos(2.0 * LS_PI * ls_fixed_uniform(2 * i + 1));
  return normals;
}
