/* How nvgpu tells of a hang. Written from its source in L4T 32.7, 35.6
 * and 36.4.
 *
 * It has no counter, and logs the recovery itself only when debugging. So these
 * are the timeouts that lead to one. Error 8 is a timeout too. It is logged for
 * each channel of the context, and a register dump may come before it.
 *
 * Not counted: "Host pfifo ctxsw timeout error", which repeats while the driver
 * is still waiting, and errors 13 and 31, which are a program's own faults. */
#include "sources/linux/resets.h"

#define NVGPU_ERROR "nvgpu: @ % [ERR] "

/* clang-format off */
RESET_LINES(nvgpu, "gk20a",
  LINE(2, NVGPU_ERROR "Job on channel # timed out")
  LINE(2, NVGPU_ERROR "{fifo }{sched }ctxsw timeout error: {active }engine")
  LINE(10, NVGPU_ERROR "error notifier set to 8 for"));
