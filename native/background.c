#include "background.h"

#include "arguments.h"
#include "arrange.h"

typedef struct {
  index_memory memory;
  view rows, blocks;
  basis axes;
  bool succeeded;

  napi_ref request; /* Keeps all those arrays alive. */
  napi_async_work work;
  napi_deferred outcome;
} job;

static void run_fit(napi_env env, void *data) {
  (void)env;
  job *self = data;
  self->succeeded = fit_basis(self->memory.kernel, &self->memory.rows, self->rows.data, self->rows.length, self->axes);
}

static void run_arrange(napi_env env, void *data) {
  (void)env;
  job *self = data;
  self->succeeded = arrange(&self->memory, self->axes, self->rows.data, self->blocks.data, self->blocks.length);
}

static void release_job(napi_env env, job *self) {
  if (self->request) napi_delete_reference(env, self->request);
  if (self->work) napi_delete_async_work(env, self->work);
  release_memory(&self->memory);
  free(self);
}

static void finish(napi_env env, napi_status status, void *data) {
  job *self = data;
  napi_value value = NULL;
  if (status == napi_ok && self->succeeded) {
    napi_get_undefined(env, &value);
    napi_resolve_deferred(env, self->outcome, value);
  } else {
    napi_create_string_utf8(env, "out of memory", NAPI_AUTO_LENGTH, &value);
    napi_create_error(env, NULL, value, &value);
    napi_reject_deferred(env, self->outcome, value);
  }
  release_job(env, self);
}

static bool check_fit(napi_env env, napi_value request, job *self) {
  (void)request;
  return self->rows.length > 0 || refuse(env, "rows");
}

static bool check_arrange(napi_env env, napi_value request, job *self) {
  if (!read_view(env, request, "blocks", napi_int32_array, &self->blocks)) return false;
  for (size_t i = 0; i < self->blocks.length; i++) {
    if (!holds_block(&self->memory.shelves, ((const int32_t *)self->blocks.data)[i])) return refuse(env, "blocks");
  }
  return self->rows.length / BLOCK_ROWS >= self->blocks.length || refuse(env, "rows");
}

static bool read_job(napi_env env, napi_value request, job *self) {
  return read_memory(env, property(env, request, "memory"), &self->memory) &&
         read_rows(env, request, "rows", &self->memory, &self->rows) &&
         read_basis(env, request, self->memory.stride, &self->axes);
}

static napi_value start(napi_env env, napi_callback_info info, bool (*check)(napi_env, napi_value, job *),
                        napi_async_execute_callback run) {
  napi_value request, name, promise;
  read_arguments(env, info, 1, &request);
  job *self = calloc(1, sizeof *self);
  if (!self) {
    napi_throw_error(env, NULL, "out of memory");
    return NULL;
  }
  if (read_job(env, request, self) && check(env, request, self)) {
    if (napi_create_reference(env, request, 1, &self->request) == napi_ok &&
        napi_create_string_utf8(env, "vetocache:index", NAPI_AUTO_LENGTH, &name) == napi_ok &&
        napi_create_async_work(env, NULL, name, run, finish, self, &self->work) == napi_ok &&
        napi_create_promise(env, &self->outcome, &promise) == napi_ok &&
        napi_queue_async_work(env, self->work) == napi_ok) {
      return promise;
    }
    napi_throw_error(env, NULL, "the work could not be queued");
  }
  release_job(env, self);
  return NULL;
}

napi_value js_fit(napi_env env, napi_callback_info info) { return start(env, info, check_fit, run_fit); }

napi_value js_arrange(napi_env env, napi_callback_info info) { return start(env, info, check_arrange, run_arrange); }
