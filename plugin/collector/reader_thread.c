#include "plugin/collector/reader_thread.h"

#include <stdlib.h>

static void read_all(void *data) {
  struct shift *shift = data;
  double start = probe_now(&shift->sampler->probe);
  bool first = true;

  for (const struct post *post = shift->posts; post; post = post->next) {
    post->task->probe.first = first;
    task_read(post->task);
    first &= !post->task->order.present;
  }
  shift->took = probe_now(&shift->sampler->probe) - start;
}

static double sample_due(void *data) {
  return task_due(((const struct shift *)data)->sampler);
}

static void sample(void *data) {
  task_sample(((const struct shift *)data)->sampler);
}

/* On the worker, since a reader may block in closing too. */
static void close_all(void *data) {
  struct shift *shift = data;

  for (const struct post *post = shift->posts; post; post = post->next)
    task_close(post->task);
  if (shift->reader->close_shared)
    shift->reader->close_shared(shift->shared);
}

static struct shift *start(struct task *task) {
  const struct reader *reader = task->reader;
  struct shift *shift = calloc(1, sizeof *shift + reader->shared_size);

  if (!shift)
    return NULL;
  shift->reader = reader;
  shift->sampler = task;
  shift->worker = worker_start(
      (struct job){shift, read_all, sample_due, sample, close_all});
  if (shift->worker)
    return shift;
  free(shift);
  return NULL;
}

static void append(struct post **list, struct post *posts) {
  while (*list)
    list = &(*list)->next;
  *list = posts;
}

struct post *shift_assign(struct shift **list, struct task *task) {
  struct post *post = calloc(1, sizeof *post);

  if (!post)
    return NULL;
  while (*list &&
         !(task->reader->shared_size && (*list)->reader == task->reader))
    list = &(*list)->next;
  if (!*list)
    *list = start(task);
  if (!*list) {
    free(post);
    return NULL;
  }
  post->task = task;
  post->shift = *list;
  task->probe.shared = post->shift->shared;
  append(&post->shift->joining, post);
  return post;
}

static void mark(struct shift *shift, bool fresh) {
  for (struct post *post = shift->posts; post; post = post->next)
    post->fresh = fresh;
}

void shift_collect(struct shift *shift) {
  bool came_late = shift->owes && worker_wait(shift->worker, 0, 0);

  if (came_late)
    shift->owes = false;
  mark(shift, came_late && shift->reader->slow && shift->took < SLOW_SECONDS);
}

static bool has_work(const struct post *post) {
  const struct task *task = post->task;

  return !task->outcome.dormant ||
         task->order.discovery != post->order.discovery;
}

void shift_ask(struct shift *shift) {
  bool work = false;

  shift->asked_now = false;
  if (shift->owes)
    return;
  append(&shift->posts, shift->joining);
  shift->joining = NULL;
  for (struct post *post = shift->posts; post; post = post->next) {
    work |= has_work(post);
    post->task->order = post->order;
  }
  mark(shift, !work);
  if (work) {
    shift->owes = shift->asked_now = true;
    worker_ask(shift->worker);
  }
}

void shift_wait(struct shift *shift, double deadline, double patience) {
  if (shift->asked_now && worker_wait(shift->worker, deadline, patience)) {
    shift->owes = false;
    mark(shift, true);
  }
}

static void free_posts(struct post *post) {
  while (post) {
    struct post *next = post->next;

    task_destroy(post->task);
    free(post);
    post = next;
  }
}

bool shifts_end(struct shift *list, double deadline, double patience) {
  bool ended = true;

  for (struct shift *shift = list; shift; shift = shift->next)
    worker_dismiss(shift->worker);
  for (struct shift *shift = list; shift; shift = shift->next)
    ended &= worker_join(shift->worker, deadline, patience);
  while (ended && list) {
    struct shift *next = list->next;

    free_posts(list->posts);
    free_posts(list->joining);
    free(list);
    list = next;
  }
  return ended;
}
