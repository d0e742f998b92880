/* A thread that may block for ever, and the means to wait for it only so long.
 *
 * The job's input belongs to the asker until worker_ask(), and its output from
 * the moment the worker has answered until the next ask. */
#ifndef GPU_WORKER_H
#define GPU_WORKER_H

#include <stdbool.h>

struct job {
  void *data;
  void (*answer)(void *data);

  /* These three are optional. Times are those of monotonic_seconds(). */
  double (*due)(void *data); /* when to call `chore`; INFINITY for never */
  void (*chore)(void *data);
  void (*finish)(void *data);
};

struct worker;

/* NULL if there is no memory or no thread to be had. */
struct worker *worker_start(struct job job);

/* Asks for one call of `answer`. The last one must have been answered. */
void worker_ask(struct worker *worker);

/* Waits for the answer until the deadline, or until one call has taken
 * `patience` seconds, which it may have done already. True if it is in. */
bool worker_wait(struct worker *worker, double deadline, double patience);

/* Tells the worker to finish, without waiting. */
void worker_dismiss(struct worker *worker);

/* Waits for a dismissed worker as worker_wait() does, and frees it. If it is
 * stuck the result is false, and whatever its job uses must never be freed. */
bool worker_join(struct worker *worker, double deadline, double patience);

#endif
