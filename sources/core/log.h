/* Messages on their way to collectd's log. Worker threads only queue them, so a
 * thread that returns from the kernel after shutdown never calls collectd. */
#ifndef GPU_CORE_LOG_H
#define GPU_CORE_LOG_H

#include "sources/util/buffer.h"

#include <stdint.h>

enum { MESSAGE_SIZE = 900 };

enum level {
  LEVEL_INFO = 1,
  LEVEL_WARNING,
  LEVEL_ERROR,

  /* Added to a level while a state is in a queue: see the collector's
   * log_states.h. */
  LEVEL_IS_STATE = 0x40,
};

struct log {
  struct buffer queue; /* for each message: a byte of level, the text, a NUL */
  struct recent_message *recent;
  size_t recent_count, recent_capacity;
};

/* Queues the text, unless the same text was raised within the last hour. So a
 * condition that lasts, or that comes and goes, is logged once. */
void log_add(struct log *log, double now, enum level level, const char *text);

/* Queues the text in any case. */
void log_append(struct log *log, enum level level, const char *text);

/* Steps through a queue, starting from an offset of 0. NULL after the last. */
const char *log_next(const struct buffer *queue, size_t *offset,
                     enum level *level);

void log_free(struct log *log);

#endif
