/* How much of a GPU one kernel takes up, if its blocks spread over the SMs and
 * last as long as it does. */
#ifndef GPU_TRACE_FOOTPRINT_H
#define GPU_TRACE_FOOTPRINT_H

#include "sources/nvidia/trace/message.h"

/* Shares are integers, so that adding and then subtracting one is exact. */
enum { WHOLE_GPU = 1 << 30 };

struct footprint {
  int32_t sms, warps; /* of WHOLE_GPU */
};

/* The arguments must have passed trace_parse(). */
struct footprint footprint_of(const struct trace_kernel *kernel,
                              const struct trace_gpu *gpu);

#endif
