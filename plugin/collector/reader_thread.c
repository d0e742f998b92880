#include "plugin/collector/reader_thread.h"

#include <stdlib.h>

static void read_all(void *data) {
  struct reader_thread *thread = data;
  double start = reader_now(&thread->first_task->context.reader);
  bool first = true;

  for (const struct assignment *assignment = thread->assignments; assignment;
       assignment = assignment->next) {
    assignment->task->context.reader.first = first;
    task_read(assignment->task);
    first &= !assignment->task->request.present;
  }
  thread->last_duration =
      reader_now(&thread->first_task->context.reader) - start;
}

static double sample_due(void *data) {
  return task_due(((const struct reader_thread *)data)->first_task);
}

static void sample(void *data) {
  task_sample(((const struct reader_thread *)data)->first_task);
}

/* This runs on the worker, because a reader's `close` may block too. */
static void close_all(void *data) {
  struct reader_thread *thread = data;

  for (const struct assignment *assignment = thread->assignments; assignment;
       assignment = assignment->next)
    task_close(assignment->task);
}

static struct reader_thread *start(struct task *task) {
  const struct reader *reader = task->reader;
  struct reader_thread *thread =
      calloc(1, sizeof *thread + reader->shared_size);

  if (!thread)
    return NULL;
  thread->reader = reader;
  thread->first_task = task;
  thread->worker = worker_start(
      (struct worker_job){thread, read_all, sample_due, sample, close_all});
  if (thread->worker)
    return thread;
  free(thread);
  return NULL;
}

static void append(struct assignment **list, struct assignment *assignments) {
  while (*list)
    list = &(*list)->next;
  *list = assignments;
}

struct assignment *reader_thread_assign(struct reader_thread **list,
                                        struct task *task) {
  struct assignment *assignment = calloc(1, sizeof *assignment);

  if (!assignment)
    return NULL;
  while (*list &&
         !(task->reader->shared_size && (*list)->reader == task->reader))
    list = &(*list)->next;
  if (!*list)
    *list = start(task);
  if (!*list) {
    free(assignment);
    return NULL;
  }
  assignment->task = task;
  assignment->thread = *list;
  task->context.reader.shared = assignment->thread->shared;
  append(&assignment->thread->joining, assignment);
  return assignment;
}

static void set_fresh(struct reader_thread *thread, bool fresh) {
  for (struct assignment *assignment = thread->assignments; assignment;
       assignment = assignment->next)
    assignment->fresh = fresh;
}

void reader_thread_collect(struct reader_thread *thread) {
  bool came_late = thread->pending && worker_wait(thread->worker, 0, 0);

  if (came_late)
    thread->pending = false;
  set_fresh(thread, came_late && thread->reader->slow &&
                        thread->last_duration < SLOW_SECONDS);
}

static bool has_work(const struct assignment *assignment) {
  const struct task *task = assignment->task;

  return !task->result.inactive ||
         task->request.discovery != assignment->request.discovery;
}

void reader_thread_ask(struct reader_thread *thread) {
  bool work = false;

  thread->asked_now = false;
  if (thread->pending)
    return;
  append(&thread->assignments, thread->joining);
  thread->joining = NULL;
  for (struct assignment *assignment = thread->assignments; assignment;
       assignment = assignment->next) {
    work |= has_work(assignment);
    assignment->task->request = assignment->request;
  }
  set_fresh(thread, !work);
  if (work) {
    thread->pending = thread->asked_now = true;
    worker_ask(thread->worker);
  }
}

void reader_thread_wait(struct reader_thread *thread, double deadline,
                        double call_limit) {
  if (thread->asked_now && worker_wait(thread->worker, deadline, call_limit)) {
    thread->pending = false;
    set_fresh(thread, true);
  }
}

static void free_assignments(struct assignment *assignment) {
  while (assignment) {
    struct assignment *next = assignment->next;

    task_destroy(assignment->task);
    free(assignment);
    assignment = next;
  }
}

bool reader_threads_stop(struct reader_thread *list, double deadline,
                         double call_limit) {
  bool ended = true;

  for (struct reader_thread *thread = list; thread; thread = thread->next)
    worker_stop(thread->worker);
  for (struct reader_thread *thread = list; thread; thread = thread->next)
    ended &= worker_join(thread->worker, deadline, call_limit);
  while (ended && list) {
    struct reader_thread *next = list->next;

    free_assignments(list->assignments);
    free_assignments(list->joining);
    free(list);
    list = next;
  }
  return ended;
}
