#ifndef GPU_VIDEOCORE_V3D_H
#define GPU_VIDEOCORE_V3D_H

#include "sources/common/parse.h"

/* The driver's sixth queue, `cpu`, does not run on the GPU. */
#define V3D_QUEUES NAMES("bin", "render", "tfu", "csd", "cache_clean")

enum { V3D_QUEUE_COUNT = 5 };

/* Nanoseconds. */
struct v3d_stats {
  double timestamp;
  double runtime[V3D_QUEUE_COUNT];
};

/* Parses gpu_stats, cutting the text up. False unless it has every queue. */
bool v3d_parse_stats(char *text, struct v3d_stats *stats);

#endif
