/* How the Mali drivers tell of a hang. Written from Linux 6.1 and 6.12, and
 * from kbase in vendor kernels.
 *
 * panfrost resets the GPU when a job or the MMU times out. lima resets its
 * processors after a timeout or a fault, and logs a line for each of them; the
 * first is counted. panthor stops the group that hung, and resets the GPU if
 * the MMU or the firmware does not answer. */
#include "sources/linux/resets.h"

#define PANTHOR "panthor @: [drm] "
#define KBASE_RESET "% @: Preparing to soft-reset GPU"

/* clang-format off */
RESET_LINES(panfrost, "panfrost",
  LINE(0.1, "panfrost @: gpu sched timeout")
  LINE(5, "panfrost @: AS_ACTIVE bit stuck"));

RESET_LINES(lima, "lima",
  LINE(0, "lima @: % task error {0 }int_state"));

RESET_LINES(panthor, "panthor",
  LINE(5, PANTHOR "job timeout")
  LINE(5, PANTHOR "CSG slot # progress timeout")
  LINE(5, PANTHOR "*ERROR* AS_ACTIVE bit stuck")
  LINE(5, PANTHOR "*ERROR* FW ping timeout"));

RESET_LINES(kbase, "mali",
  LINE(0, KBASE_RESET));
RESET_LINES(midgard, "midgard",
  LINE(0, KBASE_RESET));
