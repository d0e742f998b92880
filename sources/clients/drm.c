/* Reads these files:
 *
 *   /proc/PID/fdinfo/FD     see fdinfo.h
 *   debugfs dri/N/clients   see drm_clients_file.h
 *   profiling               on some drivers: whether jobs are timed
 *
 * A sum that may be missing a client is not sent. So if a process cannot be
 * read, the GPU's totals, `other` and that process's own values are unknown.
 * The exception is when the kernel's list shows that all clients were found.
 */
#include "sources/clients/drm.h"

#include "sources/clients/drm_clients_file.h"

#include <string.h>

#define UNTIMED "the driver does not time this GPU's engines"

bool drm_clients_scan(struct reader_ctx *ctx, const struct drm_quirks *quirks) {
  struct drm_clients *drm = ctx->state;

  drm->quirks = quirks;
  if (!quirks->gives_gpu_load && !wanted(ctx, M_PROCESS_MEMORY))
    return false;
  if (quirks->decides_pauses)
    set_idle_timer(ctx, runtime_pm_idle_timer(ctx, ctx->gpu->dir));
  drm->has_real_time |=
      !quirks->may_leave_times_at_zero || !quirks->may_leave_times_at_zero(ctx);
  drm_find_nodes(ctx, quirks->node_drivers, &drm->nodes);
  return drm->nodes.count > 0;
}

enum power drm_clients_power(struct reader_ctx *ctx) {
  const struct drm_clients *drm = ctx->state;

  return drm->quirks->decides_pauses ? runtime_pm_gpu(ctx) : POWER_UNKNOWN;
}

