/* How vectors lie in memory. docs/search.md draws it, and src/search/layout.ts holds the same sizes. */
#ifndef VETOCACHE_LAYOUT_H
#define VETOCACHE_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

enum {
  CACHE_LINE = 64,
  ROW_ALIGNMENT = 16, /* Floats. Rows are padded with zeros, so that no kernel has a remainder loop. */
  BLOCK_ROWS = 16,
  SEGMENT_DIMS = 64,
  QUAD_DIMS = 4, /* The bytes that one 32-bit lane of an int8 dot-product instruction takes. */
  SEGMENT_QUADS = SEGMENT_DIMS / QUAD_DIMS,
  CODE_OFFSET = 128, /* x86 multiplies unsigned bytes by signed ones, so row codes are stored shifted. */
};

/* 64 dimensions of 16 rows. A row's value is about scale * (code - CODE_OFFSET). */
typedef struct {
  uint8_t codes[SEGMENT_QUADS][BLOCK_ROWS][QUAD_DIMS];
  float scales[BLOCK_ROWS];
  float unread[BLOCK_ROWS]; /* The length of the row past this segment. */
} block_segment;

/* The int8 copy of 16 rows of one partition. It never changes once written. */
typedef struct {
  int32_t rows[BLOCK_ROWS];
  float angles[BLOCK_ROWS]; /* Between each row and its copy, in radians. */
  block_segment segments[];
} code_block;

/* 64 dimensions of one query. */
typedef struct {
  int8_t codes[SEGMENT_QUADS][QUAD_DIMS];
  float scale;
  float unread;
  int32_t bias;         /* Cancels CODE_OFFSET in a sum over the whole segment. */
  uint16_t pair_bias[2]; /* The same, modulo 2^16, for the first and the second pair of every quad. */
} query_segment;

/* Equal slabs of equal items. A slab of rows keeps their ids, as doubles, after the last row. */
typedef struct {
  uint8_t **slabs;
  size_t slab_count;
  size_t slab_items;
  size_t item_bytes;
} arena;

static inline size_t divide_up(size_t value, size_t unit) { return (value + unit - 1) / unit; }

static inline size_t row_stride(size_t dims) { return divide_up(dims, ROW_ALIGNMENT) * ROW_ALIGNMENT; }

static inline size_t segment_count(size_t stride) { return divide_up(stride, SEGMENT_DIMS); }

static inline size_t block_bytes(size_t stride) {
  return sizeof(code_block) + segment_count(stride) * sizeof(block_segment);
}

static inline int arena_holds(const arena *items, int32_t slot) {
  return slot >= 0 && (size_t)slot < items->slab_count * items->slab_items;
}

static inline void *arena_item(const arena *items, int32_t slot) {
  return items->slabs[slot / items->slab_items] + slot % items->slab_items * items->item_bytes;
}

static inline double row_id(const arena *rows, int32_t slot) {
  const uint8_t *ids = rows->slabs[slot / rows->slab_items] + rows->slab_items * rows->item_bytes;
  return ((const double *)ids)[slot % rows->slab_items];
}

#endif
