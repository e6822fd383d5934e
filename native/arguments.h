/* Reads what JavaScript passes, and checks every type, length and slot. A false result means that it has thrown. */
#ifndef VETOCACHE_ARGUMENTS_H
#define VETOCACHE_ARGUMENTS_H

#include <node_api.h>

#include "basis.h"

typedef struct {
  void *data;
  size_t length;
} view;

void read_arguments(napi_env env, napi_callback_info info, size_t count, napi_value *arguments);
napi_value property(napi_env env, napi_value object, const char *name);
bool refuse(napi_env env, const char *name);

/* This one does not throw. */
bool as_view(napi_env env, napi_value value, napi_typedarray_type expected, view *result);

bool read_view(napi_env env, napi_value object, const char *name, napi_typedarray_type type, view *result);
bool read_rows(napi_env env, napi_value object, const char *name, const index_memory *memory, view *slots);
bool read_basis(napi_env env, napi_value object, size_t stride, basis *axes);

/* `memory` starts as zeros, and is released whatever the outcome. */
bool read_memory(napi_env env, napi_value source, index_memory *memory);
void release_memory(index_memory *memory);

#endif
