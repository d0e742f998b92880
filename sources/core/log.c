#include "sources/core/log.h"

#include "sources/util/parse.h"

#include <stdlib.h>
#include <string.h>

enum { MEMORY_SECONDS = 3600, SAID_MAX = 512 };

struct said {
  uint64_t hash;
  double time;
};

/* With no room to remember a text, it is dropped rather than repeated. */
static bool is_news(struct notes *notes, double now, const char *text) {
  uint64_t hash = text_hash(text);
  struct said *spare = NULL;

  for (size_t i = 0; i < notes->said_count; i++) {
    struct said *said = &notes->said[i];

    if (now - said->time > MEMORY_SECONDS) {
      spare = said;
    } else if (said->hash == hash) {
      said->time = now;
      return false;
    }
  }
  if (!spare) {
    if (notes->said_count == SAID_MAX)
      return false;

    struct said *said = array_grow(notes->said, notes->said_count,
                                   &notes->said_capacity, sizeof *said);

    if (!said)
      return false;
    notes->said = said;
    spare = &said[notes->said_count++];
  }
  *spare = (struct said){hash, now};
  return true;
}

void notes_add(struct notes *notes, double now, enum level level,
               const char *text) {
  char byte = (char)level;
  size_t size = strlen(text) + 1;

  if (is_news(notes, now, text) && buffer_reserve(&notes->queue, 1 + size)) {
    buffer_append(&notes->queue, &byte, 1);
    buffer_append(&notes->queue, text, size);
  }
}

const char *notes_next(const struct buffer *queue, size_t *offset,
                       enum level *level) {
  if (*offset >= queue->size)
    return NULL;

  const char *entry = queue->data + *offset;

  *level = (enum level)entry[0];
  *offset += strlen(entry) + 1;
  return entry + 1;
}

void notes_take(struct notes *notes, double now, struct buffer *queue) {
  enum level level;
  size_t offset = 0;

  for (const char *text; (text = notes_next(queue, &offset, &level));)
    notes_add(notes, now, level, text);
  queue->size = 0;
}

void notes_free(struct notes *notes) {
  buffer_free(&notes->queue);
  free(notes->said);
  *notes = (struct notes){0};
}
