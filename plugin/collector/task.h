/* One reader at work on one GPU: its samples, and its report for each interval.
 * A task knows no threads; whoever runs it supplies the time. */
#ifndef GPU_TASK_H
#define GPU_TASK_H

#include "plugin/collector/means.h"
#include "plugin/collector/sampling.h"
#include "sources/source.h"

#include <stdatomic.h>

/* The collector's input to a read. */
struct order {
  struct gpu gpu;
  bool present;
  unsigned discovery; /* counts them: a new one calls for a scan */
  double interval, sample_interval, timeout;
};

/* A read's output. It stays as it is until the next, while sampling goes on. */
struct outcome {
  struct values values;
  struct buffer notes;
  struct cause blocked; /* a file that is newly out of reach */
  bool unsettled;       /* the files have changed: rediscover soon */
  bool dormant;         /* nothing to read before the next discovery */
  bool gone;            /* its driver has let the GPU go */
  bool healthy;
  char model[NAME_SIZE];
};

struct task {
  const struct reader *reader;
  struct order order;
  struct outcome outcome;

  struct gpu gpu;
  unsigned discovery;
  bool open, active, gone;
  unsigned samples; /* in this interval */
  struct probe probe;
  struct values sample;
  struct means means;
  struct slots slots;
  struct rest rest;
  atomic_bool *gpu_resting; /* one task decides, and all the GPU's obey */
};

struct task *task_create(const struct reader *reader, struct machine *machine,
                         const struct settings *settings,
                         atomic_bool *gpu_resting);

/* When task_sample() is next due; INFINITY for never. */
double task_due(const struct task *task);
void task_sample(struct task *task);

/* Carries out task->order into task->outcome. */
void task_read(struct task *task);

/* Releases what the reader holds. A later read starts from nothing. */
void task_close(struct task *task);

void task_destroy(struct task *task);

#endif
