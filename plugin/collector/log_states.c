#include "plugin/collector/log_states.h"

#include "sources/util/parse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PROMPT_CHANGES = 3, FORGET_SECONDS = 3600, TEXT_SIZE = 400 };

#define ON_AND_OFF                                                             \
  "; it comes and goes, so a change is now logged only after 2 minutes"

struct subject {
  char text[TEXT_SIZE]; /* its present state */
  enum level level;
  uint64_t logged; /* a hash of the state that was logged last */
  unsigned changes;
  double changed;
};

static size_t subject_size(const char *text) {
  const char *end = strstr(text, ": ");

  return end ? (size_t)(end - text) + 2 : strlen(text) + 1;
}

static struct subject *find_subject(struct log_states *states,
                                    const char *text) {
  size_t size = subject_size(text);

  for (size_t i = 0; i < states->count; i++)
    if (strncmp(states->subject[i].text, text, size) == 0)
      return &states->subject[i];

  struct subject *all = array_grow(states->subject, states->count,
                                   &states->capacity, sizeof *all);

  if (!all)
    return NULL;
  states->subject = all;
  all[states->count] = (struct subject){0};
  return &all[states->count++];
}

static void log_subject(struct log_states *states, struct subject *subject,
                        const char *suffix) {
  char text[MESSAGE_SIZE];

  snprintf(text, sizeof text, "%s%s", subject->text, suffix);
  log_append(&states->log, subject->level, text);
  subject->logged = text_hash(subject->text);
}

void log_states_set(struct log_states *states, double now, enum level level,
                    const char *text) {
  struct subject *subject = find_subject(states, text);

  if (!subject) {
    log_add(&states->log, now, level, text);
    return;
  }

  /* Several readers of a GPU may read one file, and see the same change. */
  if (strncmp(subject->text, text, TEXT_SIZE - 1) == 0)
    return;
  if (now - subject->changed > FORGET_SECONDS)
    subject->changes = 0;
  text_copy(subject->text, TEXT_SIZE, text);
  subject->level = level;
  subject->changed = now;
  if (++subject->changes <= PROMPT_CHANGES)
    log_subject(states, subject,
                subject->changes == PROMPT_CHANGES ? ON_AND_OFF : "");
}

void log_states_take(struct log_states *states, double now,
                     struct buffer *queue) {
  enum level level;
  size_t offset = 0;

  for (const char *text; (text = log_next(queue, &offset, &level));)
    if (level & LEVEL_IS_STATE)
      log_states_set(states, now, level ^ LEVEL_IS_STATE, text);
    else
      log_add(&states->log, now, level, text);
  queue->size = 0;

  for (size_t i = 0; i < states->count; i++) {
    struct subject *subject = &states->subject[i];

    if (now - subject->changed >= STATE_SETTLE_SECONDS &&
        subject->logged != text_hash(subject->text))
      log_subject(states, subject, "");
  }
}

void log_states_free(struct log_states *states) {
  log_free(&states->log);
  free(states->subject);
}
