/* Prints reports for people, or as JSON. */
#ifndef GPU_VIEW_H
#define GPU_VIEW_H

#include "plugin/collector/sink.h"

struct view {
  struct sink sink;
  bool json;
  bool printing; /* the first reports only give counters their baselines */
  size_t gpus;   /* printed in this report */
};

void view_init(struct view *view, bool json, bool explains);

#endif
