/* One reader on one GPU: takes its samples, and reads its values once an
 * interval. It knows nothing of threads: reader_thread.c calls it. */
#ifndef GPU_COLLECTOR_TASK_H
#define GPU_COLLECTOR_TASK_H

#include "plugin/collector/means.h"
#include "plugin/collector/outages.h"
#include "plugin/collector/sampling.h"
#include "sources/core/context_private.h"
#include "sources/core/registry.h"

#define LEFT_THE_BUS "the device has left the bus, or its driver was unloaded"
#define READ_IS_OVERDUE "a read has not returned in time"

/* What the collector asks of a read. */
struct read_request {
  struct gpu gpu;
  bool present;
  unsigned discovery; /* how many have run; when it changes, `scan` is called */
  double interval, sample_interval, timeout;
};

/* It does not change until the next read, although sampling goes on. */
struct read_result {
  struct values values;
  struct buffer log;
  struct cause denied; /* a file that newly needs root, or a mounted debugfs */
  bool files_changed;  /* so discovery should run again soon */
  bool inactive;       /* nothing to read before the next discovery */
  bool gone;           /* the GPU's driver has been unbound */
  const char *down_reason; /* NULL if the GPU works */
  char model[NAME_SIZE];

  /* Only of a primary reader. */
  struct sighted_outages outages;
  const char *false_load;
  char name_on_bus[NAME_SIZE];
};

struct task {
  const struct reader *reader;
  struct read_request request;
  struct read_result result;

  /* Only the worker's thread uses the rest. */
  struct gpu gpu;
  unsigned discovery;
  bool open;   /* the reader may hold resources */
  bool active; /* its last scan found something to read */
  bool gone;
  unsigned samples; /* in this interval */
  struct context context;
  struct values sample;
  struct values sample_history, read_history; /* see unreadable.h */
  struct means means;
  struct slots slots;
  struct idle_pause pause;
  struct shared_pause *shared_pause;
  bool sees_work; /* it is counted in shared_pause->tasks_seeing_work */
  struct outage_watch watch;
  bool had_readings; /* some sample of the awake GPU has worked */
  max_align_t history[];
};

struct task *task_create(const struct reader *reader, struct machine *machine,
                         const struct settings *settings,
                         struct shared_pause *shared_pause);

/* Finds out whether the GPU may be touched, and starts a new task->sample. */
void task_check_power(struct task *task);

/* When task_sample() is next due; INFINITY for never. */
double task_due(const struct task *task);
void task_sample(struct task *task);

/* Reads as task->request says, and fills task->result. */
void task_read(struct task *task);

/* Releases what the reader holds. A later read starts from nothing. */
void task_close(struct task *task);

void task_destroy(struct task *task);

#endif
