/*
 * How vectors lie in memory. src/search/layout.ts holds the same sizes.
 *
 *   row      float32 x dimensions, of length 1, padded to a multiple of 16
 *   block    the int8 copy of 16 rows of one partition: a header, and a segment for every 64 dimensions
 *     header   16 row slots, 16 angles between row and copy                                     128 bytes
 *     segment  16 x 64 codes, interleaved 4 at a time; 16 scales; 16 lengths of what follows  1,152 bytes
 *   shelf    32 headers | segment 0 of 32 blocks | segment 1 of 32 blocks | ...
 *
 * Codes have 8 bits. With 4, a copy lies about 0.09 radians from its row instead of 0.006, and the bound loosens so much
 * that a scan at a floor of 0.5 reads more bytes, not fewer.
 */
#ifndef VETOCACHE_LAYOUT_H
#define VETOCACHE_LAYOUT_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum {
  CACHE_LINE = 64,
  ROW_ALIGNMENT = 16, /* Floats. Rows are padded with zeros, so that no kernel has a remainder loop. */
  MAX_BATCH = 64, /* One bit each in a word. */
  BLOCK_ROWS = 16,
  SHELF_BLOCKS = 32,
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

/* A block is the int8 copy of 16 rows of one partition: this, and its segments. It never changes once written. */
typedef struct {
  int32_t rows[BLOCK_ROWS];
  float angles[BLOCK_ROWS]; /* Between each row and its copy, in radians. */
} block_header;

/*
 * Blocks lie segment by segment, 32 together. Most scans stop early, and so read the front of a shelf in one run,
 * which memory delivers twice as fast as the fronts of 32 separate blocks.
 */
typedef struct {
  block_header headers[SHELF_BLOCKS];
  block_segment segments[][SHELF_BLOCKS];
} shelf;

typedef struct {
  block_header *header;
  block_segment *first_segment;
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

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* Memory aligned to a cache line, for `free`. */
static inline void *allocate_aligned(size_t bytes) {
  return aligned_alloc(CACHE_LINE, divide_up(bytes, CACHE_LINE) * CACHE_LINE);
}

static inline size_t row_stride(size_t dims) { return divide_up(dims, ROW_ALIGNMENT) * ROW_ALIGNMENT; }

static inline size_t segment_count(size_t stride) { return divide_up(stride, SEGMENT_DIMS); }

static inline size_t shelf_bytes(size_t stride) {
  return sizeof(shelf) + segment_count(stride) * SHELF_BLOCKS * sizeof(block_segment);
}

static inline int arena_holds(const arena *items, int32_t slot) {
  return slot >= 0 && (size_t)slot < items->slab_count * items->slab_items;
}

/* In 32 bits, which older CPUs divide several times faster. */
static inline void *arena_item(const arena *items, int32_t slot) {
  uint32_t slab_items = (uint32_t)items->slab_items;
  return items->slabs[(uint32_t)slot / slab_items] + (uint32_t)slot % slab_items * items->item_bytes;
}

static inline int holds_block(const arena *shelves, int32_t slot) {
  return slot >= 0 && arena_holds(shelves, slot / SHELF_BLOCKS);
}

static inline code_block block_at(const arena *shelves, int32_t slot) {
  shelf *holder = arena_item(shelves, slot / SHELF_BLOCKS);
  return (code_block){&holder->headers[slot % SHELF_BLOCKS], &holder->segments[0][slot % SHELF_BLOCKS]};
}

static inline block_segment *segment_of(code_block block, size_t index) {
  return block.first_segment + index * SHELF_BLOCKS;
}

static inline double row_id(const arena *rows, int32_t slot) {
  const uint8_t *ids = rows->slabs[slot / rows->slab_items] + rows->slab_items * rows->item_bytes;
  return ((const double *)ids)[slot % rows->slab_items];
}

#endif
