#include "arrange.h"

#include <sched.h>
#include <string.h>

#include "grouping.h"
#include "pages.h"
#include "quantise.h"

/* Then offers its core: this is background work, and a search may be waiting. */
static void rotate_block(const index_memory *memory, basis axes, const int32_t *slots, float *rotated) {
  for (size_t lane = 0; lane < BLOCK_ROWS; lane++) {
    memcpy(rotated + lane * memory->stride, arena_item(&memory->rows, slots[lane]), memory->rows.item_bytes);
  }
  rotate(memory->kernel, axes, rotated, BLOCK_ROWS, memory->stride);
  sched_yield();
}

static bool order_rows(const index_memory *memory, basis axes, int32_t *slots, size_t count, float *rotated) {
  sketched_row *sketches = map_scratch(count * sizeof *sketches);
  if (!sketches) return false;
  /* The later reflectors leave the first segment as it is. */
  axes.count = SEGMENT_DIMS;
  for (size_t i = 0; i < count; i++) {
    if (i % BLOCK_ROWS == 0) rotate_block(memory, axes, slots + i, rotated);
    memcpy(sketches[i].head, rotated + i % BLOCK_ROWS * memory->stride, sizeof sketches[i].head);
    sketches[i].slot = slots[i];
  }
  group_similar(memory->kernel, sketches, count);
  for (size_t i = 0; i < count; i++) slots[i] = sketches[i].slot;
  unmap_scratch(sketches, count * sizeof *sketches);
  return true;
}

static void fill_block(const index_memory *memory, basis axes, const int32_t *slots, code_block block, float *rotated) {
  rotate_block(memory, axes, slots, rotated);
  for (size_t lane = 0; lane < BLOCK_ROWS; lane++) {
    quantise_row(memory->kernel, rotated + lane * memory->stride, memory->stride, block, lane);
    block.header->rows[lane] = slots[lane];
    block.header->angles[lane] += rotation_error(axes, memory->stride);
  }
}

bool arrange(const index_memory *memory, basis axes, int32_t *slots, const int32_t *blocks, size_t block_count) {
  if (block_count == 0) return true;
  float *rotated = map_scratch(BLOCK_ROWS * memory->rows.item_bytes);
  if (!rotated) return false;
  bool ordered = order_rows(memory, axes, slots, block_count * BLOCK_ROWS, rotated);
  for (size_t i = 0; ordered && i < block_count; i++) {
    fill_block(memory, axes, slots + i * BLOCK_ROWS, block_at(&memory->shelves, blocks[i]), rotated);
  }
  unmap_scratch(rotated, BLOCK_ROWS * memory->rows.item_bytes);
  return ordered;
}
