/* Jobs for etnaviv. Every machine has its cores at the same places. */
#include "tests/drivers/jobs/generator.h"

#include <drm/etnaviv_drm.h>
#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>

enum { IDLE_REGISTER = 4, FIRST_INTERRUPT = 200, CORE_2D = 1 };

#define SLEEP_DELAY_AT_LEAST 0.19

/* A set bit is an idle unit. An awake core's front end polls for commands even
 * with no job, but the driver waits for its bit before it powers the core off,
 * and nothing here sees that coming: so between jobs all bits are set. */
#define ALL_IDLE 0x7fffffff
#define FRONT_END_PIXEL_ENGINE_AND_SHADER_WORK 0x7ffffff2

/* Every job writes to the buffer, if there is one. */
static struct drm_etnaviv_gem_submit_bo target = {.flags =
                                                      ETNA_SUBMIT_BO_WRITE};

void allocate_buffer(int device, uint32_t bytes) {
  struct drm_etnaviv_gem_new buffer = {.size = bytes, .flags = ETNA_BO_WC};

  call_driver(device, DRM_IOCTL_ETNAVIV_GEM_NEW, &buffer);
  target.handle = buffer.handle;
}

static bool others_want_to_run(void) {
  FILE *file = fopen("/proc/loadavg", "r");
  int running;

  if (!file || fscanf(file, "%*s %*s %*s %d", &running) != 1)
    err(1, "/proc/loadavg");
  fclose(file);
  return running > 1;
}

static bool ends_soon(int device, const struct drm_etnaviv_gem_submit *job) {
  struct timespec time;

  clock_gettime(CLOCK_MONOTONIC, &time);

  long long limit = time.tv_nsec + 10000000LL;
  struct drm_etnaviv_wait_fence wait = {
      .pipe = job->pipe,
      .fence = job->fence,
      .timeout = {time.tv_sec + limit / 1000000000, limit % 1000000000}};

  return ioctl(device, DRM_IOCTL_ETNAVIV_WAIT_FENCE, &wait) == 0 ||
         errno != ETIMEDOUT;
}

void run_frame(int device, const struct frame *frame) {
  static double last_ended;
  static const uint32_t core_offset[] = {0, 0x8000, 0x500000};
  static const uint32_t no_operation[] = {0x18000000, 0};
  volatile uint32_t *idle =
      gpu_register(core_offset[frame->core] + IDLE_REGISTER);
  struct drm_etnaviv_gem_submit job = {
      .pipe = frame->core,
      .exec_state = frame->core == CORE_2D ? ETNA_PIPE_2D : ETNA_PIPE_3D,
      .bos = (uintptr_t)&target,
      .nr_bos = target.handle ? 1 : 0,
      .stream = (uintptr_t)no_operation,
      .stream_size = sizeof no_operation};

  call_driver(device, DRM_IOCTL_ETNAVIV_GEM_SUBMIT, &job);
  if (frame->hangs)
    return;

  /* A thread of the driver starts the job. If the core was asleep, it first
   * waits for every unit to be idle, so no bit may be cleared too soon. */
  bool may_have_slept = now() - last_ended > SLEEP_DELAY_AT_LEAST;

  do
    sleep_until(now() + 0.0002);
  while (may_have_slept && others_want_to_run());

  double began = now();

  *idle = FRONT_END_PIXEL_ENGINE_AND_SHADER_WORK;
  sleep_until(began + frame->busy);
  *idle = ALL_IDLE;
  record_work(began);
  last_ended = now();

  /* An interrupt is lost if it comes before the driver has started the job. */
  do
    raise_interrupt(FIRST_INTERRUPT + frame->core);
  while (!ends_soon(device, &job));
}
