#include "plugin/collector/shared_report.h"

#include "sources/util/parse.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/shm.h>

static int sys_dir = -1;
static struct flock lock = {.l_type = F_RDLCK};
static struct shared_report *shared;

uint64_t shared_value_key(const struct gpu *gpu, enum metric metric) {
  return text_hash(gpu->address) + 3 * text_hash(kind_of(metric)->type) +
         5 * text_hash(catalogue[metric].name);
}

void shared_report_open(const char *root) {
  char path[ROOT_SIZE + sizeof "/sys"];

  if (sys_dir >= 0)
    return;
  snprintf(path, sizeof path, "%s/sys", root);
  sys_dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (sys_dir < 0)
    return;

  int id = shmget(IPC_PRIVATE, sizeof *shared, 0644);
  void *memory = shmat(id, NULL, 0);

  /* Linux lets others attach a removed segment until its last user is gone. */
  shmctl(id, IPC_RMID, NULL);
  if ((intptr_t)memory != -1) {
    shared = memory;
    shared->version = SHARED_REPORT_VERSION;
    lock.l_start = id;
    lock.l_len = 1;
  }
  fcntl(sys_dir, F_SETLK, &lock);
}

/* Every user can read the segment, so other users' processes are left out. */
static void add_values(const struct report *report) {
  for (size_t i = 0; i < report->values->count; i++) {
    const struct value *value = &report->values->item[i];

    if (isnan(value->number) || shared->count == SHARED_VALUES_MAX ||
        catalogue[value->metric].group == G_PROCESSES)
      continue;

    struct shared_value *copy = &shared->value[shared->count++];

    copy->key = shared_value_key(report->gpu, value->metric);
    copy->number = value->number;
    text_copy(copy->label, LABEL_SIZE, value->label);
  }
}

void shared_report_add(const struct report *report, double interval) {
  /* The lock is lost if any other plugin opens and closes that directory. */
  if (!report->gpu)
    fcntl(sys_dir, F_SETLK, &lock);
  if (!shared)
    return;
  if (shared->sequence % 2 == 0) {
    shared->sequence++;
    shared->count = 0;
    shared->time = monotonic_seconds();
    shared->interval = interval;
  }
  if (report->gpu)
    add_values(report);
  else
    shared->sequence++; /* the host's report is the last */
}
