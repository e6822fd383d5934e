#include "quantise.h"

#include <math.h>
#include <string.h>

#include "floats.h"

/*
 * AVX2 sums the first pairs of a segment's quads in one 16-bit lane, and the second pairs in another. By
 * Cauchy-Schwarz such a sum is at most the product of the two codes' lengths over those 32 dimensions. Rounding adds
 * at most sqrt(32) / 2 < 3 to a length, and (190 + 3) * (166 + 3) < 2^15, so the sum always fits.
 */
#define ROW_PAIRS_LENGTH 190.0f
#define QUERY_PAIRS_LENGTH 166.0f

/* For AVX2 it bounds a query's pair of codes together: 255 * (127 + 1) < 2^15, so `maddubs` never saturates. */
#define MAX_CODE 127.0f

/* A segment with less energy is left as zeros, far inside the rounding slack, rather than risk an underflow. */
#define NEGLIGIBLE_ENERGY 1e-24f

typedef struct {
  floats quads[SEGMENT_QUADS];
  float energy;
  float pairs_length; /* Of the first pairs or of the second, whichever is longer. */
} segment_values;

typedef struct {
  int8_t codes[SEGMENT_QUADS][QUAD_DIMS];
  float scale;
  float squared_error;
} segment_codes;

static inline void read_segment(const float *vector, size_t stride, size_t segment, segment_values *values) {
  size_t start = segment * SEGMENT_DIMS;
  if (stride - start >= SEGMENT_DIMS) {
    memcpy(values->quads, vector + start, sizeof values->quads);
  } else {
    memset(values->quads, 0, sizeof values->quads);
    memcpy(values->quads, vector + start, (stride - start) * sizeof(float));
  }
  floats energies = {0};
  for (size_t i = 0; i < SEGMENT_QUADS; i++) energies += values->quads[i] * values->quads[i];
  values->energy = total(energies);
  values->pairs_length = sqrtf(larger(energies[0] + energies[1], energies[2] + energies[3]));
}

static inline float largest_value(const segment_values *values) {
  floats peak = {0};
  for (size_t i = 0; i < SEGMENT_QUADS; i++) peak = larger_each(peak, magnitudes(values->quads[i]));
  return largest(peak);
}

static inline float largest_pair(const segment_values *values) {
  floats peak = {0};
  for (size_t i = 0; i < SEGMENT_QUADS; i++) {
    floats sizes = magnitudes(values->quads[i]);
    peak = larger_each(peak, sizes + (floats){sizes[1], sizes[0], sizes[3], sizes[2]});
  }
  return largest(peak);
}

/* Rounds the values to multiples of `step`, then picks the scale that restores the segment's length. */
static inline void encode(const segment_values *values, float step, segment_codes *result) {
  if (!(values->energy > NEGLIGIBLE_ENERGY)) {
    memset(result, 0, sizeof *result);
    return;
  }
  /* A float this large has no fraction bits, so adding it rounds to nearest. */
  const float rounder = 0x1.8p23f;
  const float gain = 1 / step;
  floats rounded[SEGMENT_QUADS], energies = {0}, errors = {0};
  for (size_t i = 0; i < SEGMENT_QUADS; i++) {
    rounded[i] = (values->quads[i] * gain + rounder) - rounder;
    energies += rounded[i] * rounded[i];
  }
  result->scale = sqrtf(values->energy / total(energies));
  for (size_t i = 0; i < SEGMENT_QUADS; i++) {
    floats error = values->quads[i] - rounded[i] * result->scale;
    errors += error * error;
  }
  result->squared_error = total(errors);

  float flat[SEGMENT_DIMS];
  memcpy(flat, rounded, sizeof flat);
  int8_t *codes = (int8_t *)result->codes;
  for (size_t i = 0; i < SEGMENT_DIMS; i++) codes[i] = (int8_t)(int32_t)flat[i];
}

static float angle_of_chord(double squared_length) { return (float)(2 * asin(sqrt(squared_length) / 2)); }

void quantise_row(const kernel *reader, const float *row, size_t stride, code_block block, size_t lane) {
  double unread_energy = 0, squared_error = 0;
  for (size_t s = segment_count(stride); s-- > 0;) {
    segment_values values;
    segment_codes encoded;
    read_segment(row, stride, s, &values);
    float step = largest_value(&values) / MAX_CODE;
    encode(&values, reader->sums_in_16_bits ? larger(values.pairs_length / ROW_PAIRS_LENGTH, step) : step, &encoded);

    block_segment *segment = segment_of(block, s);
    for (size_t i = 0; i < SEGMENT_QUADS; i++) {
      uint32_t quad;
      memcpy(&quad, encoded.codes[i], sizeof quad);
      quad ^= 0x01010101u * CODE_OFFSET;
      memcpy(segment->codes[i][lane], &quad, sizeof quad);
    }
    segment->scales[lane] = encoded.scale;
    segment->unread[lane] = (float)sqrt(unread_energy);
    unread_energy += values.energy;
    squared_error += encoded.squared_error;
  }
  block.header->angles[lane] = angle_of_chord(squared_error);
}

static inline void set_biases(query_segment *segment) {
  int32_t first_pairs = 0, second_pairs = 0;
  for (size_t i = 0; i < SEGMENT_QUADS; i++) {
    first_pairs += segment->codes[i][0] + segment->codes[i][1];
    second_pairs += segment->codes[i][2] + segment->codes[i][3];
  }
  segment->pair_bias[0] = (uint16_t)(-CODE_OFFSET * first_pairs);
  segment->pair_bias[1] = (uint16_t)(-CODE_OFFSET * second_pairs);
  segment->bias = -CODE_OFFSET * (first_pairs + second_pairs);
}

static inline float query_step(const kernel *reader, const segment_values *values) {
  if (!reader->sums_in_16_bits) return largest_value(values) / MAX_CODE;
  return larger(values->pairs_length / QUERY_PAIRS_LENGTH, largest_pair(values) / MAX_CODE);
}

float quantise_query(const kernel *reader, const float *query, size_t stride, query_segment *segments, size_t spacing) {
  double unread_energy = 0, squared_error = 0;
  for (size_t s = segment_count(stride); s-- > 0;) {
    segment_values values;
    segment_codes encoded;
    read_segment(query, stride, s, &values);
    encode(&values, query_step(reader, &values), &encoded);

    query_segment *segment = &segments[s * spacing];
    memcpy(segment->codes, encoded.codes, sizeof segment->codes);
    set_biases(segment);
    segment->scale = encoded.scale;
    segment->unread = (float)sqrt(unread_energy);
    unread_energy += values.energy;
    squared_error += encoded.squared_error;
  }
  return angle_of_chord(squared_error);
}
