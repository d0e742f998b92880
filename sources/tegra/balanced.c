/* Each of cpu-balanced, gpu-balanced, skin-balanced and emergency-balanced caps
 * both the CPU and the GPU. They do it through PM QoS, so devfreq's max_freq
 * does not show the cap; only debugfs (D) does. Written from tegra_throttle.c
 * and tegra_thermal_throttle.c in L4T 32.7 and 35.5. Nothing here wakes the
 * GPU.
 *
 *   cooling_deviceN/type, cur_state        0 while the device is not active
 *   D/tegra_throttle/cap_gpu               Hz; the older driver's lowest cap
 *   D/tegra_throttle/TYPE/gpu/throt-rate   Hz; the newer driver's, for one
 * device
 */
#include "sources/tegra/balanced.h"

#include "sources/linux/thermal.h"

#include <fnmatch.h>

#define CAPS DEBUGFS "/tegra_throttle"

void balanced_scan(struct reader_ctx *ctx, struct balanced_devices *devices) {
  struct listing names;

  devices->count = 0;
  devices->type_fault = (struct cause){0};
  if (!file_list(ctx, THERMAL_CLASS, "cooling_device", &names) &&
      file_fault(ctx) != FAULT_ABSENT)
    devices->type_fault = take_cause(ctx);
  for (size_t i = 0; i < names.count && devices->count < BALANCED_MAX; i++) {
    char *dir = devices->device[devices->count].dir;

    path_join(dir, THERMAL_CLASS, names.name[i]);

    const char *type = thermal_type(ctx, dir);

    if (!type)
      devices->type_fault = take_cause(ctx);
    else if (fnmatch("*-balanced", type, FNM_PATHNAME) == 0)
      text_copy(devices->device[devices->count++].type, NAME_SIZE, type);
  }
  listing_free(&names);
}

/* Lowers the cap to that of one active device. */
static void add_cap(struct reader_ctx *ctx, const char *type,
                    struct balanced_cap *cap) {
  double hertz = file_number(ctx, CAPS, "cap_gpu");

  if (file_fault(ctx) == FAULT_ABSENT) {
    char dir[PATH_SIZE];

    path_format(dir, CAPS "/%s/gpu", type);
    hertz = file_number(ctx, dir, "throt-rate");
  }
  if (isnan(hertz) || hertz < cap->hertz) {
    cap->hertz = hertz;
    cap->hertz_cause = take_cause(ctx);
  }
  if (cap->hertz_cause.fault == FAULT_ABSENT)
    cap->hertz_cause.reason =
        "heat has capped the clock, and only this file tells the cap";
}

struct balanced_cap balanced_read(struct reader_ctx *ctx,
                                  const struct balanced_devices *devices) {
  struct balanced_cap cap = {.hertz = INFINITY};
  struct cause unknown = devices->type_fault;

  for (size_t i = 0; i < devices->count; i++) {
    double state = file_number(ctx, devices->device[i].dir, "cur_state");
    struct cause cause = take_cause(ctx);

    if (isnan(state))
      unknown = cause;
    else if (state > 0 || cap.active == 0)
      cap.active_cause = cause;
    if (state > 0) {
      cap.active = 1;
      add_cap(ctx, devices->device[i].type, &cap);
    }
  }
  take_cause(ctx);
  if (unknown.fault) {
    cap.hertz = NAN;
    cap.hertz_cause = unknown;
  }
  if (unknown.fault && cap.active == 0) {
    cap.active = NAN;
    cap.active_cause = unknown;
  }
  return cap;
}
