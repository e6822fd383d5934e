/*
 * The loop around every int8 kernel. Before including this, a kernel defines:
 *   TARGET         the attribute that enables its instructions
 *   GROUP          how many queries share one read of a segment: 1, 2, 4 or 8
 *   add_segment()  adds one segment to the sums of `count` probes
 *   any_reaches()  whether any row of a probe can still reach its limit
 */

typedef struct {
  const char *next, *end;
  size_t step;
} prefetcher;

/* A little with each segment: asking for a whole block at once would stall the arithmetic. */
INLINE void prefetch_some(prefetcher *ahead) {
  for (size_t i = 0; i < ahead->step && ahead->next != ahead->end; i++, ahead->next += CACHE_LINE) {
    __builtin_prefetch(ahead->next);
  }
}

/* `count` is a constant at each call, so that the loops over it unroll and the sums stay in registers. */
TARGET INLINE probe **sift_group(const sift_range *range, probe *const *probes, size_t count, probe **kept,
                                 prefetcher *ahead) {
  probe *group[GROUP];
  for (size_t q = 0; q < count; q++) group[q] = probes[q];
  for (size_t s = range->from; s < range->to; s++) {
    prefetch_some(ahead);
    add_segment(&range->segments[s], s, group, count);
  }
  size_t last = range->to - 1;
  for (size_t q = 0; q < count; q++) {
    *kept = group[q];
    kept += any_reaches(group[q], range->segments[last].unread, group[q]->segments[last].unread);
  }
  return kept;
}

TARGET static size_t sift(const sift_range *range, probe **probes, size_t count) {
  prefetcher ahead = {0};
  if (range->upcoming) {
    size_t steps = divide_up(count, GROUP) * (range->to - range->from);
    ahead = (prefetcher){range->upcoming, range->upcoming + range->upcoming_bytes,
                         divide_up(range->upcoming_bytes / CACHE_LINE, steps)};
  }
  if (range->from == 0) {
    for (size_t q = 0; q < count; q++) memset(probes[q]->sums, 0, sizeof probes[q]->sums);
  }

  probe **kept = probes;
  size_t done = 0;
  for (; count - done >= GROUP; done += GROUP) kept = sift_group(range, probes + done, GROUP, kept, &ahead);
#if GROUP > 4
  for (; count - done >= 4; done += 4) kept = sift_group(range, probes + done, 4, kept, &ahead);
#endif
#if GROUP > 2
  for (; count - done >= 2; done += 2) kept = sift_group(range, probes + done, 2, kept, &ahead);
#endif
  for (; done < count; done++) kept = sift_group(range, probes + done, 1, kept, &ahead);
  return (size_t)(kept - probes);
}
