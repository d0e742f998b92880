/* How amdgpu and radeon tell of a hang. Written from amdgpu_job.c,
 * amdgpu_device.c and radeon_device.c in Linux 6.1 and 6.12, and from users'
 * logs of later kernels.
 *
 * After a ring's timeout, amdgpu kills the shaders, resets the ring, or resets
 * the GPU. It may try all three, which takes seconds. It also resets the GPU
 * with no such timeout, when a compute queue hangs or memory fails. In Linux
 * 6.1, the line of the timeout names no GPU. One hang can stop several rings,
 * which then time out together. */
#include "sources/linux/resets.h"

/* clang-format off */
RESET_LINES(amdgpu, "amdgpu",
  LINE(1, "amdgpu @: {amdgpu: }ring % timeout,")
  LINE(1, "[drm:amdgpu_job_timedout% {[amdgpu]] }*ERROR* ring % timeout,")
  LINE(10, "amdgpu @: {amdgpu: }GPU reset begin!"));

RESET_LINES(radeon, "radeon",
  LINE(0, "radeon @: GPU reset succeeded"));
