#include "plugin/cli/daemon.h"

#include "plugin/collector/shared_report.h"
#include "sources/core/registry.h"
#include "sources/util/label.h"
#include "sources/util/parse.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

enum {
  FIRST_LOGIN_UID = 1000, /* lower IDs belong to root and to services */
  COPY_ATTEMPTS = 50,
  COPY_PAUSE_MS = 2,
};

/* A report is out of date once the daemon has missed the next two. */
#define INTERVALS_VALID 3

static const char last_report[] = "collectd's last report";

static int sys_dir = -1;
static bool gave_way;
static struct shared_report copy;

/* `lock` gets the daemon's lock. */
static bool find_lock(struct flock *lock) {
  *lock = (struct flock){.l_type = F_WRLCK};
  return sys_dir >= 0 && fcntl(sys_dir, F_GETLK, lock) == 0 &&
         lock->l_type != F_UNLCK;
}

bool daemon_is_running(void) { return find_lock(&(struct flock){0}); }

bool daemon_gave(const struct value *value) {
  return value->cause.origin == last_report;
}

bool daemon_was_given_way(void) { return gave_way; }

/* Any user can take such a lock, so the figures of another person's process are
 * not believed. In a container, the ID may be that of an unrelated segment. */
static bool is_daemons_segment(const struct flock *lock) {
  struct shmid_ds segment;

  return lock->l_len == 1 &&
         shmctl((int)lock->l_start, IPC_STAT, &segment) == 0 &&
         segment.shm_segsz == sizeof copy && segment.shm_cpid == lock->l_pid &&
         (segment.shm_perm.cuid < FIRST_LOGIN_UID ||
          segment.shm_perm.cuid == geteuid());
}

/* False if the daemon was writing meanwhile. */
static bool copy_once(struct shared_report *shared) {
  unsigned sequence = shared->sequence;

  copy.time = shared->time;
  copy.interval = shared->interval;
  copy.count = shared->count;
  if (copy.count > SHARED_VALUES_MAX)
    return false;
  memcpy(copy.value, shared->value, (size_t)copy.count * sizeof *copy.value);
  atomic_thread_fence(memory_order_acquire);
  return sequence % 2 == 0 && sequence == shared->sequence;
}

static bool copy_whole(struct shared_report *shared) {
  if (shared->version != SHARED_REPORT_VERSION)
    return false;
  for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
    if (copy_once(shared))
      return true;
    poll(NULL, 0, COPY_PAUSE_MS);
  }
  return false;
}

/* Returns NULL, or why there is no report to take values from. */
static const char *copy_report(void) {
  static const char *const unreachable =
      "this command cannot get collectd's report: it may be in a container, "
      "of another release, or run by another person";
  struct flock lock;

  if (!find_lock(&lock))
    return "collectd has just stopped";
  if (!is_daemons_segment(&lock))
    return unreachable;

  void *memory = shmat((int)lock.l_start, NULL, SHM_RDONLY);

  if ((intptr_t)memory == -1)
    return unreachable;

  bool copied = copy_whole(memory);

  shmdt(memory);
  if (!copied)
    return unreachable;
  return monotonic_seconds() - copy.time <= INTERVALS_VALID * copy.interval
             ? NULL
             : "collectd has made no report lately";
}

static bool is_left(const struct value *value) {
  return value->cause.fault == FAULT_LEFT_TO_DAEMON;
}

static bool any_is_left(const struct values *values) {
  for (size_t i = 0; i < values->count; i++)
    if (is_left(&values->item[i]))
      return true;
  return false;
}

/* The memory is another process's, so it is checked like any input. */
static bool is_sound(const struct shared_value *shared, enum metric metric) {
  return shared->number >= kind_of(metric)->min &&
         shared->number <= kind_of(metric)->max &&
         memchr(shared->label, '\0', LABEL_SIZE) &&
         (strchr(catalogue[metric].name, '*') ? label_is_plain(shared->label)
                                              : !shared->label[0]);
}

/* The collector's own values, such as its ratios, are never left to collectd.
 */
static bool is_readers_metric(const struct driver *driver, enum metric metric) {
  const struct reader *reader;

  for (size_t i = 0; (reader = reader_at(i)); i++)
    for (const enum metric *listed = reader->metrics; *listed; listed++)
      if (*listed == metric && reader_serves(reader, driver))
        return true;
  return false;
}

/* A reader that may not touch the GPU cannot always tell what it would have
 * found. So it may have left a name out, or given only its pattern. */
static void take_value(const struct gpu *gpu, struct values *values,
                       enum metric metric, const struct shared_value *shared) {
  struct value taken = {
      .metric = metric, .number = shared->number, .cause.origin = last_report};
  struct value *own = values_find(values, metric, shared->label);
  struct value *place = own ? own : values_find(values, metric, "");

  /* The file that shows a fault may be one of those that were left. */
  bool is_down = metric == M_UP && taken.number == 0;

  text_copy(taken.label, LABEL_SIZE, shared->label);
  if (place && (is_left(place) || is_down))
    *place = taken;
  else if (!own && is_readers_metric(gpu->driver, metric))
    values_put(values, &taken);
}

static void take_values(const struct gpu *gpu, struct values *values) {
  for (enum metric metric = M_NONE + 1; metric != METRIC_COUNT; metric++) {
    uint64_t key = shared_value_key(gpu, metric);

    for (size_t i = 0; i < copy.count; i++)
      if (copy.value[i].key == key && is_sound(&copy.value[i], metric))
        take_value(gpu, values, metric, &copy.value[i]);
  }
}

/* collectd has counted for longer than the command. Whoever logs in after an
 * alert must not be told that nothing has happened. */
static void take_higher_total(const struct gpu *gpu, struct values *values,
                              enum metric metric) {
  struct value *own = values_find(values, metric, "");
  uint64_t key = shared_value_key(gpu, metric);

  for (size_t i = 0; own && i < copy.count; i++) {
    const struct shared_value *shared = &copy.value[i];

    if (shared->key == key && is_sound(shared, metric) &&
        (isnan(own->number) || shared->number > own->number))
      *own = (struct value){.metric = metric,
                            .number = shared->number,
                            .cause.origin = last_report};
  }
}

static void fill_in(const struct gpu *gpu, struct values *values) {
  const char *problem = copy_report();

  if (!problem) {
    take_higher_total(gpu, values, M_OUTAGES);
    take_higher_total(gpu, values, M_RESETS);
  }
  if (!any_is_left(values))
    return;
  gave_way = true;
  if (!problem)
    take_values(gpu, values);
  for (size_t i = 0; i < values->count; i++)
    if (is_left(&values->item[i]))
      values->item[i].cause.reason =
          problem ? problem : "collectd's last report does not have it";
}

void daemon_give_way(struct options *options) {
  static const struct daemon daemon = {daemon_is_running, fill_in};
  char path[ROOT_SIZE + sizeof "/sys"];

  snprintf(path, sizeof path, "%s/sys", options->root);
  sys_dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  options->settings.daemon = &daemon;
}
