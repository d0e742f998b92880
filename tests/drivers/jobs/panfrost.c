/* Fragment jobs for panfrost. A frame's jobs are queued together, and run one
 * after another. */
#include "tests/drivers/jobs/generator.h"

#include <drm/panfrost_drm.h>
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>

enum { INTERRUPT = 200, JOB_PAGE = 0x38001000, FRAGMENT_JOB_DONE = 1 };

/* It is only in the driver's view: see machines/rk3568-panfrost.sh. */
static volatile uint32_t *map_job_int_rawstat(void) {
  uint32_t *page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED,
                        open("/dev/mem", O_RDWR | O_SYNC), JOB_PAGE);

  if (page == MAP_FAILED)
    err(1, "/dev/mem");
  return page + 1;
}

void allocate_buffer(int device, uint32_t bytes) {
  struct drm_panfrost_create_bo buffer = {.size = bytes};

  call_driver(device, DRM_IOCTL_PANFROST_CREATE_BO, &buffer);
}

void run_frame(int device, const struct frame *frame) {
  static volatile uint32_t *job_int_rawstat;
  struct drm_panfrost_submit job = {.jc = 4096,
                                    .requirements = PANFROST_JD_REQ_FS};

  if (!job_int_rawstat)
    job_int_rawstat = map_job_int_rawstat();
  for (unsigned i = 0; i < frame->jobs; i++)
    call_driver(device, DRM_IOCTL_PANFROST_SUBMIT, &job);
  if (frame->hangs)
    return;

  double began = now();

  for (unsigned i = 1; i <= frame->jobs; i++) {
    sleep_until(began + frame->busy * i / frame->jobs);
    if (i == frame->jobs)
      record_work(began);
    *job_int_rawstat = FRAGMENT_JOB_DONE;
    raise_interrupt(INTERRUPT);
  }
}
