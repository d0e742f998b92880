#include "sources/clients/drm_emit.h"

#define UNTIMED "the driver does not time this GPU's engines"

/* A job's time is booked when it ends, so a little spills into the next
 * interval. In percentage points. */
#define BOOKING_MARGIN 2

static const char *engine_label(const struct drm_quirks *quirks,
                                const char *engine) {
  return quirks->engine_label ? quirks->engine_label(engine) : engine;
}

static void emit_load(struct reader_ctx *ctx, const struct load *busy,
                      const struct load *at_max) {
  const struct drm_clients *drm = ctx->state;
  const struct usage *usage = &drm->usage;

  if (drm->gives_busy)
    emit(ctx, M_BUSY, load_busiest(busy));
  if (drm->quirks->gives_only_busy)
    return;
  if (usage->has_at_max)
    emit(ctx, M_BUSY_AT_MAX, load_busiest(at_max));

  /* A GPU's only engine would repeat busy. */
  for (size_t i = 0; usage->engines > 1 && i < usage->engines; i++)
    emit_labelled(ctx, M_ENGINE, engine_label(drm->quirks, usage->engine[i]),
                  load_of(busy, i));
}

void drm_emit_unread(struct reader_ctx *ctx) {
  struct drm_clients *drm = ctx->state;
  struct load load;

  usage_end(&drm->usage, false);
  for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
    load.engine[i] = NAN;
  if (drm->quirks->gives_gpu_load) {
    emit_load(ctx, &load, &drm->usage.at_max);
    if (!drm->quirks->gives_only_busy)
      emit(ctx, M_MEMORY_USED_ESTIMATE, NAN);
  }
  if (wanted(ctx, M_PROCESS_BUSY)) {
    process_emit_other(ctx, M_PROCESS_BUSY, NAN);
    process_emit_other(ctx, M_PROCESS_MEMORY, NAN);
  }
}

static const char *untimed_reason(const struct drm_clients *drm) {
  return drm->quirks->untimed_reason ? drm->quirks->untimed_reason : UNTIMED;
}

/* No engine can work for longer than the GPU is powered. */
static bool is_overbooked(const struct load *booked, double awake) {
  double limit = (isnan(awake) ? 100 : awake) + BOOKING_MARGIN;

  for (size_t i = 0; i < FDINFO_ENGINES_MAX; i++)
    if (booked->engine[i] > limit)
      return true;
  return false;
}

static void emit_suspect(struct reader_ctx *ctx, struct drm_clients *drm,
                         const struct interval_means *means) {
  double awake = runtime_pm_awake_share(ctx, &drm->pm, ctx->gpu->dir);
  bool suspect = means->too_low || is_overbooked(&means->booked, awake);

  emit_derived(ctx, M_BUSY_SUSPECT,
               isnan(emitted(ctx, M_BUSY)) ? NAN : (double)suspect,
               METRICS(M_BUSY));
}

/* For a GPU whose percent-busy comes from elsewhere. So there is no warning
 * that the other loads are missing, and no flag to say that they are too low.
 */
static void emit_no_load(struct reader_ctx *ctx, const char *reason) {
  struct cause cause = {FAULT_UNAVAILABLE, FDINFO_ORIGIN, reason};

  emit(ctx, M_BUSY_AT_MAX, with_cause(ctx, cause, NAN));
  emit(ctx, M_ENGINE, NAN);
}

static void emit_sums(struct reader_ctx *ctx, const struct drm_clients *drm,
                      const struct interval_means *means) {
  const char *untimed_work =
      drm->quirks->untimed_work ? drm->quirks->untimed_work(ctx) : NULL;

  if (!drm->quirks->gives_only_busy)
    emit(ctx, M_MEMORY_USED_ESTIMATE, drm->has_memory ? drm->memory : NAN);
  if (untimed_work)
    withhold(ctx, M_BUSY, untimed_work);
  else if (!drm->timed && drm->gives_busy)
    withhold(ctx, M_BUSY, untimed_reason(drm));
  else if (!drm->timed)
    emit_no_load(ctx, untimed_reason(drm));
  else if (means->too_low && !drm->gives_busy)
    emit_no_load(ctx, "clients have exited before their work could be read");
  else
    emit_load(ctx, &means->busy, &means->at_max);
}

static void emit_processes(struct reader_ctx *ctx, struct drm_clients *drm,
                           struct process_table *table) {
  if (drm->quirks->add_processes)
    drm->quirks->add_processes(ctx, table);
  process_table_group(ctx, table);
  process_table_emit(ctx, table, M_PROCESS_MEMORY);
  if (!drm->timed)
    withhold(ctx, M_PROCESS_BUSY, untimed_reason(drm));
  else if (!(drm->usage.time > drm->usage.start))
    process_emit_other(ctx, M_PROCESS_BUSY, NAN);
  else
    process_table_emit(ctx, table, M_PROCESS_BUSY);
}

void drm_emit(struct reader_ctx *ctx, const struct interval_means *means) {
  struct drm_clients *drm = ctx->state;

  if (drm->quirks->gives_gpu_load)
    emit_sums(ctx, drm, means);
  if (wanted(ctx, M_PROCESS_MEMORY))
    emit_processes(ctx, drm, &drm->table);
  if (drm->quirks->sampled && drm->gives_busy && wanted(ctx, M_BUSY_SUSPECT))
    emit_suspect(ctx, drm, means);
}
