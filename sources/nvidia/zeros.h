/* NVIDIA's libraries can return zeros, and no error, on a GPU that is working:
 * NVML's utilization on Thor, and the counters after a GPU fault. These
 * functions compare the two, for a reader's `reconcile`. */
#ifndef GPU_NVIDIA_ZEROS_H
#define GPU_NVIDIA_ZEROS_H

#include "sources/core/values.h"

void withhold_false_zero_load(struct values *values);
void withhold_false_zero_counters(struct values *values);

#endif
