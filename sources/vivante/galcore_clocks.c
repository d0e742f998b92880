/* The clocks at which galcore's cores really run: the rates that are set, times
 * the cores' own divider (galcore_divider.c).
 *
 * The rates come from the kernel's frameworks. Where those have none, or need
 * root, NXP's gpu_govern gives the core clock in Hz. No read wakes the GPU. */
#include "sources/vivante/galcore.h"

/* 6.4.11.p2.4, the first release that divides the shader clock too. */
#define FIRST_BUILD_TO_DIVIDE_SHADER 745085

/* Returns `clock`, or if that is NAN, the one in gpu_govern. */
static double or_governed(struct reader_ctx *ctx, double clock) {
  if (!isnan(clock))
    return clock;

  struct cause first_choice = take_cause(ctx);

  if (first_choice.fault == FAULT_ASLEEP)
    return with_cause(ctx, first_choice, NAN);

  const char *text = file_text(ctx, GALCORE_DRIVER_DIR, "gpu_govern");

  if (text) {
    file_accept(ctx, gc_parse_govern(text, &clock));
  } else if (file_fault(ctx) == FAULT_ABSENT && first_choice.origin) {
    /* Most chips have no gpu_govern, so the first failure explains more. */
    take_cause(ctx);
    with_cause(ctx, first_choice, NAN);
  }
  return clock;
}

double galcore_configured_clock(struct reader_ctx *ctx,
                                const struct galcore *galcore) {
  return or_governed(ctx, soc_configured_clock(ctx, &galcore->sensors.soc));
}

/* Does not read the kernel's frameworks while the GPU sleeps. */
static double core_rate(struct reader_ctx *ctx, const struct galcore *galcore) {
  return or_governed(ctx, soc_running_clock(ctx, &galcore->sensors.soc));
}

void galcore_sample_clock(struct reader_ctx *ctx,
                          const struct galcore *galcore) {
  if (!wanted(ctx, M_CLOCK_CORE) && !wanted(ctx, M_THROTTLED))
    return;

  struct gc_speed speed = gc_divider_read(ctx, &galcore->divider);

  if (!galcore->divider.present)
    soc_sample_throttling(ctx, &galcore->sensors.soc);
  else if (wanted(ctx, M_THROTTLED))
    gc_divider_emit_throttled(ctx, &galcore->divider, speed);
  if (wanted(ctx, M_CLOCK_CORE)) {
    double rate = core_rate(ctx, galcore);

    emit(ctx, M_CLOCK_CORE,
         isnan(rate) || soc_is_off(ctx) ? NAN : gc_divided(ctx, rate, speed));
  }
}

static double shader_clock(struct reader_ctx *ctx,
                           const struct galcore *galcore,
                           struct gc_speed speed) {
  double rate = soc_engine_clock(ctx, galcore->sensors.clocks->shader);
  struct gc_version version;

  /* The releases without gpu3DClockScale never divide it. */
  if (isnan(rate) || speed.share == 1 || !galcore->divider.shows_scale)
    return rate;
  if (isnan(speed.share))
    return gc_divided(ctx, rate, speed);

  struct cause source = take_cause(ctx);

  if (!galcore_read_version(ctx, galcore, &version))
    return NAN;
  if (version.build < FIRST_BUILD_TO_DIVIDE_SHADER)
    return with_cause(ctx, source, rate);
  return gc_divided(ctx, rate, speed);
}

void galcore_read_clocks(struct reader_ctx *ctx,
                         const struct galcore *galcore) {
  const struct clock_names *names = galcore->sensors.clocks;

  if (!wanted(ctx, M_CLOCK_LIMIT) && !wanted(ctx, M_ENGINE_CLOCK))
    return;

  struct gc_speed speed = gc_divider_read(ctx, &galcore->divider);

  /* NXP's driver does not adapt the clock to the load, so the core always runs
   * at its limit. */
  if (galcore->divider.present && wanted(ctx, M_CLOCK_LIMIT))
    emit(ctx, M_CLOCK_LIMIT, gc_divided(ctx, core_rate(ctx, galcore), speed));
  if (!wanted(ctx, M_ENGINE_CLOCK))
    return;
  if (names->shader)
    emit_labelled(ctx, M_ENGINE_CLOCK, "shader",
                  shader_clock(ctx, galcore, speed));
  if (names->core_2d)
    emit_labelled(ctx, M_ENGINE_CLOCK, "2d",
                  soc_engine_clock(ctx, names->core_2d));
  if (names->npu)
    emit_labelled(ctx, M_ENGINE_CLOCK, "npu",
                  gc_divided(ctx, soc_engine_clock(ctx, names->npu), speed));
}
