/* Finds GPUs, has their readers run, and reports once an interval.
 *
 * Error policy: nothing that hardware does is an error to the caller. After a
 * failure, only the values that depend on it are missing. It is logged once,
 * and the read is tried again. No file is touched on the caller's thread, and a
 * stuck worker is neither waited for again nor replaced. */
#ifndef GPU_COLLECTOR_COLLECTOR_H
#define GPU_COLLECTOR_COLLECTOR_H

#include "plugin/collector/options.h"
#include "plugin/collector/sink.h"

struct collector;

/* Starts no thread, so the process may still fork. NULL if out of memory. */
struct collector *collector_create(const struct options *options,
                                   struct machine *machine, struct sink *sink);

/* Reports to the sink, within the timeout or half the interval. */
void collector_read(struct collector *collector, double interval);

/* Waits up to `seconds` for the slow readers that the last read started, so
 * that the next read has their values. The plugin never calls this. */
void collector_wait_for_slow(struct collector *collector, double seconds);

/* Returns false if a worker is stuck in the kernel. It may still return, so the
 * options and the machine must last as long as the process. */
bool collector_destroy(struct collector *collector);

#endif
