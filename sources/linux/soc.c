#include "sources/linux/soc.h"

#include "sources/linux/system_memory.h"
#include "sources/source.h"

static bool is_npu(const struct reader_ctx *ctx) {
  return ctx->gpu->driver->kind == DEVICE_NPU;
}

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

static void find_clock(struct reader_ctx *ctx, struct soc *soc) {
  soc->clock_hidden = (struct cause){0};
  text_copy(soc->clock_found, NAME_SIZE,
            ctx->gpu->clock ? ctx->gpu->clock : "");
  if (!soc->clock_found[0] && !soc->devfreq[0] && !soc->several_gpus &&
      !soc->gpu_only && !is_npu(ctx) && wanted(ctx, M_CLOCK_CORE))
    soc->clock_hidden = clk_find(ctx, soc->clock_found, soc->clock);
}

static void find_zones(struct reader_ctx *ctx, struct soc *soc) {
  const char *chosen = ctx->gpu->thermal_zone;
  struct zone_search search = {.core_type = chosen ? chosen : soc->zone_type,
                               .cooling = soc->cooling.dir,
                               .several_gpus = soc->several_gpus,
                               .npu = is_npu(ctx),
                               .always_chip = soc->always_chip_zones};

  thermal_find_zones(ctx, &soc->zones, &search);
  if (chosen && !soc->zones.core[0])
    reader_log(ctx, LEVEL_WARNING,
               "ThermalZone \"%s\": no zone in %s has this type", chosen,
               THERMAL_CLASS);
}

void soc_scan(struct reader_ctx *ctx, struct soc *soc) {
  find_devfreq(ctx, soc->devfreq);
  find_clock(ctx, soc);
  if (is_npu(ctx)) {
    find_zones(ctx, soc);
    return;
  }
  cooling_find_device(ctx, &soc->cooling, ctx->gpu->address);
  find_zones(ctx, soc);

  /* Such a cooling device may be found through a zone, and may lead to more. */
  if (!soc->cooling.dir[0] && !soc->several_gpus &&
      cooling_find_unnamed(ctx, &soc->cooling, soc->zones.core, soc->devfreq))
    find_zones(ctx, soc);
}

double soc_configured_clock(struct reader_ctx *ctx, const struct soc *soc) {
  if (soc->clock_hidden.fault)
    return with_cause(ctx, soc->clock_hidden, NAN);
  if (!soc->clock_found[0] && !soc->devfreq[0])
    return file_not_found(
        ctx, DEVFREQ_CLASS,
        is_npu(ctx) ? "the NPU has no devfreq device; if " CLK_DIR
                      " has its clock, set Clock \"INSTANCE\" \"NAME\""
                    : "the GPU has no devfreq device; if " CLK_DIR
                      " has its clock, name that with the option Clock");
  if (!soc->clock_found[0])
    return devfreq_clock(ctx, soc->devfreq);

  double clock = debugfs_clock(ctx, soc->clock_found);

  if (ctx->gpu->clock && file_fault(ctx) == FAULT_ABSENT)
    reader_log(ctx, LEVEL_WARNING, "Clock \"%s\": there is no such clock in %s",
               soc->clock_found, CLK_DIR);
  return clock;
}

bool soc_is_off(struct reader_ctx *ctx) {
  return ctx->power == POWER_ASLEEP && !may_touch(ctx);
}

/* Reading a clock restarts no idle timer, so it goes on while other reads
 * pause. */
static bool may_read_clock(struct reader_ctx *ctx, const char *dir,
                           const char *name) {
  return ctx->power != POWER_ASLEEP || may_read(ctx, dir, name);
}

static bool may_read_clk(struct reader_ctx *ctx, const char *name) {
  char dir[PATH_SIZE];

  path_join(dir, CLK_DIR, name);
  return may_read_clock(ctx, dir, "clk_rate");
}

double soc_running_clock(struct reader_ctx *ctx, const struct soc *soc) {
  bool readable = soc->clock_found[0]
                      ? may_read_clk(ctx, soc->clock_found)
                      : may_read_clock(ctx, soc->devfreq, "cur_freq");

  return readable ? soc_configured_clock(ctx, soc) : NAN;
}

double soc_engine_clock(struct reader_ctx *ctx, const char *name) {
  return may_read_clk(ctx, name) ? debugfs_clock(ctx, name) : NAN;
}

void soc_sample_throttling(struct reader_ctx *ctx, const struct soc *soc) {
  if (!wanted(ctx, M_THROTTLED) || is_npu(ctx))
    return;

  double percent = emit(ctx, M_THROTTLED, cooling_now(ctx, &soc->cooling));

  emit_labelled(ctx, M_THROTTLED_NOW, "thermal", percent / 100);
}

double soc_sample(struct reader_ctx *ctx, const struct soc *soc) {
  soc_sample_throttling(ctx, soc);
  return emit(ctx, M_CLOCK_CORE, soc_running_clock(ctx, soc));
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

static double read_core_celsius(struct reader_ctx *ctx, const struct soc *soc) {
  const char *zone = soc->zones.core;

  if (!*zone)
    return file_not_found(
        ctx, THERMAL_CLASS,
        is_npu(ctx) ? "no zone is known to be the NPU's; if one is, set "
                      "ThermalZone \"INSTANCE\" \"TYPE\""
                    : "no zone is known to be the GPU's; if one is, name "
                      "its type with the option ThermalZone");
  return soc->read_celsius ? soc->read_celsius(ctx, zone)
                           : thermal_celsius(ctx, zone);
}

static void read_zones(struct reader_ctx *ctx, const struct soc *soc) {
  const struct gpu_zones *zones = &soc->zones;

  emit(ctx, M_TEMPERATURE_CORE, read_core_celsius(ctx, soc));
  if (!soc->gpu_only)
    thermal_read_others(ctx, zones);
}

/* The kernel's statistics also show throttling that fell between two samples.
 */
void soc_read_throttling(struct reader_ctx *ctx, struct soc *soc) {
  if (wanted(ctx, M_THROTTLED) && soc->cooling.dir[0] &&
      emit(ctx, M_THROTTLED, cooling_share(ctx, &soc->cooling)) > 0)
    emit_labelled(ctx, M_THROTTLED_NOW, "thermal", 1);
}

void soc_read_sensors(struct reader_ctx *ctx, struct soc *soc) {
  if (wanted(ctx, M_CLOCK_MAX)) {
    emit(ctx, M_CLOCK_MAX, devfreq_top(ctx, soc->devfreq));
    emit(ctx, M_CLOCK_LIMIT, devfreq_limit(ctx, soc->devfreq));
  }
  if (wanted(ctx, M_TEMPERATURE_CORE))
    read_zones(ctx, soc);
  soc_read_throttling(ctx, soc);
  if (!soc->gpu_only)
    system_memory_read(ctx);
}
