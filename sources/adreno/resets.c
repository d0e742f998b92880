/* How msm tells of a hang. Written from msm_gpu.c in Linux 6.1 and 6.12. The
 * line names the display's device, and then the GPU's model. It is printed
 * again if the fault's interrupt repeats during the recovery.
 *
 * kgsl sends no resets. Its reset_count also grows each time the GPU wakes. */
#include "sources/linux/resets.h"

/* clang-format off */
RESET_LINES(msm, "adreno",
  LINE(1, "% % {[drm:% }{[msm]] }{*ERROR* }% hangcheck recover!"));
