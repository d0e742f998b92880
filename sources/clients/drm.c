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
#include "sources/clients/drm_emit.h"

#include <string.h>

/* A client's counters vanish when it exits. So after any client has come or
 * gone, the clients are read this often in each SampleInterval, for this long.
 */
#define SAMPLE_RATE 2
#define SAMPLING_SECONDS 30

static const struct cause never_timed = {
    FAULT_UNAVAILABLE, FDINFO_ORIGIN,
    "no client has shown that the driver times jobs"};

static const struct cause unfinished = {FAULT_UNAVAILABLE, "/proc",
                                        "a client has not been found yet"};

bool drm_clients_scan(struct reader_ctx *ctx, const struct drm_quirks *quirks) {
  struct drm_clients *drm = ctx->state;

  drm->quirks = quirks;
  drm->gives_busy = !quirks->has_better_busy || !quirks->has_better_busy(ctx);
  if (!quirks->gives_gpu_load && !wanted(ctx, M_PROCESS_MEMORY))
    return false;
  if (quirks->decides_pauses)
    set_idle_timer(ctx, runtime_pm_idle_timer(ctx, ctx->gpu->dir));
  drm->has_real_time |=
      !quirks->may_leave_times_at_zero || !quirks->may_leave_times_at_zero(ctx);
  drm->kernel_may_lack_times =
      quirks->timed_since.major && kernel_is_before(ctx, quirks->timed_since);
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
          ? process_table_entry(&drm->table, descriptor->pid)
          : NULL;

  if (process) {
    process->memory += fdinfo_memory(info);
    load_add(&process->load, &load);
  }
  return true;
}

