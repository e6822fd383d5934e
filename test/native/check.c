/* Holds every kernel that can run here to a float64 reference, with no Node around it. Prints their names. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../native/arrange.h"
#include "../../native/quantise.h"
#include "../../native/scan.h"

enum { BLOCKS = 10, ROWS = BLOCKS * BLOCK_ROWS, QUERIES = 15, SHAPES = 6, ROTATED_DIMS = 65 };

static uint32_t state = 1;

static double uniform(void) {
  state = state * 1664525 + 1013904223;
  return (state >> 8) * 0x1p-24;
}

static double component(int shape, size_t at, size_t dims) {
  switch (shape) {
    case 0: return uniform() - 0.5;
    case 1: return (at % 3 == 0) != (uniform() < 0.02) ? 1 : -1;
    case 2: return 1 + uniform() * 1e-4;
    case 3: return at == dims / 2 ? 1000 : uniform();
    case 4: return at + 3 >= dims ? 1 + uniform() : 0;
    default: return at % SEGMENT_DIMS == 0 ? 127 : 0.48 + uniform() * 0.01;
  }
}

/* Sized to the byte, so that a sanitiser sees any overrun. */
static float *draw_vectors(size_t count, size_t dims, size_t trailer_bytes) {
  size_t stride = row_stride(dims);
  float *vectors = calloc(count, stride * sizeof(float) + trailer_bytes);
  for (size_t v = 0; v < count; v++) {
    float *vector = vectors + v * stride;
    double energy = 0;
    for (size_t i = 0; i < dims; i++) {
      vector[i] = (float)component((int)(v * SHAPES / count), i, dims);
      energy += (double)vector[i] * vector[i];
    }
    for (size_t i = 0; i < dims; i++) vector[i] = (float)(vector[i] / sqrt(energy));
  }
  return vectors;
}

static void require(bool holds, const pass *work, const char *what) {
  if (holds) return;
  fprintf(stderr, "%s kernel, stride %zu: %s\n", work->memory.kernel->name, work->memory.stride, what);
  exit(1);
}

static int best_first(const void *left, const void *right) {
  const hit *a = left, *b = right;
  return a->score != b->score ? (a->score < b->score ? 1 : -1) : (a->id > b->id) - (a->id < b->id);
}

/* Every row by the kernel's own score, which must be within rounding of float64's. */
static void rank_rows(const pass *work, size_t query, hit ranked[ROWS]) {
  const float *vector = work->queries + query * work->memory.stride;
  for (int32_t slot = 0; slot < ROWS; slot++) {
    const float *row = arena_item(&work->memory.rows, slot);
    double truth = 0, score = work->memory.kernel->dot(vector, row, work->memory.stride);
    for (size_t i = 0; i < work->memory.stride; i++) truth += (double)vector[i] * row[i];
    require(fabs(score - truth) <= (double)work->memory.stride * 0x1p-24, work, "a score is off");
    ranked[slot] = (hit){row_id(&work->memory.rows, slot), fmax(-1, fmin(1, score))};
  }
  qsort(ranked, ROWS, sizeof *ranked, best_first);
}

static void *scan_thread(void *work) {
  require(scan(work), work, "out of memory");
  return NULL;
}

static void check_pass(pass work, size_t k, size_t floor_rank, hit ranked[QUERIES][ROWS]) {
  claim_counters claimed = {0};
  rotation_progress progress = {0};
  work.claimed_rows = &claimed.rows;
  work.plain.claimed = &claimed.blocks;
  work.rotated[0].claimed = &progress.claimed_blocks;
  work.rotated[0].progress = &progress;
  for (size_t q = 0; q < work.query_count; q++) {
    work.best[q] = calloc(1, sizeof(top_k) + k * sizeof(hit));
    work.best[q]->k = (double)k;
    work.best[q]->floor = ranked[q][floor_rank].score;
  }
  pthread_t other;
  pthread_create(&other, NULL, scan_thread, &work);
  scan_thread(&work);
  pthread_join(other, NULL);

  for (size_t q = 0; q < work.query_count; q++) {
    size_t expected = 0;
    while (expected < k && expected < ROWS && ranked[q][expected].score >= ranked[q][floor_rank].score) expected++;
    require(work.best[q]->count == (double)expected, &work, "the number of hits is wrong");
    qsort(work.best[q]->hits, expected, sizeof(hit), best_first);
    require(memcmp(work.best[q]->hits, ranked[q], expected * sizeof(hit)) == 0, &work, "the hits are wrong");
    free(work.best[q]);
  }
}

static void check_searches(pass work, hit ranked[QUERIES][ROWS]) {
  const size_t searches[][3] = {{1, 10, ROWS - 1}, {QUERIES, 3, ROWS - 1}, {QUERIES, 100, 7}, {QUERIES, 100, 40}};
  for (size_t i = 0; i < sizeof searches / sizeof *searches; i++) {
    work.query_count = searches[i][0];
    check_pass(work, searches[i][1], searches[i][2], ranked);
  }
}

