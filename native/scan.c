#include "scan.h"

#include <stdlib.h>

bool scan(const pass *work) { return scan_rows(work) && scan_blocks(work); }

void score_row(const pass *work, size_t query, int32_t slot) {
  if (!arena_holds(&work->rows, slot)) return;
  float score = work->kernel->dot(work->queries + query * work->stride, arena_item(&work->rows, slot), work->stride);
  /* Rounding can carry a cosine just past its range. */
  if (score > 1) score = 1;
  if (score < -1) score = -1;
  top_k *best = work->best[query];
  if (score >= top_k_floor(best)) top_k_offer(best, (hit){row_id(&work->rows, slot), score});
}

void *allocate_aligned(size_t bytes) { return aligned_alloc(CACHE_LINE, divide_up(bytes, CACHE_LINE) * CACHE_LINE); }
