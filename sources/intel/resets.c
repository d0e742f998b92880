/* How i915 and xe tell of a hang. Written from Linux 6.1 and 6.12.
 *
 * i915 logs a hang, a reset of the engine and then one of the chip, or only
 * some of these. It also resets an engine to cancel a closed context's work,
 * which is not a hang. xe's "Timedout job" is not counted either, because a
 * killed program's jobs get that line too. And xe resets the GPU when its
 * ccs_mode is changed. */
#include "sources/linux/resets.h"

#define I915 "i915 @: {[drm] }{GT#: }"
#define XE "xe @: [drm] {Tile#: }{GT#: }"

/* clang-format off */
RESET_LINES(i915, "i915",
  LINE(5, I915 "GPU HANG: ecode")
  LINE(5, "[drm] GPU HANG: ecode")
  LINE(5, I915 "Resetting % for {stopped }{no }heartbeat")
  LINE(5, I915 "Resetting % for preemption time out"));

RESET_LINES(xe, "xe",
  LINE(5, XE "Engine reset:")
  LINE(5, XE "reset started")
  NOT_A_HANG(XE "Setting compute mode"));
