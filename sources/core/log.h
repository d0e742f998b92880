/* Messages on their way to the log. Workers only queue them, so a thread that
 * returns from the kernel after shutdown has no way into collectd. */
#ifndef GPU_NOTES_H
#define GPU_NOTES_H

#include "sources/util/buffer.h"

#include <stdint.h>

enum { NOTE_SIZE = 900 };

enum level {
  NOTE_INFO = 1,
  NOTE_WARNING,
  NOTE_ERROR,
  NOTE_ALERT,     /* a warning, and a collectd notification too */
  NOTE_DOWN,      /* likewise, as a failure */
  NOTE_RECOVERED, /* likewise, as the all-clear */
};

struct notes {
  struct buffer queue; /* for each: the level in a byte, the text, a NUL */
  struct said *said;
  size_t said_count, said_capacity;
};

/* Queues the text, unless it was also raised within the last hour: a standing
 * or flapping condition is told once. */
void notes_add(struct notes *notes, double now, enum level level,
               const char *text);

/* Adds each note of another queue, and empties that. */
void notes_take(struct notes *notes, double now, struct buffer *queue);

/* Walks a queue, from an offset of 0. NULL after the last. */
const char *notes_next(const struct buffer *queue, size_t *offset,
                       enum level *level);

void notes_free(struct notes *notes);

#endif
