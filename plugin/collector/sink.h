/* Where the collector's output goes: to collectd, or to the command. */
#ifndef GPU_SINK_H
#define GPU_SINK_H

#include "sources/core/context.h"

#define HOST_INSTANCE "host"

struct report {
  const char *instance;
  const struct gpu *gpu; /* NULL for the host */
  const char *model;     /* "" if not known */
  const struct values *values;
};

/* Called only from within collector_read(), on the caller's thread. */
struct sink {
  /* For each GPU and last for the host. Values that are NAN are not known. */
  void (*report)(struct sink *sink, const struct report *report);

  /* The text is printable ASCII. The instance may be NULL. */
  void (*note)(struct sink *sink, enum level level, const char *instance,
               const char *text);

  /* Have each report name everything that its GPU's readers can give. */
  bool explains;
};

void sink_say(struct sink *sink, enum level level, const char *instance,
              const char *format, ...) PRINTF_LIKE(4);

/* Passes on a queue of notes, and empties it. */
void sink_drain(struct sink *sink, const char *instance, struct buffer *queue);

#endif
