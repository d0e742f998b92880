/* It follows cupti_activity.h: a record is made at the launch, and its buffer
 * comes back only when all its kernels have ended. Like CUPTI before 12.9, it
 * crashes if it is refused a buffer. The real libcupti walks the buffers.
 * Device 0 is integrated, and device N is at PCI address N:00. */
#include "tests/trace/device.h"

#include "sources/nvidia/trace/message.h"

#include <cupti_activity.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define QUEUE_DEPTH MILLISECONDS(device_has("deep_queue") ? 2000U : 20U)
#define EPOCH (UINT64_C(1700000000) * MILLISECONDS(1000))

enum { BUFFERS = 1 << 16 };

static struct held {
  uint8_t *bytes;
  size_t size, filled, room; /* room is in records */
  uint64_t last_end;
} held[BUFFERS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static pid_t enabled_in;
static size_t buffers, record_size;

static const struct launch *launches;
static size_t launch_count, launched;
static uint64_t began, period;

bool device_has(const char *fault) {
  return getenv("FAULT") && strcmp(getenv("FAULT"), fault) == 0;
}

/* The size of this CUPTI's kernel record is the step that it takes. */
static size_t measure_record(void) {
  static uint64_t kinds[256];
  __typeof__(&cuptiActivityGetNextRecord) next =
      dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW),
            "cuptiActivityGetNextRecord");
  CUpti_Activity *record = NULL;

  for (size_t i = 0; i < 256; i++)
    kinds[i] = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  for (int i = 0; i < 2; i++)
    if (next((uint8_t *)kinds, sizeof kinds, &record) != CUPTI_SUCCESS)
      abort();
  return (size_t)((uint8_t *)record - (uint8_t *)kinds);
}

void device_run(const struct launch *list, size_t count, int period_us) {
  pthread_mutex_lock(&lock);
  record_size = measure_record();
  launches = list;
  launch_count = count;
  period = (uint64_t)period_us * 1000;
  began = trace_now();
  pthread_mutex_unlock(&lock);
}

static struct held *buffer_with_room(void) {
  if (buffers && held[buffers - 1].room)
    return &held[buffers - 1];

  struct held new = {0};

  request(&new.bytes, &new.size, &new.room);
  if (!new.bytes || buffers == BUFFERS)
    abort();
  if (!new.room || new.room > new.size / record_size)
    new.room = new.size / record_size;
  held[buffers] = new;
  return &held[buffers++];
}

static void record(const struct launch *launch, uint64_t start, uint64_t end) {
  struct held *buffer = buffer_with_room();
  int rows = launch->blocks % 2 ? 1 : 2;

  CUpti_ActivityKernel4 kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                  .start = launch->end_us ? EPOCH + start : 0,
                                  .end = launch->end_us ? EPOCH + end : 0,
                                  .deviceId = (uint32_t)launch->device,
                                  .gridX = launch->blocks / rows,
                                  .gridY = rows,
                                  .gridZ = 1,
                                  .blockX = 1,
                                  .blockY = 1,
                                  .blockZ = launch->threads,
                                  .registersPerThread =
                                      (uint16_t)launch->registers,
                                  .staticSharedMemory = launch->shared / 2,
                                  .dynamicSharedMemory = launch->shared / 2};

  memcpy(buffer->bytes + buffer->filled, &kernel, sizeof kernel);
  buffer->filled += record_size;
  buffer->room--;
  if (end > buffer->last_end)
    buffer->last_end = end;
}

static void launch_until(uint64_t time) {
  for (; enabled_in && launch_count; launched++) {
    const struct launch *launch = &launches[launched % launch_count];
    uint64_t cycle = began + launched / launch_count * period;
    uint64_t start = cycle + (uint64_t)launch->start_us * 1000;

    if (start > time)
      return;
    record(launch, start, cycle + (uint64_t)launch->end_us * 1000);
  }
}

static void step(bool partly_filled_too, bool unfinished_too) {
  size_t kept = 0;

  pthread_mutex_lock(&lock);

  uint64_t now = trace_now();

  launch_until(now + QUEUE_DEPTH);
  for (size_t i = 0; i < buffers; i++)
    if ((partly_filled_too || !held[i].room) &&
        (unfinished_too || held[i].last_end <= now))
      complete(NULL, 0, held[i].bytes, held[i].size, held[i].filled);
    else
      held[kept++] = held[i];
  buffers = kept;
  pthread_mutex_unlock(&lock);
}

void device_tick(void) { step(false, false); }

void device_use_in_child(void) {
  struct held new = {0};

  request(&new.bytes, &new.size, &new.room);
  if (!new.bytes)
    abort();
  complete(NULL, 0, new.bytes, new.size, 0);
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  while (getpid() != enabled_in || device_has("flush_hangs"))
    pause();
  if (flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
    puts("forced flush");
  step(true, flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return CUPTI_SUCCESS;
}

CUptiResult
cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_request,
                               CUpti_BuffersCallbackCompleteFunc on_complete) {
  if (device_has("node_denied"))
    abort();
  request = on_request;
  complete = on_complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (device_has("not_root"))
    return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
    enabled_in = getpid();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context,
                                              uint32_t stream,
                                              size_t *dropped) {
  (void)context, (void)stream;
  *dropped = device_has("drops");
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp) {
  *timestamp = EPOCH + trace_now();
  return CUPTI_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute name,
                              CUdevice device) {
  const int xavier[CU_DEVICE_ATTRIBUTE_MAX] = {
    [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 6,
    [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 7,
    [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 2048,
    [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = 65536,
    [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = 98304,
#if CUDA_VERSION >= 11000
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR] = 32,
#endif
    [CU_DEVICE_ATTRIBUTE_INTEGRATED] = device == 0,
    [CU_DEVICE_ATTRIBUTE_PCI_BUS_ID] = device
  };

  *value = xavier[name];
  return CUDA_SUCCESS;
}

/* The device's nodes, which are all that the library asks about. */
int access(const char *path, int mode) {
  (void)mode;
  errno = EACCES;
  return strstr(path, "prof") && device_has("node_denied") ? -1 : 0;
}
