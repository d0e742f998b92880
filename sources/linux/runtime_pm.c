#include "sources/linux/runtime_pm.h"

static enum power state(struct reader_ctx *ctx, const char *device,
                        enum power resuming) {
  enum { ACTIVE, RESUMING, SUSPENDED, SUSPENDING };

  switch (file_choice(ctx, device, "power/runtime_status",
                      NAMES("active", "resuming", "suspended", "suspending",
                            "unsupported", "error"))) {
  case ACTIVE:
    return POWER_AWAKE;
  case RESUMING:
    return resuming;
  case SUSPENDED:
  case SUSPENDING:
    return POWER_ASLEEP;
  default:
    return POWER_UNKNOWN;
  }
}

enum power runtime_pm_state(struct reader_ctx *ctx, const char *device) {
  return state(ctx, device, POWER_AWAKE);
}

enum power runtime_pm_settled_state(struct reader_ctx *ctx,
                                    const char *device) {
  return state(ctx, device, POWER_UNKNOWN);
}

enum power runtime_pm_gpu(struct reader_ctx *ctx) {
  return state(ctx, ctx->gpu->dir, POWER_RESUMING);
}

enum control runtime_pm_control(struct reader_ctx *ctx, const char *device) {
  return (enum control)file_choice(ctx, device, "power/control",
                                   NAMES("on", "auto"));
}

double runtime_pm_idle_timer(struct reader_ctx *ctx, const char *device) {
  if (runtime_pm_control(ctx, device) == CONTROL_ON)
    return 0;

  double milliseconds = file_number(ctx, device, "power/autosuspend_delay_ms");

  /* A driver that does not use autosuspend answers EIO, which is no fault. */
  if (file_fault(ctx) == FAULT_IO)
    file_silence(ctx);
  return milliseconds > 0 ? milliseconds / 1000 : 0;
}

double runtime_pm_awake_share(struct reader_ctx *ctx, struct runtime_pm *pm,
                              const char *device) {
  double suspended = counter_growth(
      &pm->suspended, file_number(ctx, device, "power/runtime_suspended_time"));
  double active = counter_growth(
      &pm->active, file_number(ctx, device, "power/runtime_active_time"));

  return percent_of(active, active + suspended);
}
