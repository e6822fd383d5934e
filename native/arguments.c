#include "arguments.h"

#include <stdio.h>
#include <string.h>

enum { MAX_DIMENSIONS = 65536 };

void read_arguments(napi_env env, napi_callback_info info, size_t count, napi_value *arguments) {
  napi_get_cb_info(env, info, &count, arguments, NULL, NULL);
}

/* Throws, and returns false so that callers can chain their checks. */
bool refuse(napi_env env, const char *name) {
  char message[96];
  snprintf(message, sizeof message, "the search addon was given a bad '%s'", name);
  napi_throw_type_error(env, NULL, message);
  return false;
}

napi_value property(napi_env env, napi_value object, const char *name) {
  napi_value value = NULL;
  napi_get_named_property(env, object, name, &value);
  return value;
}

static bool read_count(napi_env env, napi_value object, const char *name, uint32_t most, size_t *count) {
  uint32_t value;
  if (napi_get_value_uint32(env, property(env, object, name), &value) != napi_ok) return refuse(env, name);
  *count = value;
  return (value >= 1 && value <= most) || refuse(env, name);
}

bool as_view(napi_env env, napi_value value, napi_typedarray_type expected, view *result) {
  napi_typedarray_type type;
  return napi_get_typedarray_info(env, value, &type, &result->length, &result->data, NULL, NULL) == napi_ok &&
         type == expected;
}

bool read_view(napi_env env, napi_value object, const char *name, napi_typedarray_type type, view *result) {
  return as_view(env, property(env, object, name), type, result) || refuse(env, name);
}

/* The caller frees `items->slabs`, whatever the outcome. */
static bool read_arena(napi_env env, napi_value memory, const char *name, size_t trailer_bytes, arena *items) {
  napi_value source = property(env, memory, name), slabs = property(env, source, "slabs");
  uint32_t count;
  if (napi_get_array_length(env, slabs, &count) != napi_ok) return refuse(env, name);
  if (!read_count(env, source, "slabItems", INT32_MAX, &items->slab_items)) return false;
  items->slab_count = count;
  items->slabs = calloc((size_t)count + 1, sizeof *items->slabs);
  if (!items->slabs) return refuse(env, name);
  for (uint32_t i = 0; i < count; i++) {
    napi_value element;
    view slab;
    if (napi_get_element(env, slabs, i, &element) != napi_ok || !as_view(env, element, napi_float32_array, &slab) ||
        slab.length * sizeof(float) / (items->item_bytes + trailer_bytes) < items->slab_items ||
        (uintptr_t)slab.data % sizeof(double) != 0) {
      return refuse(env, name);
    }
    items->slabs[i] = slab.data;
  }
  return true;
}

static bool read_kernel(napi_env env, napi_value source, index_memory *memory) {
  char name[16] = "";
  napi_get_value_string_utf8(env, property(env, source, "kernel"), name, sizeof name, NULL);
  const kernel *kernels[MAX_KERNELS];
  for (size_t i = supported_kernels(kernels); i-- > 0;) {
    if (strcmp(kernels[i]->name, name) == 0) memory->kernel = kernels[i];
  }
  return memory->kernel || refuse(env, "kernel");
}

bool read_memory(napi_env env, napi_value source, index_memory *memory) {
  size_t dimensions;
  if (!read_count(env, source, "dimensions", MAX_DIMENSIONS, &dimensions)) return false;
  memory->stride = row_stride(dimensions);
  memory->rows.item_bytes = memory->stride * sizeof(float);
  memory->shelves.item_bytes = shelf_bytes(memory->stride);
  return read_kernel(env, source, memory) && read_arena(env, source, "rows", sizeof(double), &memory->rows) &&
         read_arena(env, source, "shelves", 0, &memory->shelves);
}

void release_memory(index_memory *memory) {
  free(memory->rows.slabs);
  free(memory->shelves.slabs);
}

bool read_rows(napi_env env, napi_value object, const char *name, const index_memory *memory, view *slots) {
  if (!read_view(env, object, name, napi_int32_array, slots)) return false;
  for (size_t i = 0; i < slots->length; i++) {
    if (!arena_holds(&memory->rows, ((const int32_t *)slots->data)[i])) return refuse(env, name);
  }
  return true;
}

bool read_basis(napi_env env, napi_value object, size_t stride, basis *axes) {
  view reflectors;
  if (!read_view(env, object, "basis", napi_float32_array, &reflectors)) return false;
  *axes = (basis){reflectors.data, reflectors.length / stride};
  bool whole = axes->count > 0 && reflectors.length % (SEGMENT_DIMS * stride) == 0;
  return (whole && axes->count <= smaller(MAX_REFLECTORS, stride)) || refuse(env, "basis");
}
