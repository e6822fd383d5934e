/* One pass: a batch of queries over a snapshot of one partition. Any number of threads may run it at once. */
#ifndef VETOCACHE_SCAN_H
#define VETOCACHE_SCAN_H

#include <stdbool.h>

#include "kernel.h"
#include "top_k.h"

enum { CLAIMED_ROWS = 16 * TILE_ROWS, CLAIMED_BLOCKS = SHELF_BLOCKS };

typedef struct {
  int32_t slot;
  int32_t live_lanes; /* One bit for each row that had not been removed when the pass began. */
} listed_block;

typedef struct {
  _Atomic int32_t rows, blocks;
} claim_counters;

typedef struct {
  const kernel *kernel;
  size_t stride;
  arena rows, shelves;

  const int32_t *loose_rows; /* Those that have no int8 copy. */
  size_t loose_count;
  const listed_block *listed_blocks;
  size_t listed_count;
  claim_counters *claimed; /* Threads take their work a piece at a time, so a late one holds nobody up. */
  double stop_at_ms;       /* When the calling thread takes no more; 0 in a worker. */

  const float *queries;
  size_t query_count;
  top_k *best[MAX_BATCH];
} pass;

/* Returns when no work is left to claim, or the time is up; false if memory ran out. */
bool scan(const pass *work);

bool scan_rows(const pass *work);
bool scan_blocks(const pass *work);

/* Scores one row in float32 and offers it. The only way into a result. */
void score_row(const pass *work, size_t query, int32_t slot);

/* More than float32 rounding can move a sum of products of two unit vectors, in any order. */
static inline float rounding_slack(size_t stride) { return (float)(stride + 64) * 0x1p-23f; }

/* Takes up to `size` of `total` items. False when none are left, or this thread's time is up. */
bool claim(const pass *work, _Atomic int32_t *counter, size_t size, size_t total, size_t *from, size_t *to);

/* Whether every row has been taken by some thread. */
bool all_claimed(const pass *work);

double clock_ms(void);

/* Memory aligned to a cache line, for `free`. */
void *allocate_aligned(size_t bytes);

#endif
