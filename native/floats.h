/* Four floats at a time, which every baseline instruction set can do. */
#ifndef VETOCACHE_FLOATS_H
#define VETOCACHE_FLOATS_H

#include <stdint.h>

typedef float floats __attribute__((vector_size(16)));
typedef int32_t ints __attribute__((vector_size(16)));

static inline float total(floats quad) { return (quad[0] + quad[1]) + (quad[2] + quad[3]); }

static inline float larger(float a, float b) { return a > b ? a : b; }

static inline floats magnitudes(floats quad) { return (floats)((ints)quad & INT32_MAX); }

static inline floats larger_each(floats a, floats b) {
  ints a_wins = a > b;
  return (floats)(((ints)a & a_wins) | ((ints)b & ~a_wins));
}

static inline float largest(floats quad) { return larger(larger(quad[0], quad[1]), larger(quad[2], quad[3])); }

#endif
