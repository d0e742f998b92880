#include "sources/core/log.h"

#include "sources/util/parse.h"

#include <stdlib.h>
#include <string.h>

enum { RECENT_SECONDS = 3600, RECENT_MAX = 512 };

struct recent_message {
  uint64_t hash;
  double time;
};

/* If there is no room to remember a text, it is dropped: otherwise it would be
 * logged again and again. */
static bool is_new(struct log *log, double now, const char *text) {
  uint64_t hash = text_hash(text);
  struct recent_message *spare = NULL;

  for (size_t i = 0; i < log->recent_count; i++) {
    struct recent_message *recent = &log->recent[i];

    if (now - recent->time > RECENT_SECONDS) {
      spare = recent;
    } else if (recent->hash == hash) {
      recent->time = now;
      return false;
    }
  }
  if (!spare) {
    if (log->recent_count == RECENT_MAX)
      return false;

    struct recent_message *recent = array_grow(
        log->recent, log->recent_count, &log->recent_capacity, sizeof *recent);

    if (!recent)
      return false;
    log->recent = recent;
    spare = &recent[log->recent_count++];
  }
  *spare = (struct recent_message){hash, now};
  return true;
}

void log_append(struct log *log, enum level level, const char *text) {
  char byte = (char)level;
  size_t size = strlen(text) + 1;

  if (buffer_reserve(&log->queue, 1 + size)) {
    buffer_append(&log->queue, &byte, 1);
    buffer_append(&log->queue, text, size);
  }
}

void log_add(struct log *log, double now, enum level level, const char *text) {
  if (is_new(log, now, text))
    log_append(log, level, text);
}

const char *log_next(const struct buffer *queue, size_t *offset,
                     enum level *level) {
  if (*offset >= queue->size)
    return NULL;

  const char *entry = queue->data + *offset;

  *level = (enum level)entry[0];
  *offset += strlen(entry) + 1;
  return entry + 1;
}

void log_free(struct log *log) {
  buffer_free(&log->queue);
  free(log->recent);
  *log = (struct log){0};
}
