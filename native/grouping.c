/* Splits the rows in two by 2-means, and each half again. */
#include "grouping.h"

#include <sched.h>

enum {
  ITERATIONS = 5,
  MAX_DEPTH = 40, /* Bounds the time on rows that split off one by one. */
  ROWS_WORTH_A_YIELD = 512,
};

static void mean_of(const sketched_row *rows, size_t count, float mean[SEGMENT_DIMS]) {
  float sums[SEGMENT_DIMS] = {0};
  for (size_t row = 0; row < count; row++) {
    for (size_t i = 0; i < SEGMENT_DIMS; i++) sums[i] += rows[row].head[i];
  }
  for (size_t i = 0; i < SEGMENT_DIMS; i++) mean[i] = sums[i] / (float)count;
}

/* Moves to the front the rows that lie beyond `middle` in the direction from `back` to `front`, and counts them. */
static size_t split(const kernel *arithmetic, sketched_row *rows, size_t count, const float *front, const float *back,
                    const float *middle) {
  float direction[SEGMENT_DIMS];
  for (size_t i = 0; i < SEGMENT_DIMS; i++) direction[i] = front[i] - back[i];
  float boundary = arithmetic->dot(direction, middle, SEGMENT_DIMS);
  size_t ahead = 0;
  for (size_t row = 0; row < count; row++) {
    if (!(arithmetic->dot(direction, rows[row].head, SEGMENT_DIMS) > boundary)) continue;
    sketched_row moved = rows[row];
    rows[row] = rows[ahead];
    rows[ahead++] = moved;
  }
  return ahead;
}

static void bisect(const kernel *arithmetic, sketched_row *rows, size_t count, size_t depth) {
  if (count <= BLOCK_ROWS || depth == MAX_DEPTH) return;
  float front[SEGMENT_DIMS], back[SEGMENT_DIMS], middle[SEGMENT_DIMS];
  mean_of(rows, count, middle);
  size_t ahead = split(arithmetic, rows, count, rows[count / 2].head, middle, middle);
  for (size_t turn = 0; turn < ITERATIONS && ahead > 0 && ahead < count; turn++) {
    if (count >= ROWS_WORTH_A_YIELD) sched_yield();
    mean_of(rows, ahead, front);
    mean_of(rows + ahead, count - ahead, back);
    for (size_t i = 0; i < SEGMENT_DIMS; i++) middle[i] = (front[i] + back[i]) / 2;
    ahead = split(arithmetic, rows, count, front, back, middle);
  }
  if (ahead == 0 || ahead == count) ahead = count / 2;
  bisect(arithmetic, rows, ahead, depth + 1);
  bisect(arithmetic, rows + ahead, count - ahead, depth + 1);
}

void group_similar(const kernel *arithmetic, sketched_row *rows, size_t count) { bisect(arithmetic, rows, count, 0); }
