/* Written from gc_hal_kernel_platform_imx*.c in galcore 5.0.11 to 6.4.11, and
 * from drivers/thermal/ in NXP's kernels. No read wakes the GPU.
 *
 *   gpu3DMinClock    the speed of a hot core, in 64ths
 *   gpu3DClockScale  the present speed, in 64ths; from 6.2.4.p4.4
 *
 * Two kinds of cooling device turn the divider down:
 *
 *   thermal-devfreq-N  belongs to the kernel's driver for a temperature sensor
 *   thermal-gpufreq-0  galcore's own, from 6.4.3.p4.2. It slows the core, but
 *                      then takes its own NOTIFY_OK for an error. So cur_state
 *                      and the statistics never leave state 0
 *
 * So gpu3DClockScale decides where it exists, and the cooling devices where it
 * does not. */
#include "sources/vivante/galcore_divider.h"

#include "sources/linux/thermal.h"

#include <string.h>

#define FULL_SCALE 64

static void find_files(struct reader_ctx *ctx, struct gc_divider *divider) {
  struct listing files;

  if (file_list(ctx, GALCORE_DRIVER_DIR, "gpu3D", &files)) {
    divider->present = files.count > 0;
    divider->shows_scale = false;
    for (size_t i = 0; i < files.count; i++)
      divider->shows_scale |= strcmp(files.name[i], "gpu3DClockScale") == 0;
  }
  listing_free(&files);
}

static void find_cooling(struct reader_ctx *ctx, struct gc_divider *divider) {
  struct listing devices;

  file_list(ctx, THERMAL_CLASS, "cooling_device", &devices);
  for (size_t i = 0;
       i < devices.count && divider->cooling_devices < GC_COOLING_MAX; i++) {
    char *dir = divider->cooling[divider->cooling_devices];

    path_join(dir, THERMAL_CLASS, devices.name[i]);

    const char *type = file_line(ctx, dir, "type");

    if (type && (starts_with(type, "thermal-devfreq-") ||
                 starts_with(type, "thermal-gpufreq-")))
      divider->cooling_devices++;
  }
  listing_free(&devices);
}

/* In other vendors' kernels, thermal-devfreq-N cools some other device. */
void gc_divider_scan(struct reader_ctx *ctx, struct gc_divider *divider) {
  find_files(ctx, divider);
  divider->cooling_devices = 0;
  if (divider->present)
    find_cooling(ctx, divider);
}

/* The driver creates its two files before it has set up the GPU, and removes
 * them after it has freed it. A read in between would oops the kernel. A driver
 * that is built in has no initstate. */
static bool is_module_changing(struct reader_ctx *ctx) {
  enum { LIVE };

  if (file_choice(ctx, "/sys/module/galcore", "initstate",
                  NAMES("live", "coming", "going")) > LIVE) {
    file_reject(ctx, FAULT_NOT_GIVEN, "galcore is being loaded or unloaded");
    return true;
  }
  take_cause(ctx);
  return false;
}

static double read_share(struct reader_ctx *ctx, const char *name) {
  if (is_module_changing(ctx))
    return NAN;

  double scale = file_number(ctx, GALCORE_DRIVER_DIR, name);

  if (scale < 1 || scale > FULL_SCALE)
    return file_reject(ctx, FAULT_RANGE, NULL);
  return scale / FULL_SCALE;
}

/* Returns the first cooling state that is not 0. It may be NAN. */
static double cooling_state(struct reader_ctx *ctx,
                            const struct gc_divider *divider) {
  double state = 0;

  for (size_t i = 0; i < divider->cooling_devices && state == 0; i++)
    state = file_number(ctx, divider->cooling[i], "cur_state");
  return state;
}

static double share_now(struct reader_ctx *ctx,
                        const struct gc_divider *divider) {
  if (divider->shows_scale)
    return read_share(ctx, "gpu3DClockScale");

  double state = cooling_state(ctx, divider);

  if (state > 0)
    return read_share(ctx, "gpu3DMinClock");
  return isnan(state) ? NAN : 1;
}

struct gc_speed gc_divider_read(struct reader_ctx *ctx,
                                const struct gc_divider *divider) {
  take_cause(ctx);

  double share = share_now(ctx, divider);

  return (struct gc_speed){share, take_cause(ctx)};
}

double gc_divided(struct reader_ctx *ctx, double clock, struct gc_speed speed) {
  if (isnan(clock) || speed.share == 1)
    return clock;
  return with_cause(ctx, speed.cause, clock * speed.share);
}

/* A user can write to gpu3DClockScale too, and that is not throttling. Heat is
 * the cause if a cooling device says so, or if the speed is that of a hot core.
 * Returns 1 or 0, or NAN. */
static double is_slowed_by_heat(struct reader_ctx *ctx,
                                const struct gc_divider *divider,
                                double share) {
  if (isnan(share))
    return NAN;
  if (share == 1)
    return 0;
  if (!divider->shows_scale || share * FULL_SCALE == 1)
    return 1;

  double state = cooling_state(ctx, divider);

  if (state != 0)
    return isnan(state) ? NAN : 1;

  double hot_share = read_share(ctx, "gpu3DMinClock");

  return isnan(hot_share) ? NAN : (double)(share <= hot_share);
}

void gc_divider_emit_throttled(struct reader_ctx *ctx,
                               const struct gc_divider *divider,
                               struct gc_speed speed) {
  /* With no file that could show throttling, 0 would be a guess. */
  if (!divider->shows_scale && !divider->cooling_devices)
    return;

  double hot = is_slowed_by_heat(ctx, divider,
                                 with_cause(ctx, speed.cause, speed.share));

  emit(ctx, M_THROTTLED, 100 * hot);
  emit_labelled(ctx, M_THROTTLED_NOW, "thermal", hot);
}
