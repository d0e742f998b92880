#include "plugin/collector/sink.h"

#include <stdarg.h>
#include <stdio.h>

void sink_say(struct sink *sink, enum level level, const char *instance,
              const char *format, ...) {
  char text[NOTE_SIZE];
  va_list arguments;

  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);

  /* Text from outside must not forge a line or steer a terminal. */
  for (char *c = text; *c; c++)
    if (*c < ' ' || *c > '~')
      *c = '?';
  sink->note(sink, level, instance, text);
}

void sink_drain(struct sink *sink, const char *instance, struct buffer *queue) {
  enum level level;
  size_t offset = 0;

  for (const char *text; (text = notes_next(queue, &offset, &level));)
    sink_say(sink, level, instance, "%s", text);
  queue->size = 0;
}
