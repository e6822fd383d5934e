/*
 * The loop around every int8 kernel. Before including this, a kernel defines:
 *   TARGET         the attribute that enables its instructions
 *   GROUP          how many queries share one read of a segment: 1, 2, 4 or 8
 *   add_segment()  adds one segment to the totals of `count` queries
 *   any_reaches()  whether any row of the block can still reach a query's limit
 * and may define:
 *   DEEP_L1_QUEUE  whether prefetching far ahead into L1 pays on this CPU
 */

#ifndef DEEP_L1_QUEUE
#define DEEP_L1_QUEUE false
#endif

enum { PREFETCH_AHEAD = 2, DEEP_PREFETCH_AHEAD = 5, INTO_L1 = 3, INTO_L2 = 2 };

/*
 * On most CPUs into L2, which can wait for more lines at once than L1. With one query there is no arithmetic to
 * hide the requests behind, so every other line is left to the hardware, which fetches them in pairs.
 */
INLINE void prefetch_segment(const visit *upcoming, size_t index, bool deep) {
  const char *bytes = (const char *)segment_of(upcoming->block, index);
  if (deep) {
    _Pragma("GCC unroll 18") for (size_t at = 0; at < sizeof(block_segment); at += CACHE_LINE) {
      __builtin_prefetch(bytes + at, 0, INTO_L1);
    }
    return;
  }
  size_t spacing = upcoming->query_count == 1 ? 2 * CACHE_LINE : CACHE_LINE;
  for (size_t at = 0; at < sizeof(block_segment); at += spacing) __builtin_prefetch(bytes + at, 0, INTO_L2);
}

/*
 * Returns those of the chosen queries that go on. `count` is a constant at each call, so that the loops over it unroll
 * and the sums stay in registers.
 */
TARGET INLINE uint64_t add_chosen(sift_step step, const visit *visited, const size_t *chosen, size_t count) {
  const block_segment *rows = segment_of(visited->block, step.segment);
  const query_segment *queries[GROUP];
  float *totals[GROUP];
  UNROLLED for (size_t q = 0; q < count; q++) {
    queries[q] = step.queries + chosen[q];
    totals[q] = visited->sums[chosen[q]];
  }
  add_segment(rows, queries, totals, count);
  if (!step.tested) return 0;
  uint64_t kept = 0;
  UNROLLED for (size_t q = 0; q < count; q++) {
    kept |= (uint64_t)any_reaches(totals[q], rows->unread, queries[q]->unread, visited->limits[chosen[q]]) << chosen[q];
  }
  return kept;
}

TARGET INLINE uint64_t add_group(sift_step step, const visit *visited, uint64_t *waiting, size_t count) {
  size_t chosen[GROUP];
  UNROLLED for (size_t q = 0; q < count; q++) chosen[q] = take_query(waiting);
  return add_chosen(step, visited, chosen, count);
}

/* The same for neighbouring queries, whose addresses need no working out. */
TARGET INLINE uint64_t add_neighbours(sift_step step, const visit *visited, size_t first) {
  size_t chosen[GROUP];
  UNROLLED for (size_t q = 0; q < GROUP; q++) chosen[q] = first + q;
  return add_chosen(step, visited, chosen, GROUP);
}

TARGET INLINE void add_all(sift_step step, visit *visited) {
  const uint64_t whole_group = (1u << GROUP) - 1;
  uint64_t waiting = visited->queries, kept = 0;
  size_t left = visited->query_count;
  for (size_t first = 0; left >= GROUP && (waiting >> first & whole_group) == whole_group; first += GROUP) {
    kept |= add_neighbours(step, visited, first);
    waiting ^= whole_group << first;
    left -= GROUP;
  }
  for (; left >= GROUP; left -= GROUP) kept |= add_group(step, visited, &waiting, GROUP);
#if GROUP > 4
  if (left & 4) kept |= add_group(step, visited, &waiting, 4);
#endif
#if GROUP > 2
  if (left & 2) kept |= add_group(step, visited, &waiting, 2);
#endif
  if (left & 1) kept |= add_group(step, visited, &waiting, 1);
  if (!step.tested) return;
  visited->queries = kept;
  visited->query_count = (size_t)__builtin_popcountll(kept);
}

TARGET static void sift(sift_step step, visit *const *visits, size_t count) {
  bool deep = DEEP_L1_QUEUE;
  size_t ahead = smaller(count, deep ? DEEP_PREFETCH_AHEAD : PREFETCH_AHEAD);
  for (size_t i = 1; i < ahead; i++) prefetch_segment(visits[i], step.segment, deep);
  for (size_t i = 0; i < count; i++) {
    if (i + ahead < count) {
      prefetch_segment(visits[i + ahead], step.segment, deep);
    } else if (step.reads_ahead) {
      prefetch_segment(visits[i + ahead - count], step.segment + 1, deep);
    }
    add_all(step, visits[i]);
  }
}
