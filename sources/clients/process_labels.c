#include "sources/clients/process_labels.h"

#include "sources/util/parse.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Place 0 is that of `other`, so 0 can also mean "none". */
enum { NO_PLACE };

static size_t find_place(const struct process_labels *set, const char *name) {
  for (size_t i = 1; i < set->labels.count; i++)
    if (strcmp(set->name[i], name) == 0)
      return i;
  return NO_PLACE;
}

static size_t free_a_place(struct process_labels *set, double now) {
  double saved_from = now - PROCESS_PLACES_SAVED_MAX * PROCESS_PLACE_SECONDS;
  size_t oldest = 1;

  for (size_t i = 2; i < set->labels.count; i++)
    if (set->sent[i] < set->sent[oldest])
      oldest = i;
  if (set->earning_since < saved_from)
    set->earning_since = saved_from;
  if (now - set->sent[oldest] < PROCESS_PLACE_SECONDS ||
      now - set->earning_since < PROCESS_PLACE_SECONDS)
    return NO_PLACE;
  set->earning_since += PROCESS_PLACE_SECONDS;
  memset(set->claim, 0, sizeof set->claim);
  return oldest;
}

static size_t take_place(struct process_labels *set, const char *name,
                         const char *text, double now) {
  size_t place = set->labels.count;

  if (!labels_add(&set->labels, text)) {
    place = free_a_place(set, now);
    if (place == NO_PLACE)
      return NO_PLACE;
    labels_replace(&set->labels, place, text);
  }
  text_copy(set->name[place], NAME_SIZE, name);
  return place;
}

const char *process_label(struct process_labels *labels, const char *name,
                          const char *text, double now) {
  /* Taken first, so that a process of this name gets another label. */
  if (labels->labels.count == 0) {
    labels_add(&labels->labels, PROCESS_OTHER);
    labels->earning_since = now;
  }

  size_t place = find_place(labels, name);

  if (place == NO_PLACE)
    place = take_place(labels, name, text, now);
  if (place == NO_PLACE)
    return NULL;
  labels->sent[place] = now;
  return labels->labels.label[place];
}

double *process_label_claim(struct process_labels *labels, const char *name) {
  return &labels->claim[text_hash(name) % PROCESS_CLAIMS];
}

/* The label has room for 4 digits of the hash. The others keep names apart. */
void process_label_shorten(char name[NAME_SIZE], const char *text) {
  if (!text_copy(name, LABEL_SIZE, text))
    snprintf(name + LABEL_SIZE - sizeof "_1234", LABEL_SIZE, "_%" PRIu64,
             text_hash(text));
}
