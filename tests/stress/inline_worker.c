/* plugin/collector/worker.h without threads: a job runs as it is asked for. This makes a
 * hundred thousand short runs quick, and changes no result. */
#include "plugin/collector/worker.h"

#include <stdlib.h>

struct worker {
  struct job job;
};

struct worker *worker_start(struct job job) {
  struct worker *worker = malloc(sizeof *worker);

  if (worker)
    worker->job = job;
  return worker;
}

void worker_ask(struct worker *worker) { worker->job.answer(worker->job.data); }

bool worker_wait(struct worker *worker, double deadline, double patience) {
  (void)worker, (void)deadline, (void)patience;
  return true;
}

void worker_dismiss(struct worker *worker) {
  if (worker->job.finish)
    worker->job.finish(worker->job.data);
}

bool worker_join(struct worker *worker, double deadline, double patience) {
  (void)deadline, (void)patience;
  free(worker);
  return true;
}
