#include "plugin/collector/worker.h"

#include "sources/core/machine.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

enum { STACK_SIZE = 256 << 10 };

struct worker {
  struct worker_job job;
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  bool asked, stopping, finished;
  double busy_since; /* INFINITY between calls */
};

/* With the lock held. Returns false on a timeout. */
static bool sleep_until(struct worker *worker, double time) {
  if (isinf(time))
    return pthread_cond_wait(&worker->changed, &worker->lock) == 0;

  struct timespec until = {.tv_sec = (time_t)time};

  until.tv_nsec = (long)((time - (double)until.tv_sec) * 1e9);
  return pthread_cond_timedwait(&worker->changed, &worker->lock, &until) == 0;
}

static void call_unlocked(struct worker *worker, void (*call)(void *)) {
  worker->busy_since = monotonic_seconds();
  pthread_mutex_unlock(&worker->lock);
  call(worker->job.data);
  pthread_mutex_lock(&worker->lock);
  worker->busy_since = INFINITY;
}

/* Wakes the other side after unlocking, so that it does not block at once. */
static void unlock_and_wake(struct worker *worker) {
  pthread_mutex_unlock(&worker->lock);
  pthread_cond_broadcast(&worker->changed);
}

static void *work(void *argument) {
  struct worker *worker = argument;
  const struct worker_job *job = &worker->job;

  pthread_mutex_lock(&worker->lock);
  while (!worker->stopping) {
    if (worker->asked) {
      call_unlocked(worker, job->serve);
      worker->asked = false;
      unlock_and_wake(worker);
      pthread_mutex_lock(&worker->lock);
    } else if (!sleep_until(worker,
                            job->due ? job->due(job->data) : INFINITY)) {
      call_unlocked(worker, job->on_timer);
    }
  }
  if (job->finish)
    call_unlocked(worker, job->finish);
  worker->finished = true;
  unlock_and_wake(worker);
  return NULL;
}

/* Workers block all signals. If a stuck worker got SIGTERM, collectd would
 * never see it. */
static bool spawn(struct worker *worker) {
  pthread_attr_t attributes;
  sigset_t all;
  sigset_t usual;

  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual);

  int error = pthread_create(&worker->thread, &attributes, work, worker);

  pthread_sigmask(SIG_SETMASK, &usual, NULL);
  pthread_attr_destroy(&attributes);
  if (!error)
    pthread_setname_np(worker->thread, "gpu worker");
  return !error;
}

static void release(struct worker *worker) {
  pthread_cond_destroy(&worker->changed);
  pthread_mutex_destroy(&worker->lock);
  free(worker);
}

struct worker *worker_start(struct worker_job job) {
  struct worker *worker = calloc(1, sizeof *worker);
  pthread_condattr_t monotonic;

  if (!worker)
    return NULL;
  worker->job = job;
  worker->busy_since = INFINITY;
  pthread_mutex_init(&worker->lock, NULL);
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init(&worker->changed, &monotonic);
  pthread_condattr_destroy(&monotonic);
  if (spawn(worker))
    return worker;
  release(worker);
  return NULL;
}

void worker_ask(struct worker *worker) {
  pthread_mutex_lock(&worker->lock);
  worker->asked = true;
  unlock_and_wake(worker);
}

static bool wait_for_flag(struct worker *worker, const bool *flag, bool state,
                          double deadline, double call_limit) {
  pthread_mutex_lock(&worker->lock);
  while (*flag != state) {
    double overdue = worker->busy_since + call_limit;
    double until = overdue < deadline ? overdue : deadline;

    if (monotonic_seconds() >= until)
      break;
    sleep_until(worker, until);
  }

  bool reached = *flag == state;

  pthread_mutex_unlock(&worker->lock);
  return reached;
}

bool worker_wait(struct worker *worker, double deadline, double call_limit) {
  return wait_for_flag(worker, &worker->asked, false, deadline, call_limit);
}

void worker_stop(struct worker *worker) {
  pthread_mutex_lock(&worker->lock);
  worker->stopping = true;
  unlock_and_wake(worker);
}

bool worker_join(struct worker *worker, double deadline, double call_limit) {
  if (!wait_for_flag(worker, &worker->finished, true, deadline, call_limit)) {
    pthread_detach(worker->thread);
    return false;
  }
  pthread_join(worker->thread, NULL);
  release(worker);
  return true;
}
