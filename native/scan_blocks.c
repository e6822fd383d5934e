/*
 * The pruned scan. It drops a row only with proof that its score is under the floor, which is the higher of `minScore`
 * and the K-th best score so far.
 *
 * 1. Each segment of an int8 copy is scaled to the length of the original's. So the copies q' and x' of query and row
 *    are unit vectors too, at known small angles from q and x. Let a be the sum of those angles, and of the most that
 *    rounding can turn each vector in a rotation.
 * 2. Angles obey the triangle inequality. If q . x reaches the floor cos t, then q' and x' are at most t + a apart, and
 *    q' . x' >= cos t - a sin t - a^2 / 2. That is the limit.
 * 3. After any segment, Cauchy-Schwarz gives q' . x' <= (the sum so far) + |q unread| |x unread|.
 * 4. When that is under the limit for all 16 rows, the query is done with the block. Floor and limit are each lowered
 *    by (dimensions + 64) * 2^-23, which is more than float32 rounding can move a sum.
 *
 * Rows that remain are scored in float32, by the same function as without pruning.
 */
#include <math.h>
#include <stdlib.h>

#include "quantise.h"
#include "scan.h"

enum { POSTPONED_PER_QUERY = 512 };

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
  bool grouped;
  size_t first_tested; /* The first segment after which a test pays. It follows the data and the floors. */

  /* By query. Its floor, less the slack, is a point on the unit circle. */
  float cosines[MAX_BATCH], sines[MAX_BATCH], query_angles[MAX_BATCH];
  query_segment *query_segments; /* Segment by segment, like the blocks. */

  visit visits[CLAIMED_BLOCKS];
  float (*sums)[BLOCK_ROWS];
  postponed_row *postponed;
  size_t postponed_count, postponed_room;
} scanner;

static void refresh_floor(scanner *self, size_t query) {
  double cosine = top_k_floor(self->work->best[query]) - self->slack;
  cosine = cosine < -1 ? -1 : cosine > 1 ? 1 : cosine;
  self->cosines[query] = (float)cosine;
  self->sines[query] = (float)sqrt(1 - cosine * cosine);
}

static void refresh_floors(scanner *self) {
  for (size_t query = 0; query < self->work->query_count; query++) refresh_floor(self, query);
}

/* The lowest estimate that a row at the floor can have: cos(t + a) >= cos t - a sin t - a^2 / 2. */
static inline float lowest_estimate(const scanner *self, size_t query, float row_angle) {
  float angle = self->query_angles[query] + row_angle;
  return self->cosines[query] - angle * (self->sines[query] + angle / 2) - self->slack;
}

/* Drops the rows that have fallen under the floor, and scores the rest but for the first `spared`. */
static void settle_postponed(scanner *self, size_t spared) {
  refresh_floors(self);
  size_t kept = 0;
  for (size_t i = 0; i < self->postponed_count; i++) {
    postponed_row row = self->postponed[i];
    if (row.estimate < lowest_estimate(self, row.query, row.angle)) continue;
    if (kept < spared) {
      self->postponed[kept++] = row;
    } else {
      score_row(self->work, row.query, row.slot);
    }
  }
  self->postponed_count = kept;
}

static void collect_survivors(scanner *self, const visit *finished, size_t query) {
  const block_header *header = finished->block.header;
  for (size_t lane = 0; lane < BLOCK_ROWS; lane++) {
    float estimate = finished->sums[query][lane], angle = header->angles[lane];
    if (estimate < finished->limits[query] || estimate < lowest_estimate(self, query, angle)) continue;
    if (!(finished->live_lanes >> lane & 1)) continue;
    if (estimate >= self->cosines[query]) {
      score_row(self->work, query, header->rows[lane]);
      refresh_floor(self, query);
      continue;
    }
    if (self->postponed_count == self->postponed_room) settle_postponed(self, self->postponed_room * 3 / 4);
    self->postponed[self->postponed_count++] = (postponed_row){header->rows[lane], (uint32_t)query, estimate, angle};
  }
}

