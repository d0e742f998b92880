/* Logs things that fail and recover, so that the log's last line about each is
 * true, and one that comes and goes does not fill the log.
 *
 * A state is a message "SUBJECT: TEXT". The first three changes of a subject
 * are logged at once. After that, a change is logged only when it has lasted
 * for STATE_SETTLE_SECONDS, and the third line says so. An hour without a
 * change starts the count again. */
#ifndef GPU_COLLECTOR_LOG_STATES_H
#define GPU_COLLECTOR_LOG_STATES_H

#include "sources/core/log.h"

enum { STATE_SETTLE_SECONDS = 120 };

struct log_states {
  struct log log; /* the lines that are to be logged */
  struct subject *subject;
  size_t count, capacity;
};

void log_states_set(struct log_states *states, double now, enum level level,
                    const char *text);

/* Takes all the messages of a reader's queue, and empties it. Call it in each
 * interval: it also logs the changes that have now lasted long enough. */
void log_states_take(struct log_states *states, double now,
                     struct buffer *queue);

void log_states_free(struct log_states *states);

#endif
