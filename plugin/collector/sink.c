#include "plugin/collector/sink.h"

#include <stdarg.h>
#include <stdio.h>

void sink_log(struct sink *sink, enum level level, const char *instance,
              const char *format, ...) {
  char text[MESSAGE_SIZE];
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);

  /* Text from outside must not forge a line or steer a terminal. */
  for (char *c = text; *c; c++)
    if (*c < ' ' || *c > '~')
      *c = '?';
  sink->log(sink, level, instance, text);
}

void sink_log_queue(struct sink *sink, const char *instance,
                    struct buffer *queue) {
  enum level level;
  size_t offset = 0;

  for (const char *text; (text = log_next(queue, &offset, &level));)
    sink_log(sink, level, instance, "%s", text);
  queue->size = 0;
}
