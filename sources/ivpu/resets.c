/* How intel_vpu tells of a hang. Written from ivpu_job.c and ivpu_pm.c.
 *
 * The first releases say "TDR detected". The latest say "Job timeout detected",
 * and go on to a recovery only if a reset of the engine is not enough. */
#include "sources/linux/resets.h"

#define IVPU "intel_vpu @: [drm] *ERROR* % "

/* clang-format off */
RESET_LINES(ivpu, "intel_vpu",
  LINE(0, IVPU "TDR detected")
  LINE(0, IVPU "Job timeout detected")
  LINE(5, IVPU "Recovery triggered by"));
