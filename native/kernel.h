/* What each instruction set provides, and the choice between them. */
#ifndef VETOCACHE_KERNEL_H
#define VETOCACHE_KERNEL_H

#include "layout.h"

enum { TILE_ROWS = 6, MAX_PANEL_WIDTH = 32, MAX_KERNELS = 6 };

/* One query's way through one block. */
typedef struct {
  _Alignas(CACHE_LINE) float sums[BLOCK_ROWS]; /* Estimated dot products over the segments read so far. */
  const query_segment *segments;
  float limit; /* A row matters only while its sum, plus the most that its unread part can add, reaches this. */
} probe;

/* A run of segments of one block, and the memory to fetch meanwhile. */
typedef struct {
  const block_segment *segments;
  size_t from, to;
  const char *upcoming;
  size_t upcoming_bytes;
} sift_range;

typedef struct {
  const char *name;

  /* The score. Every result comes from here, so it has one summation order however the row was found. */
  float (*dot)(const float *a, const float *b, size_t stride);

  /* Estimates TILE_ROWS rows against `panel_width` queries, which `panel` holds dimension by dimension. */
  void (*multiply)(const float *const *rows, const float *panel, size_t stride, float *estimates);
  size_t panel_width;

  /* Adds the range to each probe, keeps at the front those with a row that still matters, and counts them. */
  size_t (*sift)(const sift_range *range, probe **probes, size_t count);
} kernel;

/* Each is NULL where this build or this CPU cannot run it. */
const kernel *avx512_kernel(void);
const kernel *avx2_kernel(void);
const kernel *neon_dotprod_kernel(void);
const kernel *neon_kernel(void);
const kernel *portable_kernel(void);
const kernel *scalar_kernel(void);

/* Lists the kernels that can run here, fastest first, and counts them. */
size_t supported_kernels(const kernel *kernels[MAX_KERNELS]);

#endif
