/* NVIDIA's libraries can succeed with zeros on a GPU that is working: NVML's
 * utilization on Thor, and the counters after a GPU fault. These hold such
 * figures against each other, for a reader's `reconcile`. */
#ifndef GPU_NVIDIA_ZEROS_H
#define GPU_NVIDIA_ZEROS_H

#include "sources/core/values.h"

void doubt_zero_load(struct values *values);
void doubt_zero_counters(struct values *values);

#endif
