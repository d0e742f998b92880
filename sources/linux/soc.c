#include "sources/linux/soc.h"

/* A copy of sysfs may have the class's directory and not the device's. */
static void find_devfreq(struct reader_ctx *ctx, char dir[PATH_SIZE]) {
  struct listing files;

  if (devfreq_find(ctx, dir, ctx->gpu->dir))
    return;
  path_join(dir, DEVFREQ_CLASS, ctx->gpu->address);
  if (!file_list(ctx, dir, "", &files))
    dir[0] = '\0';
  listing_free(&files);
}

void soc_scan(struct reader_ctx *ctx, struct soc *soc,
              const char *const *zone_types) {
  const char *chosen = ctx->settings->thermal_zone;

  find_devfreq(ctx, soc->devfreq);
  if (!thermal_find_zone(ctx, soc->zone,
                         *chosen ? NAMES(chosen) : zone_types) &&
      *chosen)
    reader_log(ctx, LEVEL_WARNING,
               "ThermalZone \"%s\": no zone in %s has this type", chosen,
               THERMAL_CLASS);
  cooling_find(ctx, &soc->cooling, soc->zone);
}

double soc_configured_clock(struct reader_ctx *ctx, const struct soc *soc) {
  const char *chosen = ctx->settings->clock;

  if (*chosen) {
    double clock = debugfs_clock(ctx, chosen);

    if (file_fault(ctx) == FAULT_ABSENT)
      reader_log(ctx, LEVEL_WARNING,
                 "Clock \"%s\": there is no such clock in %s/clk", chosen,
                 DEBUGFS);
    return clock;
  }
  if (!soc->devfreq[0] && soc->clock)
    return debugfs_clock(ctx, soc->clock);
  return devfreq_clock(ctx, soc->devfreq);
}

bool soc_is_off(struct reader_ctx *ctx) {
  return ctx->power == POWER_ASLEEP && !may_touch(ctx);
}

double soc_sample(struct reader_ctx *ctx, const struct soc *soc) {
  if (wanted(ctx, M_THROTTLED))
    emit(ctx, M_THROTTLED, cooling_now(ctx, &soc->cooling));
  return emit(ctx, M_CLOCK_CORE,
              soc_is_off(ctx) ? NAN : soc_configured_clock(ctx, soc));
}

void soc_sample_load(struct reader_ctx *ctx, const struct soc *soc,
                     double busy) {
  busy = emit(ctx, M_BUSY, busy);

  double clock = soc_sample(ctx, soc);
  double limit = emit(ctx, M_CLOCK_LIMIT, devfreq_limit(ctx, soc->devfreq));

  /* A cap that has just come down is briefly below the clock. */
  double speed = clock > limit ? 1 : clock / limit;

  emit_derived(ctx, M_BUSY_AT_LIMIT, busy * speed,
               METRICS(M_BUSY, M_CLOCK_CORE, M_CLOCK_LIMIT));
}

void soc_read(struct reader_ctx *ctx, struct soc *soc) {
  emit(ctx, M_AWAKE_SHARE,
       runtime_pm_awake_share(ctx, &soc->pm, ctx->gpu->dir));
  soc_read_sensors(ctx, soc);
}

void soc_read_sensors(struct reader_ctx *ctx, struct soc *soc) {
  if (wanted(ctx, M_CLOCK_MAX)) {
    emit(ctx, M_CLOCK_MAX, devfreq_top(ctx, soc->devfreq));
    emit(ctx, M_CLOCK_LIMIT, devfreq_limit(ctx, soc->devfreq));
  }
  if (wanted(ctx, M_TEMPERATURE_CORE))
    emit(ctx, M_TEMPERATURE_CORE,
         (soc->read_celsius ? soc->read_celsius : thermal_celsius)(ctx,
                                                                   soc->zone));
  if (wanted(ctx, M_THROTTLED))
    emit(ctx, M_THROTTLED, cooling_share(ctx, &soc->cooling));
}
