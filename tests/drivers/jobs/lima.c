/* Jobs for lima's geometry processor. */
#include "tests/drivers/jobs/generator.h"

#include <drm/lima_drm.h>

enum { INTERRUPT = 200 };

static uint32_t create_buffer(int device, uint32_t bytes) {
  struct drm_lima_gem_create buffer = {.size = bytes};

  call_driver(device, DRM_IOCTL_LIMA_GEM_CREATE, &buffer);
  return buffer.handle;
}

void allocate_buffer(int device, uint32_t bytes) {
  create_buffer(device, bytes);
}

void run_frame(int device, const struct frame *frame) {
  static struct drm_lima_gem_submit_bo buffer;
  static struct drm_lima_ctx_create context;

  /* The driver refuses a job with no buffer, or with an empty command list. */
  static const struct drm_lima_gp_frame commands = {{0, 8}};

  if (!buffer.handle) {
    buffer.handle = create_buffer(device, 4096);
    call_driver(device, DRM_IOCTL_LIMA_CTX_CREATE, &context);
  }
  call_driver(device, DRM_IOCTL_LIMA_GEM_SUBMIT,
              &(struct drm_lima_gem_submit){.ctx = context.id,
                                            .pipe = LIMA_PIPE_GP,
                                            .nr_bos = 1,
                                            .bos = (uintptr_t)&buffer,
                                            .frame = (uintptr_t)&commands,
                                            .frame_size = sizeof commands});
  if (frame->hangs)
    return;

  double began = now();

  sleep_until(began + frame->busy);
  record_work(began);
  raise_interrupt(INTERRUPT);
}
