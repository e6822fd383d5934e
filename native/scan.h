/* One pass: a batch of queries over a snapshot of one partition. Any number of threads may run it at once. */
#ifndef VETOCACHE_SCAN_H
#define VETOCACHE_SCAN_H

#include <stdbool.h>
#include <string.h>

#include "basis.h"
#include "floats.h"
#include "top_k.h"

enum { CLAIMED_ROWS = 16 * TILE_ROWS, CLAIMED_BLOCKS = SHELF_BLOCKS };

/* The newest, and the one that it is replacing. */
enum { MAX_BASES = 2 };

typedef struct {
  int32_t slot;
  int32_t live_lanes; /* One bit for each row that had not been removed when the pass began. */
} listed_block;

/* Threads take their work a piece at a time, so a late one holds nobody up. These count the pieces. */
typedef struct {
  _Atomic int32_t rows, blocks;
} claim_counters;

typedef struct {
  _Atomic int32_t claimed_blocks, claimed_queries;
  _Atomic int32_t ready_queries;
} rotation_progress;

/* Blocks that share a basis. Plain ones have a basis of no reflectors. */
typedef struct {
  const listed_block *blocks;
  size_t count;
  _Atomic int32_t *claimed;
  basis axes;
  float *queries;              /* In that basis. */
  rotation_progress *progress; /* NULL for plain blocks. */
} block_list;

typedef struct {
  index_memory memory;

  const int32_t *loose_rows; /* Those that have no int8 copy. */
  size_t loose_count;
  _Atomic int32_t *claimed_rows;
  block_list plain, rotated[MAX_BASES];
  size_t basis_count;
  double stop_at_ms; /* When the calling thread takes no more; 0 in a worker. */

  float *queries;
  size_t query_count;
  top_k *best[MAX_BATCH];
} pass;

/* Returns when no work is left to claim, or the time is up; false if memory ran out. */
bool scan(const pass *work);

bool scan_rows(const pass *work);
bool scan_blocks(const pass *work, const block_list *list);

/* Fills in the queries of a rotated list, with the other threads. False if this thread's time ran out first. */
bool prepare_queries(const pass *work, const block_list *list);

/* Starts every query on a block. The caller zeroes the sums and sets the limits. */
static inline visit *begin_visit(visit *begun, const arena *shelves, listed_block listed, float (*sums)[BLOCK_ROWS],
                                 size_t query_count) {
  begun->block = block_at(shelves, listed.slot);
  __builtin_prefetch(begun->block.header->angles);
  begun->live_lanes = listed.live_lanes;
  begun->sums = sums;
  begun->queries = UINT64_MAX >> (MAX_BATCH - query_count);
  begun->query_count = query_count;
  return begun;
}

static inline float largest_lane(const float values[BLOCK_ROWS]) {
  floats quads[BLOCK_ROWS / 4];
  memcpy(quads, values, sizeof quads);
  return largest(larger_each(larger_each(quads[0], quads[1]), larger_each(quads[2], quads[3])));
}

/* A row's score in float32. */
float score_of(const pass *work, size_t query, int32_t slot);

/* Scores one row and offers it. The only way into a result. */
void score_row(const pass *work, size_t query, int32_t slot);

/* More than float32 rounding can move a sum of products of two unit vectors, in any order. */
static inline float rounding_slack(size_t stride) { return (float)(stride + 64) * 0x1p-23f; }

/* Takes up to `size` of `total` items. False when none are left, or this thread's time is up. */
bool claim(const pass *work, _Atomic int32_t *counter, size_t size, size_t total, size_t *from, size_t *to);

/* Whether every row has been taken by some thread. */
bool all_claimed(const pass *work);

bool time_is_up(const pass *work);

double clock_ms(void);

#endif
