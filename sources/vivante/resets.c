/* How etnaviv and galcore tell of a hang. Written from etnaviv_gpu.c in Linux
 * 6.1 and 6.12, and from NXP's galcore 5.0.11 to 6.4.11.
 *
 * galcore's "hang, automatic recovery" is missing if stuckDump is set, so the
 * line after it is counted. That is "recovery done", once for each core that is
 * reset, or the line that the reset failed. With recovery=0, the default in 6.4
 * and some releases of 6.2, the driver stops instead. */
#include "sources/linux/resets.h"

/* clang-format off */
RESET_LINES(etnaviv, "etnaviv-gpu",
  LINE(0, "etnaviv-gpu @: recover hung GPU!")
  LINE(0, "etnaviv-gpu @: hangcheck recover!"));

RESET_LINES(galcore, "galcore",
  LINE(5, "[galcore]: recovery done")
  LINE(5, "[galcore]: Hardware not reset successfully")
  LINE(60, "[galcore]: Stop driver to keep scene"));
