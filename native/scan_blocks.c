/* The pruned scan. It drops a row only with proof that its score is under the floor; docs/search.md has the proof. */
#include <math.h>
#include <stdlib.h>

#include "quantise.h"
#include "scan.h"

enum { CLAIMED_BLOCKS = 32, MAX_POSTPONED = 8192 };

/* A query's floor, less the rounding slack, as a point on the unit circle. */
typedef struct {
  float cosine, sine;
  float query_angle;
} cutoff;

/* A row that the bound cannot drop yet, though its estimate is under the floor. Most go once the floor has risen. */
typedef struct {
  int32_t slot;
  uint32_t query;
  float estimate, angle;
} postponed_row;

typedef struct {
  const pass *work;
  size_t segment_count;
  float slack;
  size_t depth; /* Segments read before the first test. It follows the data and the floors. */
  cutoff cutoffs[MAX_BATCH];
  probe probes[MAX_BATCH];
  size_t postponed_count;
  postponed_row postponed[MAX_POSTPONED];
  query_segment query_segments[];
} scanner;

static void refresh_cutoff(scanner *self, size_t query) {
  double cosine = top_k_floor(self->work->best[query]) - self->slack;
  cosine = cosine < -1 ? -1 : cosine > 1 ? 1 : cosine;
  self->cutoffs[query].cosine = (float)cosine;
  self->cutoffs[query].sine = (float)sqrt(1 - cosine * cosine);
}

static void refresh_cutoffs(scanner *self) {
  for (size_t query = 0; query < self->work->query_count; query++) refresh_cutoff(self, query);
}

/* The lowest estimate that a row at the floor can have: cos(t + a) >= cos t - a sin t - a^2 / 2. */
static inline float lowest_estimate(const scanner *self, size_t query, float row_angle) {
  const cutoff *floor = &self->cutoffs[query];
  float angle = floor->query_angle + row_angle;
  return floor->cosine - angle * (floor->sine + angle / 2) - self->slack;
}

static void settle_postponed(scanner *self) {
  refresh_cutoffs(self);
  for (size_t i = 0; i < self->postponed_count; i++) {
    const postponed_row *row = &self->postponed[i];
    if (row->estimate >= lowest_estimate(self, row->query, row->angle)) score_row(self->work, row->query, row->slot);
  }
  self->postponed_count = 0;
}

static void collect_survivors(scanner *self, const code_block *block, int32_t live_lanes, const probe *finished) {
  size_t query = (size_t)(finished - self->probes);
  for (size_t lane = 0; lane < BLOCK_ROWS; lane++) {
    float estimate = finished->sums[lane];
    if (estimate < finished->limit || !(live_lanes >> lane & 1)) continue;
    if (estimate >= self->cutoffs[query].cosine) {
      score_row(self->work, query, block->rows[lane]);
      refresh_cutoff(self, query);
      continue;
    }
    if (self->postponed_count == MAX_POSTPONED) settle_postponed(self);
    self->postponed[self->postponed_count++] =
        (postponed_row){block->rows[lane], (uint32_t)query, estimate, block->angles[lane]};
  }
}

static float widest_angle(const code_block *block) {
  float widest = 0;
  for (size_t lane = 0; lane < BLOCK_ROWS; lane++) widest = block->angles[lane] > widest ? block->angles[lane] : widest;
  return widest;
}

/* A test that drops few is wasted work, and one that drops many might have come sooner. */
static void adapt_depth(scanner *self, size_t survivors) {
  if (4 * survivors > 3 * self->work->query_count) {
    if (self->depth < self->segment_count) self->depth++;
  } else if (self->depth > 1) {
    self->depth--;
  }
}

static void scan_block(scanner *self, listed_block listed, const code_block *upcoming) {
  const pass *work = self->work;
  const code_block *block = arena_item(&work->blocks, listed.slot);
  probe *alive[MAX_BATCH];
  float angle = widest_angle(block);
  for (size_t query = 0; query < work->query_count; query++) {
    alive[query] = &self->probes[query];
    alive[query]->limit = lowest_estimate(self, query, angle);
  }

  size_t upcoming_depth = self->depth < self->segment_count ? self->depth + 1 : self->depth;
  sift_range range = {block->segments, 0, self->depth, (const char *)upcoming, 0};
  if (upcoming) range.upcoming_bytes = sizeof(code_block) + upcoming_depth * sizeof(block_segment);
  size_t count = work->kernel->sift(&range, alive, work->query_count);
  adapt_depth(self, count);

  while (count > 0 && range.to < self->segment_count) {
    range = (sift_range){block->segments, range.to, range.to + 1, NULL, 0};
    count = work->kernel->sift(&range, alive, count);
  }
  for (size_t i = 0; i < count; i++) collect_survivors(self, block, listed.live_lanes, alive[i]);
}

static scanner *create_scanner(const pass *work) {
  size_t segments = segment_count(work->stride);
  scanner *self = allocate_aligned(sizeof(scanner) + work->query_count * segments * sizeof(query_segment));
  if (!self) return NULL;
  self->work = work;
  self->segment_count = segments;
  self->slack = rounding_slack(work->stride);
  self->depth = divide_up(segments, 4);
  self->postponed_count = 0;
  for (size_t query = 0; query < work->query_count; query++) {
    query_segment *codes = self->query_segments + query * segments;
    self->cutoffs[query].query_angle = quantise_query(work->queries + query * work->stride, work->stride, codes);
    self->probes[query].segments = codes;
  }
  return self;
}

bool scan_blocks(const pass *work) {
  size_t from, to;
  if (!claim(&work->claimed->blocks, CLAIMED_BLOCKS, work->listed_count, &from, &to)) return true;
  scanner *self = create_scanner(work);
  if (!self) return false;
  do {
    refresh_cutoffs(self);
    for (size_t i = from; i < to; i++) {
      const code_block *upcoming = i + 1 < to ? arena_item(&work->blocks, work->listed_blocks[i + 1].slot) : NULL;
      scan_block(self, work->listed_blocks[i], upcoming);
    }
  } while (claim(&work->claimed->blocks, CLAIMED_BLOCKS, work->listed_count, &from, &to));
  settle_postponed(self);
  free(self);
  return true;
}
