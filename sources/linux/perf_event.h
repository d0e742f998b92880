/* A perf event of a device's PMU (perf_event_open(2)). It is a channel, so a
 * capture records it. A board keeps it in /perf/PMU/EVENT/:
 *
 *   start   is empty; reading it fails if the kernel refused the event
 *   stop    the count, and the nanoseconds for which the event had a counter
 */
#ifndef GPU_LINUX_PERF_EVENT_H
#define GPU_LINUX_PERF_EVENT_H

#include "sources/core/file.h"

#define PMU_DEVICES "/sys/bus/event_source/devices"

struct perf_event {
  struct channel channel;
  char pmu[NAME_SIZE]; /* the PMU's name in the running kernel, or "" */
  uint32_t type;
  uint64_t config;
  bool open;
  int fd;
};

struct perf_count {
  uint64_t count;
  double seconds;
};

/* For `scan`. `dir` is the PMU's directory in PMU_DEVICES, and `type` is the
 * number in its file `type`. The event must not be open. */
void perf_event_init(struct reader_ctx *ctx, struct perf_event *event,
                     const char *dir, const char *name, uint32_t type,
                     uint64_t config);

/* Returns 0 or an errno. ENXIO means that the PMU's files are those of another
 * kernel, as they can be under a Root. */
int perf_event_start(struct reader_ctx *ctx, struct perf_event *event);

/* Stops the event. Returns false if its count could not be read. */
bool perf_event_stop(struct reader_ctx *ctx, struct perf_event *event,
                     struct perf_count *count);

/* Releases the event's counter without reading it. */
void perf_event_close(struct perf_event *event);

#endif
