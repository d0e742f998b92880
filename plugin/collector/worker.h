/* A thread that may block for ever in the kernel, and a way to wait for it with
 * a deadline. All of the collector's locking is in worker.c.
 *
 * From worker_ask() until worker_wait() returns true, the job's input and
 * output belong to the worker. At all other times they belong to the caller. */
#ifndef GPU_COLLECTOR_WORKER_H
#define GPU_COLLECTOR_WORKER_H

#include <stdbool.h>

struct worker_job {
  void *data;
  void (*serve)(void *data);

  /* These three are optional. Times are those of monotonic_seconds(). */
  double (*due)(void *data); /* when to call `on_timer`; INFINITY for never */
  void (*on_timer)(void *data);
  void (*finish)(void *data);
};

struct worker;

/* Returns NULL if there is no memory or no thread. */
struct worker *worker_start(struct worker_job job);

/* Asks for one call of `serve`. The previous one must have returned. */
void worker_ask(struct worker *worker);

/* Returns true once `serve` has returned. Gives up at the deadline, or when the
 * worker has spent `call_limit` seconds in one call. So it does not wait at all
 * for a worker that has been stuck for a while. */
bool worker_wait(struct worker *worker, double deadline, double call_limit);

/* Tells the worker to finish, without waiting. */
void worker_stop(struct worker *worker);

/* After worker_stop(): waits as worker_wait() does, and frees the worker.
 * Returns false if it is stuck. Whatever its job uses must then never be freed.
 */
bool worker_join(struct worker *worker, double deadline, double call_limit);

#endif