static void begin_visits(scanner *self, const listed_block *listed, size_t count, visit **visits) {
  const arena *shelves = &self->work->memory.shelves;
  size_t query_count = self->work->query_count;
  for (size_t i = 0; i < count; i++) {
    visits[i] = begin_visit(&self->visits[i], shelves, listed[i], self->sums + i * query_count, query_count);
  }
  /* Meanwhile the headers arrive. */
  memset(self->sums, 0, count * query_count * sizeof *self->sums);
  refresh_floors(self);
  for (size_t i = 0; i < count; i++) {
    visit *begun = &self->visits[i];
    float angle = largest_lane(begun->block.header->angles);
    for (size_t query = 0; query < query_count; query++) begun->limits[query] = lowest_estimate(self, query, angle);
  }
}

/* Keeps the visits that still have queries, and returns how many queries those have in all. */
static size_t keep_unfinished(visit **visits, size_t *count) {
  size_t kept = 0, query_count = 0;
  for (size_t i = 0; i < *count; i++) {
    visit *visited = visits[i];
    visits[kept] = visited;
    kept += visited->query_count > 0;
    query_count += visited->query_count;
  }
  *count = kept;
  return query_count;
}

static void scan_claim(scanner *self, const listed_block *listed, size_t count) {
  const pass *work = self->work;
  size_t started = count * work->query_count, last = self->segment_count - 1, first_useful = last;
  visit *visits[CLAIMED_BLOCKS];
  begin_visits(self, listed, count, visits);

  bool most_go_on = false;
  for (size_t segment = 0; segment <= last && count > 0; segment++) {
    sift_step step = {segment, self->query_segments + segment * work->query_count, segment >= self->first_tested,
                      .reads_ahead = segment < last && most_go_on};
    size_t count_before = count;
    work->memory.kernel->sift(step, visits, count);
    bool useful = step.tested && keep_unfinished(visits, &count) <= started * 7 / 8;
    most_go_on = segment > 0 && 2 * count > count_before;
    if (useful && segment < first_useful) first_useful = segment;
  }
  /* Grouped rows differ too much from one claim to the next to learn from. */
  if (self->grouped) first_useful = 0;
  /* If the very first test paid, an earlier one might have. */
  self->first_tested = first_useful > self->first_tested || first_useful == 0 ? first_useful : first_useful - 1;

  for (size_t i = 0; i < count; i++) {
    while (visits[i]->queries) collect_survivors(self, visits[i], take_query(&visits[i]->queries));
  }
}

/* One allocation, for `free`. */
static scanner *create_scanner(const pass *work, const block_list *list) {
  size_t queries = work->query_count, stride = work->memory.stride, segments = segment_count(stride);
  size_t sums_at = divide_up(sizeof(scanner), CACHE_LINE) * CACHE_LINE;
  size_t segments_at = sums_at + queries * CLAIMED_BLOCKS * sizeof(float[BLOCK_ROWS]);
  size_t postponed_at = segments_at + queries * segments * sizeof(query_segment);
  char *memory = allocate_aligned(postponed_at + queries * POSTPONED_PER_QUERY * sizeof(postponed_row));
  if (!memory) return NULL;

  scanner *self = (scanner *)memory;
  self->work = work;
  self->segment_count = segments;
  self->slack = rounding_slack(stride);
  self->grouped = list->axes.count > 0;
  self->first_tested = 0;
  self->sums = (void *)(memory + sums_at);
  self->query_segments = (void *)(memory + segments_at);
  self->postponed = (void *)(memory + postponed_at);
  self->postponed_count = 0;
  self->postponed_room = queries * POSTPONED_PER_QUERY;
  for (size_t query = 0; query < queries; query++) {
    query_segment *first = self->query_segments + query;
    float angle = quantise_query(work->memory.kernel, list->queries + query * stride, stride, first, queries);
    self->query_angles[query] = angle + rotation_error(list->axes, stride);
  }
  return self;
}

bool scan_blocks(const pass *work, const block_list *list) {
  size_t from, to;
  if (!claim(work, list->claimed, CLAIMED_BLOCKS, list->count, &from, &to)) return true;
  scanner *self = create_scanner(work, list);
  if (!self) return false;
  do {
    scan_claim(self, list->blocks + from, to - from);
  } while (claim(work, list->claimed, CLAIMED_BLOCKS, list->count, &from, &to));
  settle_postponed(self, 0);
  free(self);
  return true;
}
