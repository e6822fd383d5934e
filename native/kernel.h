/* What each instruction set provides, and the choice between them. */
#ifndef VETOCACHE_KERNEL_H
#define VETOCACHE_KERNEL_H

#include <stdbool.h>

#include "layout.h"

enum { TILE_ROWS = 6, MAX_PANEL_WIDTH = 32, MAX_KERNELS = 6 };

/* The way of a batch of queries through one block. */
typedef struct {
  code_block block;
  int32_t live_lanes;
  float (*sums)[BLOCK_ROWS]; /* By query: the estimated dot products over the segments read so far. */
  float limits[MAX_BATCH];   /* A row matters while its sum, plus the most that the rest can add, reaches this. */
  uint64_t queries;          /* One bit for each to which some row still matters. */
  size_t query_count;        /* Of those. */
} visit;

/* Removes the lowest query from a set, and returns it. */
static inline size_t take_query(uint64_t *queries) {
  size_t query = (size_t)__builtin_ctzll(*queries);
  *queries &= *queries - 1;
  return query;
}

/* One segment of several blocks. */
typedef struct {
  size_t segment;
  const query_segment *queries; /* That segment of every query. */
  bool tested;
  bool reads_ahead; /* Whether the next segment is likely to be wanted too. */
} sift_step;

typedef struct {
  const char *name;

  /* The score. Every result comes from here, so it has one summation order however the row was found. */
  float (*dot)(const float *a, const float *b, size_t stride);

  /* Estimates TILE_ROWS rows against `panel_width` queries, which `panel` holds dimension by dimension. */
  void (*multiply)(const float *const *rows, const float *panel, size_t stride, float *estimates);
  size_t panel_width;

  /* Adds a segment to each visit's sums. If it is tested, drops the queries that are done with the block. */
  void (*sift)(sift_step step, visit *const *visits, size_t count);

  /* For each direction d in turn, and each of `count` vectors: to -= (d . from) d. `to` may be `from`. */
  void (*project)(const float *const *directions, size_t direction_count, const float *from, float *to, size_t count,
                  size_t stride);

  bool sums_in_16_bits; /* Then the codes must be smaller, and so coarser. */
} kernel;

/* All of an index's vectors. */
typedef struct {
  const kernel *kernel; /* The int8 copy is made to suit it. */
  size_t stride;
  arena rows, shelves;
} index_memory;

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
