/*
 * A rotation that brings most of a row's energy into its first segments. It is a product of reflections, each
 * x - (v . x) v with |v|^2 = 2, so it keeps all angles whatever it was fitted to. A poor fit costs only time.
 */
#ifndef VETOCACHE_BASIS_H
#define VETOCACHE_BASIS_H

#include "kernel.h"

enum { MAX_REFLECTORS = 256 };

typedef struct {
  float *reflectors; /* Of a row's stride each. The n-th starts with n zeros, so it leaves n coordinates as they are. */
  size_t count;
} basis;

/* Rotates unit vectors in place. They stay of length 1. */
void rotate(const kernel *arithmetic, basis axes, float *vectors, size_t count, size_t stride);

/* More than the angle by which rounding can turn a vector in `rotate`. */
float rotation_error(basis axes, size_t stride);

/* Fits a basis of whole segments to the principal axes of the rows. False if memory ran out. */
bool fit_basis(const kernel *arithmetic, const arena *rows, const int32_t *slots, size_t count, basis axes);

#endif
