/* Puts the kernels of all processes on one timeline, and averages their
 * footprints over an interval.
 *
 * The kernels of one process run side by side, so they are added. Processes
 * take turns, but a paused kernel's recorded time keeps running, so processes
 * are averaged. A kernel is reported only after it ends. So the mean stops at
 * the earliest `complete_until` of any process, and the rest of the interval is
 * unknown, not idle. */
#ifndef GPU_TRACE_TIMELINE_H
#define GPU_TRACE_TIMELINE_H

#include "sources/nvidia/trace/footprint.h"

enum {
  TIMELINE_PROCESSES = 256,  /* in one interval */
  TIMELINE_KERNELS = 131072, /* waiting to be added up */
};

/* Percentages, or NAN. */
struct estimate {
  double active, occupancy, traced;
  const char *trouble; /* why they are NAN, if that is worth telling */
};

/* A kernel's start or, with the footprint negated, its end. */
struct edge {
  uint64_t time;
  struct footprint change;
  uint32_t process;
};

struct kernel_load {
  int64_t sms, warps; /* of WHOLE_GPU */
};

struct traced_process {
  uint64_t id, complete_until, heard;
  struct kernel_load load; /* at `summed_until` */
};

struct timeline {
  uint64_t began, summed_until;
  double sms, warps, traced; /* each a share x nanoseconds */
  const char *trouble;

  struct kernel_load load; /* at `summed_until`, over the processes */
  int running;             /* how many of them have any */

  size_t processes, edges;
  struct traced_process process[TIMELINE_PROCESSES];
  struct edge edge[2 * TIMELINE_KERNELS];
};

/* Begins the first interval of a zeroed timeline. */
void timeline_begin(struct timeline *line, uint64_t now);

void timeline_add(struct timeline *line, const struct trace_message *message,
                  size_t kernels, uint64_t now);

/* Ends the interval, and begins the next. */
struct estimate timeline_take(struct timeline *line, uint64_t now);

#endif
