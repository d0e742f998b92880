/* Jobs for v3d's texture formatting unit, the one queue that needs no code. */
#include "tests/drivers/jobs/generator.h"

#include <drm/v3d_drm.h>

enum { INTERRUPT = 200 };

void allocate_buffer(int device, uint32_t bytes) {
  struct drm_v3d_create_bo buffer = {.size = bytes};

  call_driver(device, DRM_IOCTL_V3D_CREATE_BO, &buffer);
}

void run_frame(int device, const struct frame *frame) {
  call_driver(device, DRM_IOCTL_V3D_SUBMIT_TFU,
              &(struct drm_v3d_submit_tfu){0});
  if (frame->hangs)
    return;

  double began = now();

  sleep_until(began + frame->busy);
  record_work(began);
  raise_interrupt(INTERRUPT);
}
