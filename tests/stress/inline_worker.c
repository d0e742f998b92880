/* plugin/collector/worker.h without threads: a job runs as it is asked for.
 * This makes a hundred thousand short runs quick, and changes no result. */
#include "plugin/collector/worker.h"

#include <stdlib.h>

struct worker {
  struct worker_job job;
};

struct worker *worker_start(struct worker_job job) {
  struct worker *worker = malloc(sizeof *worker);

  if (worker)
    worker->job = job;
  return worker;
}

void worker_ask(struct worker *worker) { worker->job.serve(worker->job.data); }

bool worker_wait(struct worker *worker, double deadline, double call_limit) {
  (void)worker, (void)deadline, (void)call_limit;
  return true;
}

void worker_stop(struct worker *worker) {
  if (worker->job.finish)
    worker->job.finish(worker->job.data);
}

bool worker_join(struct worker *worker, double deadline, double call_limit) {
  (void)deadline, (void)call_limit;
  free(worker);
  return true;
}
