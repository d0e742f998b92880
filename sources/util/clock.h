/* The host's clock, for the plugin and for the bridges. */
#ifndef GPU_UTIL_CLOCK_H
#define GPU_UTIL_CLOCK_H

#include <time.h>

static inline double monotonic_seconds(void) {
  struct timespec now;

  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
