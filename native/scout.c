/*
 * Readies the queries for rotated blocks: rotates them, and gives each a floor to start from. Any K rows prove that the
 * K-th best score is at least their lowest. To find K good ones, it tries the first segment of a sample of the blocks,
 * and then of the neighbours of the best, since similar rows lie together.
 */
#include <math.h>
#include <sched.h>
#include <string.h>

#include "quantise.h"
#include "scan.h"

enum {
  CLAIMED_QUERIES = 8,
  SAMPLED_EVERY = 16,
  SAMPLES_PER_LEAD = 16, /* So the neighbours are about as many as the sample. */
  MAX_LEADS = 32,
  SURVEYED_TOGETHER = 16,
};

typedef struct {
  float estimate;
  int32_t row;
  size_t position; /* Of its block in the list. */
} lead;

/* The best rows seen for one query, best first. */
typedef struct {
  size_t wanted, count;
  bool one_per_block;
  lead best[MAX_LEADS + 1];
} leads;

static void want_leads(leads *found, size_t wanted, bool one_per_block) {
  found->wanted = wanted;
  found->count = 0;
  found->one_per_block = one_per_block;
}

static float estimate_to_beat(const leads *found) {
  return found->count < found->wanted ? -INFINITY : found->best[found->count - 1].estimate;
}

static void keep_if_better(leads *found, lead seen) {
  if (!(seen.estimate > estimate_to_beat(found))) return;
  size_t at = found->count;
  for (; at > 0 && found->best[at - 1].estimate < seen.estimate; at--) found->best[at] = found->best[at - 1];
  found->best[at] = seen;
  found->count = smaller(found->count + 1, found->wanted);
}

static void note_block(leads *found, const visit *visited, size_t query, size_t position) {
  const float *estimates = visited->sums[query];
  if (found->one_per_block) {
    keep_if_better(found, (lead){.estimate = largest_lane(estimates), .position = position});
    return;
  }
  /* Gathered first, since a branch on each lane would be hard to predict. */
  float lowest = estimate_to_beat(found);
  unsigned better = 0;
  for (size_t lane = 0; lane < BLOCK_ROWS; lane++) better |= (unsigned)(estimates[lane] > lowest) << lane;
  for (better &= (unsigned)visited->live_lanes; better; better &= better - 1) {
    int lane = __builtin_ctz(better);
    keep_if_better(found, (lead){estimates[lane], visited->block.header->rows[lane], position});
  }
}

typedef struct {
  size_t from, to, step;
} positions;

static void survey(const index_memory *memory, const block_list *list, positions range, const query_segment *heads,
                   leads *found, size_t query_count) {
  for (size_t next = range.from; next < range.to;) {
    _Alignas(CACHE_LINE) float sums[SURVEYED_TOGETHER * CLAIMED_QUERIES][BLOCK_ROWS];
    memset(sums, 0, SURVEYED_TOGETHER * query_count * sizeof *sums);
    visit visits[SURVEYED_TOGETHER], *begun[SURVEYED_TOGETHER];
    size_t first = next, taken = 0;
    for (; taken < SURVEYED_TOGETHER && next < range.to; taken++, next += range.step) {
      float (*own_sums)[BLOCK_ROWS] = sums + taken * query_count;
      begun[taken] = begin_visit(&visits[taken], &memory->shelves, list->blocks[next], own_sums, query_count);
      for (size_t q = 0; q < query_count; q++) visits[taken].limits[q] = estimate_to_beat(&found[q]);
    }
    memory->kernel->sift((sift_step){.queries = heads, .tested = true}, begun, taken);
    for (size_t i = 0; i < taken; i++) {
      while (visits[i].queries) {
        size_t q = take_query(&visits[i].queries);
        note_block(&found[q], &visits[i], q, first + i * range.step);
      }
    }
  }
}

/* The rows are not offered, since the scan will come to them. The weakest goes first: it is the likeliest to fail. */
static void raise_floor(const pass *work, size_t query, const leads *rows) {
  if (rows->count < rows->wanted) return;
  float lowest = 1;
  for (size_t i = rows->count; i-- > 0;) {
    lowest = fminf(lowest, score_of(work, query, rows->best[i].row));
    if (lowest <= top_k_floor(work->best[query])) return;
  }
  top_k_raise_floor(work->best[query], lowest);
}

static void follow_leads(const pass *work, const block_list *list, size_t query, const query_segment *head,
                         const leads *blocks) {
  size_t k = (size_t)work->best[query]->k;
  if (k > MAX_LEADS) return;
  leads rows;
  want_leads(&rows, k, false);
  for (size_t i = 0; i < blocks->count; i++) {
    /* No two of these ranges overlap, so no row is counted twice. */
    size_t from = blocks->best[i].position - SAMPLED_EVERY / 2;
    survey(&work->memory, list, (positions){from, smaller(from + SAMPLED_EVERY, list->count), 1}, head, &rows, 1);
  }
  raise_floor(work, query, &rows);
}

static void scout(const pass *work, const block_list *list, size_t first, size_t count) {
  const index_memory *memory = &work->memory;
  query_segment heads[CLAIMED_QUERIES];
  leads blocks[CLAIMED_QUERIES];
  for (size_t q = 0; q < count; q++) {
    /* As a vector of one segment it has nothing unread, so the kernel tests the bare estimate against the limit. */
    quantise_query(memory->kernel, list->queries + (first + q) * memory->stride, SEGMENT_DIMS, &heads[q], 1);
    want_leads(&blocks[q], smaller(MAX_LEADS, 1 + list->count / (SAMPLED_EVERY * SAMPLES_PER_LEAD)), true);
  }
  survey(memory, list, (positions){SAMPLED_EVERY / 2, list->count, SAMPLED_EVERY}, heads, blocks, count);
  for (size_t q = 0; q < count; q++) follow_leads(work, list, first + q, &heads[q], &blocks[q]);
}

bool prepare_queries(const pass *work, const block_list *list) {
  size_t stride = work->memory.stride;
  _Atomic int32_t *claimed = &list->progress->claimed_queries;
  for (size_t from, to; claim(work, claimed, CLAIMED_QUERIES, work->query_count, &from, &to);) {
    memcpy(list->queries + from * stride, work->queries + from * stride, (to - from) * stride * sizeof(float));
    rotate(work->memory.kernel, list->axes, list->queries + from * stride, to - from, stride);
    scout(work, list, from, to - from);
    atomic_fetch_add(&list->progress->ready_queries, (int32_t)(to - from));
  }
  /* Stopping a worker does not interrupt native code, so whoever claimed the rest will finish them. */
  while ((size_t)atomic_load(&list->progress->ready_queries) < work->query_count) {
    if (time_is_up(work)) return false;
    sched_yield();
  }
  return true;
}
