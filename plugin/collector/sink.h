/* Where the collector's output goes: to collectd, or to the command. */
#ifndef GPU_COLLECTOR_SINK_H
#define GPU_COLLECTOR_SINK_H

#include "sources/core/context.h"

#define HOST_INSTANCE "host"

struct report {
  const char *instance;
  const struct gpu *gpu; /* NULL for the host */
  const char *model;     /* "" if not known */
  const struct values *values;
};

enum severity { SEVERITY_OKAY, SEVERITY_WARNING, SEVERITY_FAILURE };

/* The beginning or the end of an episode: see events.h. */
struct event {
  const char *instance;
  enum metric metric;
  enum severity severity;
  const char *text; /* the plugin's own words, with none from outside */
};

/* These are called only from within collector_read(), on the caller's thread.
 */
struct sink {
  /* Called for each GPU, and last for the host. A NAN value is unknown. */
  void (*report)(struct sink *sink, const struct report *report);

  /* The text is printable ASCII. The instance may be NULL. */
  void (*log)(struct sink *sink, enum level level, const char *instance,
              const char *text);

  /* If set, a report also lists the metrics that its GPU's readers can give but
   * did not, each with the reason. */
  bool explains;

  void (*event)(struct sink *sink, const struct event *event); /* optional */
};

void sink_log(struct sink *sink, enum level level, const char *instance,
              const char *format, ...) PRINTF_LIKE(4);

/* Logs the messages of a queue, and empties it. */
void sink_log_queue(struct sink *sink, const char *instance,
                    struct buffer *queue);

#endif
