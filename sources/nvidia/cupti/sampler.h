/* Holds a GPU's counters, and adds up their samples. */
#ifndef GPU_CUPTI_SAMPLER_H
#define GPU_CUPTI_SAMPLER_H

#include "sources/nvidia/cupti/metric_set.h"

#include <cupti_pmsampling.h>
#include <stdbool.h>

/* Call sampler_drain() this often. The buffers hold five times as much. */
enum { DRAIN_MS = 500 };

struct sampler {
  struct metric_set set;
  CUpti_PmSampling_Object *object;
  uint8_t *availability; /* kept, as CUPTI may point into it */
  uint8_t *image;
  size_t image_size;
  bool past_first; /* the first sample has no valid start time */
};

struct sums {
  double seconds; /* that the samples cover */
  struct {
    double seconds;  /* of those in which the metric had a value */
    double weighted; /* value x seconds */
  } metric[METRICS_MAX];
};

/* The sampler starts as zeros, and must not move. */
void sampler_start(struct sampler *sampler, CUdevice device);
void sampler_drain(struct sampler *sampler, struct sums *sums);
void sampler_stop(struct sampler *sampler);

#endif
