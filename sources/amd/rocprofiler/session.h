/* One visit to the hardware counters, from starting the ROCm runtime to ending
 * it. The library allows a process only one. */
#ifndef GPU_ROCPROFILER_SESSION_H
#define GPU_ROCPROFILER_SESSION_H

#include "sources/amd/rocprofiler/figures.h"

struct findings {
  bool complete;
  char failure[200];
  struct totals totals;
};

/* Fills zeroed findings for the nodes in `gpu_ids`, as in "35218,8784", and
 * exits. */
_Noreturn void session_run(const char *gpu_ids, struct findings *shared);

#endif
