#include "basis.h"

#include <math.h>
#include <sched.h>
#include <string.h>

#include "pages.h"

enum {
  ITERATIONS = 4,
  CACHED_ROWS = 48, /* Stay in L2 while every direction passes over them. */
};

/* Below this a vector is rounding noise, and scaling it up might overflow. */
#define NEGLIGIBLE_ENERGY 1e-30

/* In float64, so that a length set from it is right to the last bit or two of a float. */
static double energy_of(const float *vector, size_t stride) {
  double sums[ROW_ALIGNMENT] = {0}, energy = 0;
  for (size_t at = 0; at < stride; at += ROW_ALIGNMENT) {
    for (size_t i = 0; i < ROW_ALIGNMENT; i++) sums[i] += (double)vector[at + i] * vector[at + i];
  }
  for (size_t i = 0; i < ROW_ALIGNMENT; i++) energy += sums[i];
  return energy;
}

/* A vector with no direction becomes zeros, which as a reflector changes nothing. */
static void set_energy(float *vector, size_t stride, double wanted) {
  double energy = energy_of(vector, stride);
  if (!(energy > NEGLIGIBLE_ENERGY && isfinite(energy))) {
    memset(vector, 0, stride * sizeof(float));
    return;
  }
  float scale = (float)sqrt(wanted / energy);
  for (size_t i = 0; i < stride; i++) vector[i] *= scale;
}

void rotate(const kernel *arithmetic, basis axes, float *vectors, size_t count, size_t stride) {
  if (axes.count == 0) return;
  const float *reflectors[MAX_REFLECTORS];
  for (size_t i = 0; i < axes.count; i++) reflectors[i] = axes.reflectors + i * stride;
  arithmetic->project(reflectors, axes.count, vectors, vectors, count, stride);
  for (size_t i = 0; i < count; i++) set_energy(vectors + i * stride, stride, 1);
}

/*
 * In units of 2^-24, for each reflection. A product in v . x is rounded at most 20 times, and once more for each
 * segment; with |v|^2 = 2 that moves x by twice as much. The rounding of v's length adds 8, that of the subtraction 3,
 * and 5 are spare.
 */
float rotation_error(basis axes, size_t stride) {
  return (float)(axes.count * (2 * (20 + segment_count(stride)) + 16)) * 0x1p-24f;
}

/* Gram-Schmidt, in order, so that the earlier directions converge on the stronger axes. */
static void orthonormalise(const kernel *arithmetic, float *directions, size_t count, size_t stride) {
  for (size_t i = 0; i < count; i++) {
    float *direction = directions + i * stride, *later = direction + stride;
    set_energy(direction, stride, 1);
    arithmetic->project(&(const float *){direction}, 1, later, later, count - i - 1, stride);
  }
}

/* Multiplies the directions by the rows' matrix of second moments, but for the sign. */
static void apply_moments(const kernel *arithmetic, const arena *rows, const int32_t *slots, size_t count, basis axes,
                          float *products) {
  size_t stride = rows->item_bytes / sizeof(float);
  memset(products, 0, axes.count * rows->item_bytes);
  for (size_t first = 0; first < count; first += CACHED_ROWS) {
    const float *cached[CACHED_ROWS];
    size_t taken = smaller(CACHED_ROWS, count - first);
    for (size_t i = 0; i < taken; i++) cached[i] = arena_item(rows, slots[first + i]);
    arithmetic->project(cached, taken, axes.reflectors, products, axes.count, stride);
    sched_yield();
  }
}

/* A Hadamard transform of the first segment's axes. One scale serves a segment, and the strongest axis would set it. */
static void level_first_segment(float *directions, size_t stride) {
  for (size_t gap = 1; gap < SEGMENT_DIMS; gap *= 2) {
    for (size_t low = 0; low < SEGMENT_DIMS; low++) {
      if (low & gap) continue;
      float *a = directions + low * stride, *b = a + gap * stride;
      for (size_t i = 0; i < stride; i++) {
        float difference = a[i] - b[i];
        a[i] += b[i];
        b[i] = difference;
      }
    }
  }
}

/* Householder's QR, in place: the n-th reflector takes the n-th direction to the n-th axis. */
static void turn_into_reflectors(const kernel *arithmetic, basis axes, size_t stride) {
  for (size_t i = 0; i < axes.count; i++) {
    float *reflector = axes.reflectors + i * stride, *later = reflector + stride;
    memset(reflector, 0, i * sizeof(float));
    reflector[i] += copysignf((float)sqrt(energy_of(reflector, stride)), reflector[i]);
    set_energy(reflector, stride, 2);
    arithmetic->project(&(const float *){reflector}, 1, later, later, axes.count - i - 1, stride);
  }
}

/* Orthogonal iteration, from some of the rows themselves. Only the span of each segment's axes matters. */
bool fit_basis(const kernel *arithmetic, const arena *rows, const int32_t *slots, size_t count, basis axes) {
  size_t stride = rows->item_bytes / sizeof(float);
  float *products = map_scratch(axes.count * rows->item_bytes);
  if (!products) return false;
  for (size_t i = 0; i < axes.count; i++) {
    memcpy(axes.reflectors + i * stride, arena_item(rows, slots[i * count / axes.count]), rows->item_bytes);
  }
  orthonormalise(arithmetic, axes.reflectors, axes.count, stride);
  for (size_t i = 0; i < ITERATIONS; i++) {
    apply_moments(arithmetic, rows, slots, count, axes, products);
    memcpy(axes.reflectors, products, axes.count * rows->item_bytes);
    orthonormalise(arithmetic, axes.reflectors, axes.count, stride);
  }
  unmap_scratch(products, axes.count * rows->item_bytes);
  level_first_segment(axes.reflectors, stride);
  turn_into_reflectors(arithmetic, axes, stride);
  return true;
}
