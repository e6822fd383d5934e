/* One core's float32 multiply-add peak. Build with: cc -O2 -march=native -ffp-contract=fast */
#include <stdio.h>
#include <time.h>

enum { LANES = 16, SUMS = 12, STEPS = 2000000, TRIES = 50 };

typedef float floats __attribute__((vector_size(LANES * sizeof(float))));

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

int main(void) {
  /* Volatile, so that the compiler can neither work the sums out nor drop them. */
  static volatile floats unknown;
  double peak = 0;
  for (int try = 0; try < TRIES; try++) {
    floats sums[SUMS], factor = unknown;
    for (int i = 0; i < SUMS; i++) sums[i] = unknown;
    double started = seconds();
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
      for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * factor + factor;
    }
    for (int i = 0; i < SUMS; i++) unknown = sums[i];
    double flops = 2.0 * LANES * SUMS * STEPS / (seconds() - started);
    if (flops > peak) peak = flops;
  }
  printf("%.0f GFLOP/s\n", peak / 1e9);
}
