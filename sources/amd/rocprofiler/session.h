/* A session starts the ROCm runtime, reads the hardware counters and stops the
 * runtime. The library allows only one session in each process. */
#ifndef GPU_ROCPROFILER_SESSION_H
#define GPU_ROCPROFILER_SESSION_H

#include "sources/amd/rocprofiler/figures.h"

struct session_result {
  bool complete;
  char failure[200];
  struct totals totals;
};

/* Fills a result that starts as zeros, for the nodes in `gpu_ids`, as in
 * "35218,8784", and exits. */
_Noreturn void session_run(const char *gpu_ids, struct session_result *shared);

#endif
