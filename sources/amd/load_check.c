/* Checks gpu_busy_percent on the chips where it can say 100 for an idle GPU.
 *
 * Some Raven and Picasso APUs always say 100 (drm/amd issue 1932), and others
 * work. So 100 is believed only after the file has shown another number, or
 * while the clock is high. Otherwise it is withheld, and processes.c gives the
 * clients' time instead.
 *
 * An RDNA 3 or 4 card can stay at 100, with a high clock, while a ROCm process
 * is idle. Its memory is then idle too, but so it is during some real work. So
 * that 100 is sent, and only marked as suspect.
 *
 *   power_dpm_force_performance_level   "auto", or how the clock is forced
 */
#include "sources/amd/amd.h"

#include <string.h>

/* For how long other readings must contradict a 100 that was believed. */
#define RAVEN_STUCK_SECONDS 120
#define RDNA_STUCK_SECONDS 300

#define NOT_BELIEVED                                                           \
  "gpu_busy_percent is not used: it has only said 100, as on some idle Raven " \
  "and Picasso APUs, and the clock does not confirm it"

void load_check_sample(struct reader_ctx *ctx, double busy, double memory_busy,
                       double clock) {
  struct amd *amd = ctx->state;
  struct load_check *check = &amd->load_check;
  struct load_samples *samples = &check->samples;

  check->has_varied |= busy >= 0 && busy < 100;
  if (chip_has(amd, CHIP_RAVEN) && !check->has_varied && busy == 100)
    samples->unsent++;
  else
    busy = emit(ctx, M_BUSY, busy);
  check->busy_cause = take_cause(ctx);
  if (isnan(busy))
    return;
  if (samples->count == 0 || isnan(clock) || clock < samples->lowest_clock)
    samples->lowest_clock = clock;
  if (clock > samples->highest_clock)
    samples->highest_clock = clock;
  samples->memory_was_used |= memory_busy != 0;
  samples->sum += busy;
  samples->count++;
}

static bool all_are_100(const struct load_samples *samples) {
  return samples->sum == 100.0 * samples->count;
}

/* Returns for how long the 100 has been contradicted without a break. */
static double seconds_contradicted(struct reader_ctx *ctx,
                                   struct load_check *check, bool now) {
  if (!now || !check->contradicted)
    check->contradicted_since = reader_now(ctx);
  check->contradicted = now;
  return reader_now(ctx) - check->contradicted_since;
}

/* 1 if the firmware has raised the clock for every sample, 0 if not, or NAN.
 * An idle Raven runs at 200 or 400 MHz, and its top clock is 1000 or more. */
static double clock_confirms(struct reader_ctx *ctx,
                             const struct load_check *check) {
  double clock = check->samples.lowest_clock;

  if (isnan(clock))
    return with_cause(ctx, check->clock_cause, NAN);

  double top = read_clock_levels(ctx, "pp_dpm_sclk").top;

  if (isnan(top))
    return NAN;
  if (clock <= top / 2)
    return 0;

  const char *level = waking_text(ctx, "power_dpm_force_performance_level");

  if (level)
    return strcmp(level, "auto\n") == 0;
  return file_fault(ctx) == FAULT_ABSENT ? 1 : NAN;
}

static void decide_on_unsent(struct reader_ctx *ctx,
                             const struct load_check *check) {
  const struct load_samples *samples = &check->samples;
  double believed = check->has_varied ? 1 : clock_confirms(ctx, check);

  if (!isnan(believed))
    with_cause(ctx, (struct cause){.origin = check->busy_cause.origin}, NAN);
  if (believed == 0) {
    withhold(ctx, M_BUSY_PEAK, NOT_BELIEVED);

    /* This cause gives way to the clients' reader, which may know a cure. */
    struct cause cause = {FAULT_NOT_GIVEN, check->busy_cause.origin,
                          NOT_BELIEVED};

    emit(ctx, M_BUSY, with_cause(ctx, cause, NAN));
    with_cause(ctx, (struct cause){.origin = cause.origin}, NAN);
  } else {
    emit(ctx, M_BUSY, believed * samples->sum / samples->count);
    emit(ctx, M_BUSY_PEAK, believed * 100);
  }
  emit(ctx, M_BUSY_SUSPECT, 1 - believed);
}

static void check_raven(struct reader_ctx *ctx, struct load_check *check) {
  const struct load_samples *samples = &check->samples;

  if (samples->unsent) {
    decide_on_unsent(ctx, check);
    return;
  }
  emit(ctx, M_BUSY_SUSPECT, with_cause(ctx, check->busy_cause, 0));

  bool at_lowest_clock =
      all_are_100(samples) && !isnan(samples->lowest_clock) &&
      samples->highest_clock <= read_clock_levels(ctx, "pp_dpm_sclk").bottom;

  if (seconds_contradicted(ctx, check, at_lowest_clock) >= RAVEN_STUCK_SECONDS)
    check->has_varied = check->contradicted = false;
}

static void check_rdna(struct reader_ctx *ctx, struct load_check *check) {
  bool contradicted =
      all_are_100(&check->samples) && !check->samples.memory_was_used;
  bool suspect =
      seconds_contradicted(ctx, check, contradicted) >= RDNA_STUCK_SECONDS;

  if (suspect)
    reader_log(ctx, LEVEL_INFO,
               "busy has been 100 for 5 minutes with no memory traffic. On "
               "this chip, an idle ROCm process can cause that");
  emit(ctx, M_BUSY_SUSPECT,
       with_cause(ctx, (struct cause){.origin = check->busy_cause.origin},
                  suspect));
}

void load_check_read(struct reader_ctx *ctx) {
  struct amd *amd = ctx->state;
  struct load_check *check = &amd->load_check;

  if (!chip_has(amd, CHIP_RAVEN | CHIP_RDNA3_CARD) || !needs_load(ctx))
    check->contradicted = false;
  else if (check->samples.count == 0)
    emit(ctx, M_BUSY_SUSPECT, with_cause(ctx, check->busy_cause, NAN));
  else if (chip_has(amd, CHIP_RAVEN))
    check_raven(ctx, check);
  else
    check_rdna(ctx, check);
  check->samples = (struct load_samples){0};
}
