/* The most metrics that a chip can count in one pass, as CUPTI's host side
 * schedules them. Nothing here touches the GPU. */
#ifndef GPU_CUPTI_METRIC_SET_H
#define GPU_CUPTI_METRIC_SET_H

#include <cupti_profiler_host.h>

enum { METRICS_MAX = 16 };

struct metric_set {
  size_t count;
  const char *name[METRICS_MAX];       /* CUPTI's */
  const char *identifier[METRICS_MAX]; /* the catalogue's */

  /* CUPTI keeps pointers to these and to the names, so they are never freed. */
  CUpti_Profiler_Host_Object *host;
  uint8_t *config;
  size_t config_size;
};

/* Fills a zeroed set. The bridge exits if not even shader_active fits. */
void metric_set_build(struct metric_set *set, const char *chip,
                      const uint8_t *availability);

#endif