static bool is_ours(const struct reader_ctx *ctx, const struct descriptor *d) {
  const struct drm_clients *drm = ctx->state;

  if (d->pdev[0])
    return strcmp(d->pdev, ctx->gpu->address) == 0;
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

static bool count_client(struct reader_ctx *ctx,
                         const struct descriptor *descriptor,
                         struct fdinfo *info) {
  struct drm_shared *shared = ctx->shared;
  struct drm_clients *drm = ctx->state;
  struct load load;

  drop_engine(info, drm->quirks->cpu_engine);

  enum usage_result result =
      usage_add(&drm->usage, info, descriptor->newborn, &load);

  if (result != USAGE_COUNTED)
    return result == USAGE_DUPLICATE;
  drm->clients++;
  drm->timed &= drm->quirks->omits_idle_engines || fdinfo_has_time(info);
  for (size_t i = 0; i < info->engines; i++)
    drm->has_real_time |= info->engine[i].nanoseconds > 0;
  drm->has_memory |= info->regions > 0;
  drm->memory += fdinfo_own_memory(info, drm->quirks->vram_region);

  struct process_use *process =
      wanted(ctx, M_PROCESS_MEMORY)
          ? process_table_entry(&shared->table, descriptor->pid)
          : NULL;

  if (process) {
    process->memory += fdinfo_memory(info);
    load_add(&process->load, &load);
  }
  return true;
}

static void count_unknown(struct reader_ctx *ctx, unsigned pid,
                          struct cause cause) {
  struct drm_shared *shared = ctx->shared;
  struct drm_clients *drm = ctx->state;

  if (!drm->gap.fault)
    drm->gap = cause;
  drm->memory = NAN;
  usage_add_unknown(&drm->usage);
  if (wanted(ctx, M_PROCESS_MEMORY))
    process_table_add_unknown(&shared->table, pid);
}

static void count_hidden(struct reader_ctx *ctx, const struct walk *walk) {
  for (size_t i = 0; i < walk->processes; i++)
    if (walk->process[i].hidden)
      count_unknown(ctx, walk->process[i].pid, walk->hidden);
}

/* A descriptor without figures is not a client: it may have been opened with
 * O_PATH. But if no descriptor has ever had figures, the driver keeps none. */
static struct cause count_clients(struct reader_ctx *ctx, struct walk *walk) {
  struct drm_clients *drm = ctx->state;
  struct cause blank = {0};

  for (size_t i = 0; i < walk->descriptors; i++) {
    struct descriptor *descriptor = &walk->descriptor[i];
    struct fdinfo info;

    if (!is_ours(ctx, descriptor))
      continue;

    struct cause cause = walk_read(ctx, descriptor, &info);

    if (cause.fault == FAULT_UNAVAILABLE)
      blank = cause;
    else if (cause.fault && cause.fault != FAULT_VANISHED)
      count_unknown(ctx, descriptor->pid, cause);
    if (cause.fault)
      continue;
    drm->has_figures = true;
    text_copy(descriptor->pdev, sizeof descriptor->pdev, info.pdev);
    if (is_ours(ctx, descriptor) && !count_client(ctx, descriptor, &info))
      return (struct cause){FAULT_TOO_LARGE, FDINFO_ORIGIN,
                            "no memory, or over the limit of 16 engines"};
  }
  if (blank.fault && !drm->has_figures)
    return blank;
  return (struct cause){.origin = FDINFO_ORIGIN};
}

/* If the file cannot be read, the keys in the clients' fdinfo will show it. */
static bool profiling_is_off(struct reader_ctx *ctx,
                             const struct drm_quirks *quirks) {
  double mask = quirks->profiling_bit
                    ? file_number(ctx, ctx->gpu->dir, "profiling")
                    : NAN;

  return mask >= 0 && mask <= UINT8_MAX &&
         !((unsigned)mask & quirks->profiling_bit);
}

static struct cause read_all_clients(struct reader_ctx *ctx) {
  struct drm_shared *shared = ctx->shared;
  struct drm_clients *drm = ctx->state;
  int listed = drm_clients_file_read(ctx, drm->nodes.minor[0],
                                     &drm->clients_file_hash, &shared->walk);

  /* The round's first GPU may have had no need to walk. */
  if (ctx->first || drm->round == shared->walk.round)
    walk_round(ctx, &shared->walk);
  drm->round = shared->walk.round;
  drm->timed = !profiling_is_off(ctx, drm->quirks);
  drm->clients = 0;
  drm->memory = 0;
  drm->gap = (struct cause){0};
  process_table_begin(&shared->table);
  usage_begin(&drm->usage, reader_now(ctx));

  struct cause cause = shared->walk.outcome.fault
                           ? shared->walk.outcome
                           : count_clients(ctx, &shared->walk);

  if (!cause.fault && drm->clients != listed)
    count_hidden(ctx, &shared->walk);
  drm->timed &= drm->has_real_time;
  usage_end(&drm->usage, !cause.fault && drm->timed);
  return cause;
}

static const char *engine_label(const struct drm_quirks *quirks,
                                const char *engine) {
  return quirks->engine_label ? quirks->engine_label(engine) : engine;
}

static void emit_load(struct reader_ctx *ctx, const struct load *busy) {
  const struct drm_clients *drm = ctx->state;
  const struct usage *usage = &drm->usage;

  emit(ctx, M_BUSY, load_busiest(busy));
  if (drm->quirks->gives_only_busy)
    return;
  if (usage->has_at_max)
    emit(ctx, M_BUSY_AT_MAX, load_busiest(&usage->at_max));

  /* A GPU's only engine would repeat busy. */
  for (size_t i = 0; usage->engines > 1 && i < usage->engines; i++)
    emit_labelled(ctx, M_ENGINE, engine_label(drm->quirks, usage->engine[i]),
                  load_of(busy, i));
}

/* For when the clients cannot be read: `busy` is NAN, or known to be 0. */
static void emit_unread(struct reader_ctx *ctx, double busy) {
  struct drm_clients *drm = ctx->state;
  struct load load;

  usage_end(&drm->usage, false);
  for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
    load.engine[i] = busy;
  if (drm->quirks->gives_gpu_load) {
    emit_load(ctx, &load);
    if (!drm->quirks->gives_only_busy)
      emit(ctx, M_MEMORY_USED_ESTIMATE, NAN);
  }
  if (wanted(ctx, M_PROCESS_BUSY)) {
    process_emit_other(ctx, M_PROCESS_BUSY, busy);
    process_emit_other(ctx, M_PROCESS_MEMORY, NAN);
  }
}

static const char *untimed_reason(const struct drm_clients *drm) {
  return drm->quirks->untimed_reason ? drm->quirks->untimed_reason : UNTIMED;
}

static void emit_sums(struct reader_ctx *ctx, const struct drm_clients *drm) {
  const char *untimed_work =
      drm->quirks->untimed_work ? drm->quirks->untimed_work(ctx) : NULL;

  if (!drm->quirks->gives_only_busy)
    emit(ctx, M_MEMORY_USED_ESTIMATE, drm->has_memory ? drm->memory : NAN);
  if (untimed_work)
    withhold(ctx, M_BUSY, untimed_work);
  else if (drm->timed)
    emit_load(ctx, &drm->usage.busy);
  else
    withhold(ctx, M_BUSY, untimed_reason(drm));
}

static void emit_processes(struct reader_ctx *ctx, struct drm_clients *drm,
                           struct process_table *table) {
  if (drm->quirks->add_processes)
    drm->quirks->add_processes(ctx, table);
  process_table_group(ctx, table);
  process_table_emit(ctx, table, M_PROCESS_MEMORY);
  if (!drm->timed)
    withhold(ctx, M_PROCESS_BUSY, untimed_reason(drm));
  else if (isnan(drm->usage.elapsed))
    process_emit_other(ctx, M_PROCESS_BUSY, NAN);
  else
    process_table_emit(ctx, table, M_PROCESS_BUSY);
}

/* The GPU's own clock stops in sleep, so it cannot measure an interval with any
 * sleep in it. And the load is 0 only if the GPU slept for the whole interval.
 */
static bool leave_asleep(struct reader_ctx *ctx, struct drm_clients *drm) {
  double awake = runtime_pm_awake_share(ctx, &drm->pm, ctx->gpu->dir);

  if (awake < 100)
    usage_end(&drm->usage, false);

  enum fault refusal = touch_refusal(ctx);

  if (!refusal)
    return false;
  if (refusal == FAULT_ASLEEP && awake != 0)
    refusal = FAULT_NOT_GIVEN;
  with_cause(ctx, (struct cause){.fault = refusal}, NAN);
  emit_unread(ctx, awake == 0 ? 0 : NAN);
  return true;
}

void drm_clients_read(struct reader_ctx *ctx) {
  struct drm_shared *shared = ctx->shared;
  struct drm_clients *drm = ctx->state;

  if (drm->quirks->fdinfo_wakes && leave_asleep(ctx, drm))
    return;

  struct cause cause = read_all_clients(ctx);

  proc_report(ctx, cause);
  if (cause.fault) {
    emit_unread(ctx, NAN);
    return;
  }
  if (drm->gap.fault)
    proc_report(ctx, drm->gap);
  if (drm->quirks->gives_gpu_load)
    emit_sums(ctx, drm);
  if (wanted(ctx, M_PROCESS_MEMORY))
    emit_processes(ctx, drm, &shared->table);
}

void drm_clients_close(struct reader_ctx *ctx) {
  usage_free(&((struct drm_clients *)ctx->state)->usage);
}

void drm_clients_close_shared(void *data) {
  struct drm_shared *shared = data;

  walk_free(&shared->walk);
  process_table_free(&shared->table);
}
