/* The clients of every DRM GPU, from one walk of /proc.
 *
 *   /proc/PID/fdinfo/FD   see fdinfo.h; wakes the GPU on xe alone
 *   debugfs dri/N/clients see openers.h
 *   profiling             of panfrost and panthor: whether jobs are timed
 *
 * A sum that may lack a client is not sent. So a process that cannot be read
 * costs the GPU's totals, `other` and its own name, unless the kernel's list
 * shows that every client has been found without it.
 */
#include "sources/clients/fdinfo_walk.h"
#include "sources/linux/runtime_pm.h"
#include "sources/clients/drm_nodes.h"
#include "sources/amd/kfd_processes.h"
#include "sources/clients/drm_clients_file.h"
#include "sources/source.h"

#include <string.h>

struct shared {
  struct walk walk;
  struct census census;
};

struct drm {
  const struct drm_driver *driver;
  struct drm_nodes nodes;
  struct kfd_processes kfd;
  struct runtime_pm pm;
  struct usage usage;
  unsigned round; /* of the walk that it has used last */
  uint64_t openers;
  bool has_figures, has_memory; /* a client has had them */

  /* Of this round. */
  bool timed;
  int clients;
  double memory;
  struct cause gap; /* why a client may be missing */
};

static bool scan(struct probe *p) {
  struct drm *drm = p->state;
  const struct drm_driver *driver = drm_driver_named(p->gpu->driver->name);

  drm->driver = driver;
  if (!driver->sums && !wanted(p, M_PROCESS_MEMORY))
    return false;
  if (driver->sleeps && wanted(p, M_BUSY))
    p->idle_timer = runtime_pm_idle_timer(p, p->gpu->dir);
  if (driver->kfd)
    kfd_scan(p, &drm->kfd);
  drm_find_nodes(p, driver, &drm->nodes);
  return drm->nodes.count > 0;
}

static enum power power(struct probe *p) {
  const struct drm *drm = p->state;

  return drm->driver->sleeps ? runtime_pm_gpu(p) : POWER_UNKNOWN;
}

static bool is_ours(const struct probe *p, const struct descriptor *d) {
  const struct drm *drm = p->state;

  if (d->pdev[0])
    return strcmp(d->pdev, p->gpu->address) == 0;
  for (size_t i = 0; i < drm->nodes.count; i++)
    if (drm->nodes.minor[i] == d->minor)
      return true;
  return false;
}

static void drop_engine(struct fdinfo *info, const char *name) {
  for (size_t i = 0; name && i < info->engines; i++)
    if (strcmp(info->engine[i].name, name) == 0)
      info->engine[i] = info->engine[--info->engines];
}

static bool count_client(struct probe *p, const struct descriptor *descriptor,
                         struct fdinfo *info) {
  struct shared *shared = p->shared;
  struct drm *drm = p->state;
  struct load load;

  drop_engine(info, drm->driver->cpu_engine);

  enum usage_result result =
      usage_add(&drm->usage, info, descriptor->newborn, &load);

  if (result != USAGE_COUNTED)
    return result == USAGE_DUPLICATE;
  drm->clients++;
  drm->timed &= drm->driver->omits_idle || fdinfo_has_time(info);
  drm->has_memory |= info->regions > 0;
  drm->memory += fdinfo_own_memory(info);

  struct user *user = wanted(p, M_PROCESS_MEMORY)
                          ? census_user(&shared->census, descriptor->pid)
                          : NULL;

  if (user) {
    user->memory += fdinfo_memory(info);
    load_add(&user->load, &load);
  }
  return true;
}

static void count_unknown(struct probe *p, unsigned pid, struct cause cause) {
  struct shared *shared = p->shared;
  struct drm *drm = p->state;

  if (!drm->gap.fault)
    drm->gap = cause;
  drm->memory = NAN;
  usage_add_unknown(&drm->usage);
  if (wanted(p, M_PROCESS_MEMORY))
    census_add_unknown(&shared->census, pid);
}

static void count_hidden(struct probe *p, const struct walk *walk) {
  for (size_t i = 0; i < walk->processes; i++)
    if (walk->process[i].hidden)
      count_unknown(p, walk->process[i].pid, walk->hidden);
}

/* A descriptor without figures is no client, as when it was opened with O_PATH.
 * Only if none has ever had any is the driver to blame. */
static struct cause count_clients(struct probe *p, struct walk *walk) {
  struct drm *drm = p->state;
  struct cause blank = {0};

  for (size_t i = 0; i < walk->descriptors; i++) {
    struct descriptor *descriptor = &walk->descriptor[i];
    struct fdinfo info;

    if (!is_ours(p, descriptor))
      continue;

    struct cause cause = walk_read(p, descriptor, &info);

    if (cause.fault == FAULT_WITHHELD)
      blank = cause;
    else if (cause.fault && cause.fault != FAULT_VANISHED)
      count_unknown(p, descriptor->pid, cause);
    if (cause.fault)
      continue;
    drm->has_figures = true;
    text_copy(descriptor->pdev, sizeof descriptor->pdev, info.pdev);
    if (is_ours(p, descriptor) && !count_client(p, descriptor, &info))
      return (struct cause){FAULT_TOO_LARGE, FDINFO_ORIGIN,
                            "no memory, or over the limit of 16 engines"};
  }
  if (blank.fault && !drm->has_figures)
    return blank;
  return (struct cause){.origin = FDINFO_ORIGIN};
}

