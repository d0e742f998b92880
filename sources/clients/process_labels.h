/* Gives each process name a label, and limits the rate of new series.
 *
 * A reader keeps this as its history, so a name keeps its label when the driver
 * is rebound. */
#ifndef GPU_CLIENTS_PROCESS_LABELS_H
#define GPU_CLIENTS_PROCESS_LABELS_H

#include "sources/util/label.h"

#define PROCESS_OTHER "other"

enum {
  /* When all places are taken, a name that has not been sent for this long may
   * lose its place. The right to take one is earned once in the same time. */
  PROCESS_PLACE_SECONDS = 600,

  /* How many of those rights can be saved up. */
  PROCESS_PLACES_SAVED_MAX = 32,

  PROCESS_CLAIMS = 256,
};

struct process_labels {
  struct labels labels;
  char name[LABELS_MAX][NAME_SIZE]; /* the source of each label */
  double sent[LABELS_MAX];          /* when it was last asked for */
  double earning_since;             /* the rights up to this time are spent */
  double claim[PROCESS_CLAIMS];     /* by the hash of a name */
};

/* The label under which to send this name now. NULL if it has no place. A new
 * label is made from `text`. */
const char *process_label(struct process_labels *labels, const char *name,
                          const char *text, double now);

/* A name's claim to the next free place: the caller adds its memory in each
 * report in which it had no place. All claims end when a place changes hands.
 * Two names may share a claim, which can only change who is served first. */
double *process_label_claim(struct process_labels *labels, const char *name);

/* Copies a name. If it is too long for a label, a hash replaces its end. So
 * long names that begin alike get the same labels in any order. */
void process_label_shorten(char name[NAME_SIZE], const char *text);

#endif