/* Against the same reflections in float64, each of exactly the length that makes it one. */
static void check_rotation(const pass *work, basis axes, const float *vector) {
  size_t stride = work->memory.stride;
  float *rotated = memcpy(malloc(stride * sizeof(float)), vector, stride * sizeof(float));
  double *truth = malloc(stride * sizeof(double)), squared_error = 0;
  rotate(work->memory.kernel, axes, rotated, 1, stride);
  for (size_t i = 0; i < stride; i++) truth[i] = vector[i];
  for (const float *v = axes.reflectors; v < axes.reflectors + axes.count * stride; v += stride) {
    double energy = 0, overlap = 0;
    for (size_t i = 0; i < stride; i++) energy += (double)v[i] * v[i], overlap += v[i] * truth[i];
    for (size_t i = 0; i < stride && energy > 0; i++) truth[i] -= 2 * overlap / energy * v[i];
  }
  for (size_t i = 0; i < stride; i++) squared_error += pow(rotated[i] - truth[i], 2);
  require(sqrt(squared_error) <= rotation_error(axes, stride), work, "a rotation is off");
  free(rotated);
  free(truth);
}

/* Writes the blocks again, in a basis that was fitted to only some of the shapes. */
static void check_rotated(pass work, int32_t *slots, hit ranked[QUERIES][ROWS]) {
  size_t stride = work.memory.stride;
  basis axes = {malloc(SEGMENT_DIMS * stride * sizeof(float)), SEGMENT_DIMS};
  int32_t blocks[BLOCKS];
  for (int32_t i = 0; i < BLOCKS; i++) blocks[i] = i;
  require(fit_basis(work.memory.kernel, &work.memory.rows, slots, ROWS / 3, axes), &work, "out of memory");
  require(arrange(&work.memory, axes, slots, blocks, BLOCKS), &work, "out of memory");
  for (size_t q = 0; q < QUERIES; q++) check_rotation(&work, axes, work.queries + q * stride);

  work.rotated[work.basis_count++] = work.plain;
  work.rotated[0].axes = axes;
  work.rotated[0].queries = malloc(QUERIES * stride * sizeof(float));
  work.plain.count = 0;
  check_searches(work, ranked);
  free(work.rotated[0].queries);
  free(axes.reflectors);
}

static void check_dimensions(const kernel *tested, size_t dims) {
  size_t stride = row_stride(dims);
  float *queries = draw_vectors(QUERIES, dims, 0);
  uint8_t *rows = (uint8_t *)draw_vectors(ROWS, dims, sizeof(double)), *blocks = calloc(1, shelf_bytes(stride));
  pass plain = {.memory = {.kernel = tested, .stride = stride}, .queries = queries};
  plain.memory.rows = (arena){&rows, 1, ROWS, stride * sizeof(float)};
  plain.memory.shelves = (arena){&blocks, 1, 1, shelf_bytes(stride)};

  int32_t slots[ROWS];
  listed_block listed[BLOCKS];
  for (int32_t slot = 0; slot < ROWS; slot++) {
    code_block block = block_at(&plain.memory.shelves, slot / BLOCK_ROWS);
    ((double *)(rows + ROWS * plain.memory.rows.item_bytes))[slot] = 1000 - slot;
    slots[slot] = block.header->rows[slot % BLOCK_ROWS] = slot;
    listed[slot / BLOCK_ROWS] = (listed_block){slot / BLOCK_ROWS, 0xffff};
    quantise_row(tested, arena_item(&plain.memory.rows, slot), stride, block, (size_t)slot % BLOCK_ROWS);
  }
  pass pruned = plain;
  plain.loose_rows = slots;
  plain.loose_count = ROWS;
  pruned.plain = (block_list){.blocks = listed, .count = BLOCKS, .queries = queries};

  static hit ranked[QUERIES][ROWS];
  for (size_t q = 0; q < QUERIES; q++) rank_rows(&plain, q, ranked[q]);
  check_searches(plain, ranked);
  check_searches(pruned, ranked);
  if (dims == ROTATED_DIMS) check_rotated(pruned, slots, ranked);
  free(queries);
  free(rows);
  free(blocks);
}

int main(void) {
  const size_t dimensions[] = {1, 7, 16, 33, 64, 65, 191, 384, 1001};
  const kernel *kernels[MAX_KERNELS];
  size_t count = supported_kernels(kernels);
  for (size_t i = 0; i < count; i++) {
    for (size_t d = 0; d < sizeof dimensions / sizeof *dimensions; d++) check_dimensions(kernels[i], dimensions[d]);
    puts(kernels[i]->name);
  }
}
