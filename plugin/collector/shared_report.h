/* How the daemon tells the command that it runs, and what it has last sent.
 *
 * The daemon holds a read lock on the directory sys/ under its Root. Any user
 * can see the lock with F_GETLK, by any path to that directory, and the kernel
 * drops it however the daemon ends. Nobody can keep the daemon from taking it:
 * that needs a write lock, and a directory cannot be opened for writing.
 *
 * The lock covers one byte. Its offset is the ID of a System V shared memory
 * segment, which holds the last report and also ends with the daemon. If there
 * is no segment, the lock has no length. plugin/cli/daemon.c reads both. */
#ifndef GPU_COLLECTOR_SHARED_REPORT_H
#define GPU_COLLECTOR_SHARED_REPORT_H

#include "plugin/collector/sink.h"

#include <stdatomic.h>

/* The command may be of another release. Change the version with the layout. */
enum { SHARED_REPORT_VERSION = 1, SHARED_VALUES_MAX = 8192 };

struct shared_value {
  uint64_t key;
  double number;
  char label[LABEL_SIZE];
};

struct shared_report {
  uint32_t version;
  atomic_uint sequence; /* odd while the daemon writes */
  double time;          /* monotonic seconds */
  double interval;
  uint64_t count;
  struct shared_value value[SHARED_VALUES_MAX];
};

/* A hash of the GPU's address and the metric's name. The number of a metric
 * would differ between builds. */
uint64_t shared_value_key(const struct gpu *gpu, enum metric metric);

/* Takes the lock and makes the segment. A failure costs the daemon nothing.
 * Call it after collectd has forked, since a child inherits no lock. */
void shared_report_open(const char *root);

/* Call with each report, in the order in which the sink gets them. */
void shared_report_add(const struct report *report, double interval);

#endif
