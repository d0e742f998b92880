/* What top knows: a copy of each device's last report, the history of its main
 * figures, and the recent log. It is the collector's sink. */
#ifndef GPU_TOP_MODEL_H
#define GPU_TOP_MODEL_H

#include "plugin/collector/options.h"
#include "plugin/collector/sink.h"
#include "plugin/top/figures.h"

#include <pthread.h>

enum { HISTORY_SIZE = 512, MESSAGES_KEPT = 100 };

struct shown_device {
  char instance[NAME_SIZE], model[NAME_SIZE], address[NAME_SIZE];
  const char *driver;
  bool is_npu;
  struct values values;
  struct buffer texts;       /* what the causes of the values point to */
  unsigned long first_round; /* of its history */
  float history[FIGURE_COUNT][HISTORY_SIZE]; /* by round, modulo the size */
};

struct message {
  unsigned long round;
  time_t time;
  enum level level;
  char instance[NAME_SIZE], text[MESSAGE_SIZE];
};

struct model {
  struct sink sink;
  pthread_mutex_t lock; /* protects all that follows */

  struct shown_device *device[GPUS_MAX];
  int devices;
  struct shown_device host;

  unsigned long rounds;      /* that are complete */
  double time[HISTORY_SIZE]; /* of each round, in seconds */
  double interval;           /* before the last round */

  struct message message[MESSAGES_KEPT]; /* by number, modulo the size */
  unsigned long messages;
};

/* Sets up a model that is all zeros. */
void model_init(struct model *model);

/* Completes a round of reports that began at `time`. */
void model_end_round(struct model *model, double time, double interval);

/* Adds a round in which nothing was read, as while top was suspended. */
void model_skip_round(struct model *model, double time);

/* The caller holds the lock for the rest. */

/* Copies up to `wanted` of a figure's last numbers, the oldest first. Returns
 * how many there are. */
int model_history(const struct model *model, const struct shown_device *device,
                  enum figure figure, float numbers[HISTORY_SIZE], int wanted);

/* The seconds that a chart of this width covers, once it is full. */
double model_span(const struct model *model, int columns);

/* The newest message has the age 0. NULL if there is none so old. */
const struct message *model_message(const struct model *model, unsigned age);

#endif