static void count_unknown(struct reader_ctx *ctx, unsigned pid,
                          struct cause cause) {
  struct drm_clients *drm = ctx->state;

  if (!drm->gap.fault)
    drm->gap = cause;
  drm->memory = NAN;
  usage_add_unknown(&drm->usage);
  if (wanted(ctx, M_PROCESS_MEMORY))
    process_table_add_unknown(&drm->table, pid);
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

  for (size_t i = 0; i < walk->descriptors; i++) {
    struct descriptor *descriptor = &walk->descriptor[i];
    struct fdinfo info;

    if (!is_ours(ctx, descriptor))
      continue;

    struct cause cause = walk_read(ctx, descriptor, &info);

    drm->blanks += cause.fault == FAULT_UNAVAILABLE;
    if (cause.fault == FAULT_UNAVAILABLE)
      drm->blank = cause;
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
  if (drm->blank.fault && !drm->has_figures)
    return drm->blank;
  return (struct cause){.origin = FDINFO_ORIGIN};
}

/* Returns 1 if the driver is set to time jobs, 0 if it is not, or NAN. */
static double profiling(struct reader_ctx *ctx,
                        const struct drm_quirks *quirks) {
  if (!quirks->profiling_bit)
    return 1;

  double mask = file_number(ctx, ctx->gpu->dir, "profiling");

  if (!(mask >= 0 && mask <= UINT8_MAX))
    return NAN;
  return ((unsigned)mask & quirks->profiling_bit) != 0;
}

/* If the driver keeps no figures, two descriptors of one client cannot be told
 * apart. But then there is nothing to send either. */
static bool has_found_all(const struct drm_clients *drm, int listed) {
  return listed >= 0 && !drm->walk.outcome.fault &&
         (drm->has_figures ? drm->clients == listed : drm->blanks >= listed);
}

static struct cause read_all_clients(struct reader_ctx *ctx) {
  struct drm_clients *drm = ctx->state;
  struct walk *walk = &drm->walk;
  int listed = drm_clients_file_read(ctx, drm->nodes.minor[0],
                                     &drm->clients_file_hash, walk);

  if (listed < 0)
    walk->list = LIST_UNMATCHED;
  walk_round(ctx, walk);

  double profiled = profiling(ctx, drm->quirks);

  drm->timed = profiled != 0;
  drm->clients = drm->blanks = 0;
  drm->memory = 0;
  drm->gap = (struct cause){0};
  process_table_begin(&drm->table);
  usage_begin(&drm->usage, reader_now(ctx));

  struct cause cause =
      walk->outcome.fault ? walk->outcome : count_clients(ctx, walk);

  /* An old kernel, or one without the file `profiling`, may not time jobs at
   * all. Until a client shows that it does, having no clients is not a load of
   * 0. */
  drm->has_times |= drm->timed && drm->clients;
  if (!cause.fault && (isnan(profiled) || drm->kernel_may_lack_times) &&
      !drm->has_times && !drm->clients)
    cause = never_timed;
  walk->list = has_found_all(drm, listed) ? LIST_MATCHED : LIST_UNMATCHED;
  if (!cause.fault && walk->list == LIST_UNMATCHED) {
    count_hidden(ctx, walk);
    if (walk->unfinished)
      cause = unfinished;
  }
  drm->timed &= drm->has_real_time;
  usage_end(&drm->usage, !cause.fault && drm->timed);
  interval_load_add(&drm->load, &drm->usage);
  if (drm->usage.client_left)
    drm->sample_until = drm->usage.time + SAMPLING_SECONDS;
  return cause;
}

/* Samples are of use only while the clients' times can be read. */
static bool can_sample(const struct reader_ctx *ctx) {
  const struct drm_clients *drm = ctx->state;

  return drm->usage.complete && !drm->gap.fault &&
         (wanted(ctx, M_BUSY) || wanted(ctx, M_ENGINE));
}

/* While the kernel's list of clients stays the same, a sample reads only that.
 */
void drm_clients_sample(struct reader_ctx *ctx) {
  struct drm_clients *drm = ctx->state;
  uint64_t hash = drm->clients_file_hash;

  if (!can_sample(ctx))
    return;
  drm_clients_file_read(ctx, drm->nodes.minor[0], &drm->clients_file_hash,
                        &drm->walk);
  if (hash != drm->clients_file_hash)
    drm->sample_until = reader_now(ctx) + SAMPLING_SECONDS;
  if (reader_now(ctx) < drm->sample_until) {
    read_all_clients(ctx);
    usage_continue(&drm->usage);
  }
}

/* Finds, without touching the GPU, why its load could not be read if it woke.
 */
static struct cause why_unreadable_awake(struct reader_ctx *ctx) {
  const struct drm_clients *drm = ctx->state;

  if (drm->has_times && !drm->gap.fault)
    return (struct cause){0};

  struct cause cause = proc_check_view(ctx);

  if (!cause.fault)
    cause = proc_check_rights(ctx);
  return !cause.fault && drm->kernel_may_lack_times ? never_timed : cause;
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

  struct cause cause = why_unreadable_awake(ctx);

  take_cause(ctx);
  with_cause(ctx, cause.fault ? cause : (struct cause){.fault = refusal}, NAN);
  drm_emit_unread(ctx);
  return true;
}

void drm_clients_read(struct reader_ctx *ctx) {
  struct drm_clients *drm = ctx->state;

  if (drm->quirks->fdinfo_wakes && leave_asleep(ctx, drm))
    return;

  struct cause cause = read_all_clients(ctx);
  struct interval_means means = interval_load_take(&drm->load);

  set_sample_rate(ctx, can_sample(ctx) ? SAMPLE_RATE : 0);
  proc_report(ctx, cause);
  if (cause.fault) {
    drm_emit_unread(ctx);
    return;
  }
  if (drm->gap.fault)
    proc_report(ctx, drm->gap);
  drm_emit(ctx, &means);
}

void drm_clients_close(struct reader_ctx *ctx) {
  struct drm_clients *drm = ctx->state;

  usage_free(&drm->usage);
  walk_free(&drm->walk);
  process_table_free(&drm->table);
}