/* If the file cannot be read, the clients' keys will tell. */
static bool profiling_is_off(struct probe *p, const struct drm_driver *driver) {
  double mask =
      driver->profiling_bit ? file_number(p, p->gpu->dir, "profiling") : NAN;

  return mask >= 0 && mask <= UINT8_MAX &&
         !((unsigned)mask & driver->profiling_bit);
}

static struct cause survey(struct probe *p) {
  struct shared *shared = p->shared;
  struct drm *drm = p->state;
  int listed =
      openers_follow(p, drm->nodes.minor[0], &drm->openers, &shared->walk);

  /* The round's first GPU may have had no need to walk. */
  if (p->first || drm->round == shared->walk.round)
    walk_round(p, &shared->walk);
  drm->round = shared->walk.round;
  drm->timed = !profiling_is_off(p, drm->driver);
  drm->clients = 0;
  drm->memory = 0;
  drm->gap = (struct cause){0};
  census_begin(&shared->census);
  usage_begin(&drm->usage, probe_now(p));

  struct cause cause = shared->walk.outcome.fault
                           ? shared->walk.outcome
                           : count_clients(p, &shared->walk);

  if (!cause.fault && drm->clients != listed)
    count_hidden(p, &shared->walk);
  usage_end(&drm->usage, !cause.fault && drm->timed);
  return cause;
}

static void emit_load(struct probe *p, const struct usage *usage,
                      const struct load *busy) {
  emit(p, M_BUSY, load_busiest(busy));
  if (usage->has_at_max)
    emit(p, M_BUSY_AT_MAX, load_busiest(&usage->at_max));

  /* A GPU's only engine would repeat busy. */
  for (size_t i = 0; usage->engines > 1 && i < usage->engines; i++)
    emit_labelled(p, M_ENGINE, drm_engine_label(usage->engine[i]),
                  load_of(busy, i));
}

/* For when the clients cannot be read: `busy` is NAN, or known to be 0. */
static void emit_unread(struct probe *p, double busy) {
  struct drm *drm = p->state;
  struct load load;

  usage_end(&drm->usage, false);
  for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
    load.engine[i] = busy;
  if (drm->driver->sums) {
    emit_load(p, &drm->usage, &load);
    emit(p, M_MEMORY_USED_ESTIMATE, NAN);
  }
  if (wanted(p, M_PROCESS_BUSY)) {
    census_emit_other(p, M_PROCESS_BUSY, busy);
    census_emit_other(p, M_PROCESS_MEMORY, NAN);
  }
}

static void emit_sums(struct probe *p, const struct drm *drm) {
  emit(p, M_MEMORY_USED_ESTIMATE, drm->has_memory ? drm->memory : NAN);
  if (drm->timed)
    emit_load(p, &drm->usage, &drm->usage.busy);
  else
    withhold(p, M_BUSY, drm->driver->untimed);
}

static void emit_processes(struct probe *p, struct drm *drm,
                           struct census *census) {
  kfd_count(p, &drm->kfd, census);
  census_group(p, census);
  census_emit(p, census, M_PROCESS_MEMORY);
  if (!drm->timed)
    withhold(p, M_PROCESS_BUSY, drm->driver->untimed);
  else if (isnan(drm->usage.elapsed))
    census_emit_other(p, M_PROCESS_BUSY, NAN);
  else
    census_emit(p, census, M_PROCESS_BUSY);
}

/* The GPU's own clock does not measure an interval in which it has slept. Work
 * may have come before the sleep, so only a whole interval of it is a 0. */
static bool leave_asleep(struct probe *p, struct drm *drm) {
  double awake = runtime_pm_awake_share(p, &drm->pm, p->gpu->dir);

  if (awake < 100)
    usage_end(&drm->usage, false);
  if (!p->barred)
    return false;

  bool unknown = p->barred == FAULT_ASLEEP && awake != 0;

  probe_blame(p,
              (struct cause){.fault = unknown ? FAULT_NOT_GIVEN : p->barred});
  emit_unread(p, awake == 0 ? 0 : NAN);
  return true;
}

static void read_clients(struct probe *p) {
  struct shared *shared = p->shared;
  struct drm *drm = p->state;

  if (drm->driver->wakes && leave_asleep(p, drm))
    return;

  struct cause cause = survey(p);

  proc_blame(p, cause);
  if (cause.fault) {
    emit_unread(p, NAN);
    return;
  }
  if (drm->gap.fault)
    proc_blame(p, drm->gap);
  if (drm->driver->sums)
    emit_sums(p, drm);
  if (wanted(p, M_PROCESS_MEMORY))
    emit_processes(p, drm, &shared->census);
}

static void close_gpu(struct probe *p) {
  struct drm *drm = p->state;

  usage_free(&drm->usage);
  buffer_free(&drm->kfd.names);
}

static void close_shared(void *data) {
  struct shared *shared = data;

  walk_free(&shared->walk);
  census_free(&shared->census);
}

READER(fdinfo, .name = "fdinfo", .drivers = FDINFO_DRIVERS,
       .gives = METRICS(M_BUSY, M_BUSY_AT_MAX, M_ENGINE, M_MEMORY_USED_ESTIMATE,
                        M_PROCESS_BUSY, M_PROCESS_MEMORY),
       .state_size = sizeof(struct drm), .shared_size = sizeof(struct shared),
       .scan = scan, .power = power, .read = read_clients, .close = close_gpu,
       .close_shared = close_shared);
