/* A client of msm that holds memory. Nothing here can run a job for it. */
#include "tests/drivers/jobs/generator.h"

#include <drm/msm_drm.h>
#include <err.h>
#include <stddef.h>
#include <sys/mman.h>

void allocate_buffer(int device, uint32_t bytes) {
  struct drm_msm_gem_new buffer = {.size = bytes, .flags = MSM_BO_WC};

  call_driver(device, DRM_IOCTL_MSM_GEM_NEW, &buffer);

  struct drm_msm_gem_info info = {.handle = buffer.handle,
                                  .info = MSM_INFO_GET_OFFSET};

  call_driver(device, DRM_IOCTL_MSM_GEM_INFO, &info);

  /* The driver takes the buffer's pages when one is first used. */
  volatile char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                               device, (off_t)info.value);

  if (memory == MAP_FAILED)
    err(1, "mmap");
  *memory = 1;
}

void run_frame(int device, const struct frame *frame) {
  (void)device;
  (void)frame;
  errx(2, "msm is given no jobs: leave out --busy");
}
