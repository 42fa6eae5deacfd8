#include "linalg/random.h"
#include "linalg/linalg.h"
#include "linalg/scalar.h"

double ls_fixed_uniform(uint64_t at) {
  return ldexp((double)(ls_scramble(at + 1) >> 12) + 0.5, -52);
}

double *ls_fixed_normals(size_t count) {
  double *normals = ls_doubles(count);
  for (size_t i = 0; i < count; i++)
    normals[i] =
        sqrt(-2.0 * log(ls_fixed_uniform(2 * i))) * cos(2.0 * LS_PI * ls_fixed_uniform(2 * i + 1));
  return normals;
}
