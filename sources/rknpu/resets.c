/* How rknpu tells of a hang. Written from rknpu_job.c in its release 0.9.8, and
 * from users' logs of older ones. Its line "soft reset" is not counted, because
 * a program can ask for that. One hang can end a job on each core. */
#include "sources/linux/resets.h"

/* clang-format off */
RESET_LINES(rknpu, "RKNPU",
  LINE(1, "RKNPU: job timeout"));
